"""The env's side of a real arm."""

import contextlib

from armgym.core import Command, Setup, State
from armgym.errors import BackendError
from armgym.failure import Failure
from armgym.ros.client import RELEASE_TIMEOUT, Client
from armgym_ros.srv import Stop

STOP = Stop, "real/guard/stop"


class RealClient(Client):
    """A step that the arm node refuses, or does not answer, ends the episode like any fault."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.link.client(*STOP)
        self._last = self.read()

    def advance(self, command: Command) -> State:
        """One period."""
        try:
            self._last = super().advance(command)
        except BackendError as error:
            lost = Failure("controller_lost", f"a step failed: {error}", recoverable=False)
            request = Stop.Request(kind=lost.kind, message=lost.message)
            with contextlib.suppress(BackendError):  # a guard that has gone passes nothing on
                self.link.call(*STOP, request, RELEASE_TIMEOUT)
            return self._last._replace(faults={0: lost})
        return self._last
