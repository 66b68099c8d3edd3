"""Let through only the commands that the arm node asked for, at a safe speed. This needs no ROS."""

from collections import deque

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup

SPEED_SLACK = 1.5
"""The guard's speed limits, over those that the arm node keeps to."""
BURST = 0.15
"""Seconds' worth of motion by which commands may bunch up, as they do on a busy machine."""
LONGEST_CYCLE = 0.03
"""The most seconds' worth of motion that one command to the motors carries."""
UNASKED_TIMEOUT = 0.4
"""Seconds for which a command is held back in case the arm node's target for it is on its way."""
TARGET_OVERLAP = 0.2
"""Seconds for which a target stays valid after the next, while its last commands arrive."""


class UnsafeCommand(Exception):
    """Why a command was refused."""


class CommandFilter:
    """Follows the controller from `position` on. Arrays have shape (dof,).

    Attributes:
        output: Where the joints are to be now.
    """

    def __init__(self, setup: Setup, position: Array) -> None:
        self._robot, self._limits = setup.robot, setup.speed_limits
        self.output, self._previous, self._passed = position.copy(), position, position
        self._targets = deque([(-np.inf, position)])
        self._budget, self._unasked_for = BURST, 0.0

    def allow(self, now: float, target: Array) -> None:
        """Let commands move towards the arm node's `target`."""
        self._targets.append((now, target))
        while self._targets[1][0] < now - TARGET_OVERLAP:
            self._targets.popleft()

    def update(self, seconds: float, command: Array) -> None:
        """Move `output` towards a command that came `seconds` after the last, or raise."""
        previous, self._previous = self._previous, command
        self._check_limits(previous, command)
        self._check_speed(previous, command, seconds)
        ends = np.array([self._passed, *(target for _, target in self._targets)])
        if (unasked := abs(np.clip(command, ends.min(0), ends.max(0)) - command) > 1e-6).any():
            self._unasked_for += seconds
            if self._unasked_for > UNASKED_TIMEOUT:
                joint = self._robot.joints[unasked.argmax()]
                raise UnsafeCommand(f"{joint} was sent where the arm node did not send it")
            return
        self._passed, self._unasked_for = command, 0.0
        if (command != self.output).any():
            # Commands that were lost or held back must not reach the motors as one jump.
            allowed = SPEED_SLACK * min(max(seconds, LONGEST_CYCLE / 3), LONGEST_CYCLE)
            self.output = self._limits.limit(self.output[None], command[None], allowed)[0]

    def _check_limits(self, previous: Array, command: Array) -> None:
        """An arm that rests beyond a limit may come back in, but go no further out."""
        robot = self._robot
        low = np.minimum(robot.lower[: robot.dof], previous)
        high = np.maximum(robot.upper[: robot.dof], previous)
        if not (inside := (low <= command) & (command <= high)).all():
            joint = inside.argmin()
            why = "" if np.isnan(command[joint]) else ", beyond its limits"
            raise UnsafeCommand(f"{robot.joints[joint]} was sent to {command[joint]:.3f}{why}")

    def _check_speed(self, previous: Array, command: Array, seconds: float) -> None:
        moves = (command != previous).any()
        needed = self._limits.seconds(previous[None], command[None])[0] if moves else 0
        self._budget = min(self._budget, BURST) + SPEED_SLACK * seconds - needed
        if self._budget < 0:
            raise UnsafeCommand(
                f"a move that needs {needed:.3f} s came {seconds:.3f} s after the last"
            )
