"""Find the joints that do not follow their commands. This needs no ROS."""

import numpy as np

from armgym.arrays import Array, Mask
from armgym.errors import ConfigError

TIMEOUT = 0.3
"""Seconds for which a joint may stand beyond the tolerance."""
NEAR, NEAR_TIMEOUT = 0.1, 0.7
"""Within this many radians it gets this long, since friction may hold it until its trim grows."""
STILL = 0.004
"""Radians within which a joint has not moved: two encoder ticks and a little."""
FAR_BEHIND = 0.35
"""Radians from its command at which even a moving joint is not following."""


class TrackingMonitor:
    """Watches the arm's joints from `position` on. Arrays have shape (dof,).

    Attributes:
        reached: How far each joint has got towards its commands. It does not follow a joint that
            sinks, or a reading that is wrong, so it is a safe place to hold.
    """

    def __init__(self, position: Array, tolerance: float) -> None:
        if not tolerance < FAR_BEHIND:
            raise ConfigError(f"tracking_tolerance should be below {FAR_BEHIND}, not {tolerance}")
        self._tolerance = tolerance
        self.reached, self._anchor = position.copy(), position.copy()
        self._stuck_for, self._since_stuck = np.zeros((2, len(position)))

    def update(self, seconds: float, command: Array, position: Array) -> Mask:
        """Take a measurement that came `seconds` after the last, and say which joints are stuck."""
        self.reached = np.clip(position, *np.sort([self.reached, command], axis=0))
        error = abs(command - position)
        moved = (abs(position - self._anchor) > STILL) & (error < FAR_BEHIND)
        self._anchor[moved] = position[moved]
        self._stuck_for[moved] = self._since_stuck[moved] = 0
        self._stuck_for[error > self._tolerance] += seconds
        self._since_stuck[self._stuck_for > 0] += seconds
        return (self._stuck_for > TIMEOUT) & ((error > NEAR) | (self._since_stuck > NEAR_TIMEOUT))
