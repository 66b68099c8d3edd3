"""How fast the arm may move."""

import numpy as np

from armgym.arrays import Array, length
from armgym.model.kernels.pacing import shorten
from armgym.model.robot import Robot
from armgym.settings.config import Config

_SAMPLES = np.linspace(0, 1, 17)[:, None]


class SpeedLimits:
    """The joints' speed limits, `max_joint_delta` and `max_ee_speed`, on straight moves.

    Poses here are the arm's joints alone, shape (n, dof).
    """

    def __init__(self, robot: Robot, config: Config) -> None:
        self._kinematics = robot.kinematics
        self._speed = robot.speed[: robot.dof]
        self._max_delta, self._max_ee_speed = config.max_joint_delta, config.max_ee_speed

    def limit(self, start: Array, end: Array, seconds: Array | float) -> Array:
        """`end`, drawn towards `start` as a whole wherever `seconds` are too few to get there."""
        start, end = np.ascontiguousarray(start, float), np.array(end, float, order="C")
        times = np.ascontiguousarray(seconds, float).ravel()
        shorten(self._speed, self._max_delta, times, start, end)
        if self._max_ee_speed:
            excess = np.maximum(self._ee_seconds(start, end) / times, 1)
            end -= (end - start) * (1 - 1 / excess)[:, None]
        return end

    def seconds(self, start: Array, end: Array) -> Array:
        """The least time that each move takes, shape (n,)."""
        joints: Array = (abs(end - start) / self._speed).max(axis=1)
        return np.maximum(joints, self._ee_seconds(start, end)) if self._max_ee_speed else joints

    def periods(self, start: Array, end: Array, move_time: float) -> Array:
        """The fewest loop periods that each move takes, with `move_time` seconds in each."""
        by_stride: Array = abs(end - start).max(axis=1) / self._max_delta
        return np.maximum(self.seconds(start, end) / move_time, by_stride)

    def _ee_seconds(self, start: Array, end: Array) -> Array:
        """The time in which the end effector's fastest stretch just keeps to its limit."""
        poses = start[:, None] + _SAMPLES * (end - start)[:, None]
        path = self._kinematics.ee_position(poses.reshape(-1, start.shape[1]))
        stretches = length(np.diff(path.reshape(len(start), -1, 3), axis=1))
        seconds: Array = stretches.max(axis=1) * stretches.shape[1] / self._max_ee_speed
        return seconds
