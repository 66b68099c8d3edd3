"""The interface of a simulator or a real arm."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn

from armgym.arrays import Mask
from armgym.core.values import Command, InitialState, State
from armgym.errors import BackendError, CopyError
from armgym.model.camera import Camera, Images

_NOT_IN_PROCESS = "get_state and set_state need backend='mujoco' or backend='gazebo'"


class Backend(ABC):
    """`setup.count` arms that follow joint targets. Constructing one starts it."""

    survives_fork = False
    """Whether a forked child can go on with its copy, and close it, without harm to either."""

    @abstractmethod
    def reset(self, which: Mask, start: InitialState) -> State:
        """Bring the arms in `which` to rest at their row of `start`, and leave the others."""

    @abstractmethod
    def advance(self, command: Command) -> State:
        """Spend one loop period on a straight ramp to the target, of `options.move_time`."""

    @abstractmethod
    def read(self) -> State:
        """The state now, without moving anything."""

    def capture(self, camera: Camera, depth: bool) -> Images | None:
        """A camera's frame of the last state. With `None`, the robot layer renders one."""
        return None

    def get_state(self) -> Any:
        """All that the arms' future depends on. Nothing that is done later changes it."""
        raise BackendError(_NOT_IN_PROCESS)

    def set_state(self, saved: Any) -> None:
        """Go back to what `get_state` gave, on this backend or another of the same setup."""
        raise BackendError(_NOT_IN_PROCESS)

    def __reduce__(self) -> NoReturn:
        raise CopyError(
            "a running env cannot be copied or pickled: save and restore its episode with "
            "armgym.get_state(env) and armgym.set_state(env, state), or copy it before reset()"
        )

    @abstractmethod
    def close(self) -> None:
        """End all that was started. It can be called twice."""
