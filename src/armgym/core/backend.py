"""The interface of a simulator or a real arm."""

from abc import ABC, abstractmethod

from armgym.arrays import Mask
from armgym.core.values import Command, InitialState, State
from armgym.model.camera import Images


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

    def capture(self, depth: bool) -> Images | None:
        """The camera's frame of the last state. With `None`, the robot layer renders one."""
        return None

    @abstractmethod
    def close(self) -> None:
        """End all that was started. It can be called twice."""
