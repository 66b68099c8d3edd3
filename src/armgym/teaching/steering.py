"""Steer the end effector towards a point, in whichever action mode an env has."""

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, length
from armgym.robot.arm import Arm

STRIDE = 0.025
"""Metres that one step tries to cover."""


def towards(arm: Arm, point: ArrayLike) -> Array:
    """Actions, shape (n, size), that take each end effector one stride along a line to `point`."""
    robot, actions, space = arm.robot, arm.actions, arm.actions.space
    now, goal = robot.kinematics.ee_position(arm.origin), arm.origin.copy()
    offset = np.asarray(point) - now
    wish = now + offset * (STRIDE / np.maximum(length(offset), STRIDE))[:, None]
    joints = goal[:, : robot.dof]
    joints[:], _ = robot.kinematics.solve(wish, joints, actions.low, actions.high)
    action = actions.encode(arm.origin, goal)
    if not actions.relative:
        return action.astype(np.float32)
    action /= arm.setup.options.loops
    excess = np.maximum(action / space.high, action / space.low).max(axis=1, keepdims=True)
    scaled: Array = action / np.maximum(excess, 1)
    return scaled.astype(np.float32)
