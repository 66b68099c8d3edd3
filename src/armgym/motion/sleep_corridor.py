"""The one exception to the safety rules: the short way into and out of the sleep pose."""

import itertools
import math

import numpy as np

from armgym.arrays import Array, length
from armgym.core import Setup
from armgym.model.kernels.sweep import RESOLUTION, ROUNDING
from armgym.model.robot import Robot
from armgym.model.safety import SAFE, WORKSPACE_RULES

NEAR = 0.1
"""Radians by which a resting arm may be off the way. A sliding joint has a tenth, in metres."""

LONGEST = 0.6
"""Radians that a joint may travel under the exception."""

ROOM = 0.01
"""Metres that the exit pose has to spare on each rule, where it can."""


RESTING = 0.06
"""Metres that a resting arm's joints and end effector may be from their places in sleep."""


def is_resting(robot: Robot, pose: Array) -> bool:
    """Whether an arm at `pose` lies in its sleep pose, at any angle of its waist."""
    if robot.sleep is None:
        return False
    poses, kinematics = np.array([pose, robot.sleep]), robot.kinematics
    joints = kinematics.frames(poses)[:, : robot.dof + 1, :3, 3]
    x, y, z = np.hstack([joints, kinematics.ee_position(poses)[:, None]]).transpose(2, 0, 1)
    return bool(length(np.diff([np.hypot(x, y), z], axis=1)[:, 0].T).max() < RESTING)


class SleepCorridor:
    """The way from the sleep pose, straight towards home, as far as the exit pose.

    That is the first pose on that line that keeps the rules. Between there and a resting
    pose, links may be as close to each other and to the table as they are at rest, but no closer.
    Obstacles count as they do anywhere. Poses have shape (joints,).
    """

    def __init__(self, setup: Setup) -> None:
        robot, safety = setup.robot, setup.safety
        self._robot = robot
        self._safety, self._limits = safety, robot.target_limits(setup.config)
        self._own = safety.pairs.max(axis=1) <= len(robot.collisions)  # not about obstacles
        self._own[:WORKSPACE_RULES] = False
        tree = robot.kinematics.tree
        self._unit = np.where(tree.slides[: robot.dof], 0.1, 1)
        self._folding = slice(int(robot.kinematics.has_upright_waist), robot.dof)

    def is_sleep(self, pose: Array) -> bool:
        """Whether the arm's joints are those of the sleep pose, to single precision."""
        sleep, dof = self._robot.sleep, self._robot.dof
        return sleep is not None and bool(abs(pose - sleep)[:dof].max() < 1e-6)

    def is_near(self, pose: Array, other: Array) -> bool:
        """Whether each of the arm's joints is within `NEAR`."""
        return bool((abs(pose - other)[: self._robot.dof] <= NEAR * self._unit).all())

    def exit_pose(self, pose: Array) -> Array | None:
        """The exit pose for an arm at `pose`, or `None` unless it is near the way.

        An upright waist may stand at any angle, and keeps it.
        """
        robot, dof = self._robot, self._robot.dof
        if robot.sleep is None:
            return None
        sleep = self._turned(robot.sleep, pose)
        offset = self._turned(robot.home, pose) - sleep
        share = LONGEST / max(LONGEST, (abs(offset[:dof]) / self._unit).max())
        way = sleep + np.linspace(0, share, 61)[:, None] * offset

        room = np.minimum(self._safety.gaps(way)[:, self._own].min(axis=1, initial=ROOM), ROOM)
        last = room.argmax()
        near = room[last] >= 0 and any(self.is_near(pose, step) for step in way[: last + 1])
        return way[last] if near else None

    def tucked(self, pose: Array) -> Array | None:
        """The exit pose at the waist angle of `pose`: the most compact pose within the rules."""
        sleep = self._robot.sleep
        outside = None if sleep is None else self.exit_pose(self._turned(sleep, pose))
        if outside is not None:
            outside[: self._robot.dof] = np.clip(outside[: self._robot.dof], *self._limits)
        return outside

    def way_out(self, start: Array) -> Array | None:
        """The corners from `start` to its exit, if it needs the exception and may have it."""
        outside = self.exit_pose(start)
        if outside is None or (self._safety.gaps([start])[0, self._own] >= 0).all():
            return None
        # An arm that is folded tighter than the sleep pose may have to free one joint first.
        firsts = np.where(np.eye(len(start))[self._folding], outside, start)
        for way in [start, outside], *([start, first, outside] for first in firsts):
            if self.check(*way) == SAFE:
                return np.array(way)
        return None

    def allows(self, start: Array, end: Array) -> bool:
        """Whether a short move is in the corridor, and no tighter than its start or sleep."""
        sleep = self._robot.sleep
        if sleep is None or (self.exit_pose(start) is None and self.exit_pose(end) is None):
            return False
        gaps = self._safety.gaps(np.linspace(start, end, 9))
        floor = np.minimum(gaps[0], 0) - 2 * RESOLUTION
        at_rest = self._safety.gaps(self._turned(sleep, end)[None])[0] - 2 * RESOLUTION
        floor[self._own] = np.minimum(floor, at_rest)[self._own]
        return bool((gaps >= floor)[:, WORKSPACE_RULES:].all())

    def check(self, *corners: Array) -> int:
        """As `Safety.check`, for a way between a resting pose and its exit, or the sleep pose.

        It is looked at every `RESOLUTION`, and links may come that much closer than at its ends.
        """
        lever = max(self._robot.spans.sum() + self._robot.reach, 1)
        legs = [
            np.linspace(a, b, math.ceil(lever * abs(b - a).sum() / RESOLUTION) + 2)
            for a, b in itertools.pairwise(corners)
        ]
        gaps = self._safety.gaps(np.concatenate(legs))
        floor = np.minimum(gaps[0], 0)
        floor[self._own] = np.minimum(floor, gaps[-1])[self._own] - RESOLUTION
        floor[:WORKSPACE_RULES] = -np.inf
        broken = np.argwhere(~(gaps >= floor - ROUNDING))
        return int(broken[0, 1]) if len(broken) else SAFE

    def _turned(self, pose: Array, like: Array) -> Array:
        """`pose`, with the upright waist and the gripper of `like`."""
        turned = like.copy()
        turned[self._folding] = pose[self._folding]
        return turned
