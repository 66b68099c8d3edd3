"""Reset a real arm, which cannot be teleported."""

import logging
import weakref
from typing import Any

import numpy as np

from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.motion import Router

logger = logging.getLogger(__name__)

REMINDER = "The arm holds its pose. Run `armgym park` before its power or its driver goes off."


class Homing:
    """Steps the arm along a checked route, so that it stops if this process does."""

    def __init__(self, setup: Setup) -> None:
        self._sleep, self._router = setup.robot.sleep, Router(setup)
        self._reminder: Any = None
        self._router.warm()

    def reset(self, backend: Backend, start: InitialState) -> State:
        """Move to `start`, and return the state at rest there. A fault raises `FaultError`."""
        now = backend.read().without_fault()
        route = self._router.route(now.route_start[0], start.position[0])
        # This also runs if the script ends without `close`, as after Ctrl-C.
        self._reminder = self._reminder or weakref.finalize(self, logger.warning, REMINDER)
        for target in route[:, None]:
            backend.advance(Command(target, start.marker, True, now.fault_count)).without_fault()
        state = backend.reset(np.ones(1, bool), start).without_fault()
        if self._sleep is not None and (start.position[0] == self._sleep).all():
            self._reminder.detach()
            self._reminder = None
        return state._replace(fault_count=now.fault_count)

    def close(self) -> None:
        """End the planner, and remind the user to park an arm that was left raised."""
        self._router.close()
        if self._reminder:
            self._reminder()
