"""The env's side of a real arm."""

import contextlib

from armgym.core import Command, Setup, State
from armgym.errors import BackendError
from armgym.failure import Failure
from armgym.ros.client import RELEASE_TIMEOUT, Client
from armgym_ros.srv import Transition

GUARD = Transition, "real/guard/transition"


def stop_request(kind: str, message: str) -> Transition.Request:
    """What makes the guard latch a fault."""
    stop = Transition.Request.STOP
    return Transition.Request(transition=stop, fault_kind=kind, fault_message=message)


class RealClient(Client):
    """A step that the arm node refuses, or does not answer, ends the episode like any fault."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.ros.client(*GUARD)
        self._last = State(setup.robot.home[None], 0 * setup.robot.home[None])

    def advance(self, command: Command) -> State:
        """One period."""
        try:
            self._last = super().advance(command)
        except BackendError as error:
            lost = Failure("controller_lost", f"a step failed: {error}", recoverable=False)
            with contextlib.suppress(BackendError):  # a guard that has gone passes nothing on
                self.ros.call(*GUARD, stop_request(lost.kind, lost.message), RELEASE_TIMEOUT)
            return self._last._replace(faults={0: lost})
        return self._last
