"""Drop the joint states that cannot be true. This needs no ROS."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from armgym.arrays import Array
from armgym.model.robot import Robot

LIMIT_SLACK = 0.15
"""Radians that a resting or pushed joint may stand beyond its limits."""
JUMP_SLACK = 0.1
FASTEST = 10.0
"""Radians a second that no servo of such an arm exceeds."""

VELOCITY_WINDOW = 0.09
"""Seconds over which velocity is taken. Drivers' own figures are noisy or absent."""


class JointStateFilter:
    """Keeps the last plausible state.

    Args:
        failed_read: Given the arm's positions, says if they are the driver's sign of a failed read.

    Attributes:
        position, velocity: Shape (joints,), in the order of `Robot.joints`.
        stamp: The driver's time for them, in seconds.
        accepted_at: When they arrived, or minus infinity before the first.
        rejection: Why the newest sample was dropped, if it was.
    """

    def __init__(
        self, robot: Robot, failed_read: Callable[[Array], str | None] = lambda _: None
    ) -> None:
        self._robot, self._failed_read = robot, failed_read
        self.position, self.velocity = robot.home.copy(), np.zeros_like(robot.home)
        self.stamp, self.accepted_at = 0.0, -np.inf
        self.rejection: str | None = None
        self._recent: deque[tuple[float, Array]] = deque()

    def update(
        self, now: float, stamp: float, names: Sequence[str], values: Sequence[float]
    ) -> bool:
        """Take one sample, and say whether it was accepted. A repeated stamp counts as silence."""
        if stamp == self.stamp:
            return False
        robot, given = self._robot, dict(zip(names, values, strict=False))
        position = np.array([given.get(name, np.nan) for name in robot.joints])
        arm = position[: robot.dof]
        self.rejection = self._failed_read(arm) or self._implausible(arm, now, stamp)
        if self.rejection:
            return False
        position = np.where(np.isfinite(position), position, self.position)  # fingers may be absent

        recent = self._recent
        if stamp < self.stamp:  # the clock was set back
            recent.clear()
        while len(recent) > 1 and stamp - recent[1][0] >= VELOCITY_WINDOW:
            recent.popleft()
        if recent:
            self.velocity = (position - recent[0][1]) / (stamp - recent[0][0])
        recent.append((stamp, position))
        self.position, self.stamp, self.accepted_at = position, stamp, now
        return True

    def _implausible(self, arm: Array, now: float, stamp: float) -> str | None:
        robot, dof = self._robot, len(arm)
        inside = (robot.lower[:dof] - LIMIT_SLACK < arm) & (arm < robot.upper[:dof] + LIMIT_SLACK)
        if not inside.all():
            joint = inside.argmin()
            if np.isnan(arm[joint]):
                return f"{robot.joints[joint]} has no position"
            return f"{robot.joints[joint]} reads {arm[joint]:.2f}, beyond its limits"
        jump = abs(arm - self.position[:dof])
        if jump.max() > JUMP_SLACK + FASTEST * max(now - self.accepted_at, stamp - self.stamp):
            return f"{robot.joints[jump.argmax()]} jumped by {jump.max():.2f} rad"
        return None
