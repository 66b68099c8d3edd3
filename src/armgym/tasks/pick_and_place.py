"""Pick-and-place: carry the cube to a goal, which is most often in the air."""

from collections.abc import Mapping, Sequence

import numpy as np

from armgym.arrays import Array, length
from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.model.rotations import to_matrices
from armgym.robot.action_terms import ActionTerm, GripperTerm
from armgym.robot.arm import Arm
from armgym.tasks.cube import CubeTask

AIM = 0.003
"""Metres from the cube's centre within which the expert goes down."""
GRASP = 0.001
"""Metres between the fingers and the cube at which it takes them to have closed."""
SQUARE = 1.2
"""The most width across the fingers, in sides of the cube, at which it shuts them."""


class PickAndPlace(CubeTask):
    """The cube is held by friction alone."""

    opening, lifts = 1, True

    def __init__(self, arm: Arm) -> None:
        super().__init__(arm)
        least, most = arm.robot.needed_gripper.gaps
        if not least < self.config.cube_size < most:
            raise ConfigError(f"cube_size should be within the gripper's {least:g} to {most:g}")

    @classmethod
    def action_terms(cls, setup: Setup) -> Sequence[ActionTerm]:
        """The opening comes last."""
        return [*super().action_terms(setup), GripperTerm(setup)]

    def stage_cost(self) -> Array:
        """Approach, then grasp. The distance to the goal is the third stage."""
        approach = super().stage_cost()
        return np.where(self.arm.holds("cube"), approach, approach + self.config.grasp_reward)

    def expert(self, seen: Mapping[str, Array]) -> Array:
        """Hover over the cube, go down, square it up, shut the fingers, and carry."""
        size, floor = self.config.cube_size, self.config.workspace_min.z
        ee, cube, offset = seen["ee_position"], seen["cube_position"], seen["cube_offset"]
        gap, aside = seen["finger_gap"][:, 0], length(offset[:, :2])
        turn = to_matrices(np.hstack([cube, seen["cube_orientation"]]))
        width = size * abs(turn[:, 1, :3]).sum(axis=1)  # across the fingers

        between = (aside < 0.7 * size) & (abs(offset[:, 2]) < size / 2) & (gap > 0.8 * size)
        down = between & (ee[:, 2] < np.maximum(floor, cube[:, 2]) + AIM)
        held = between & (gap < np.where(cube[:, 2] < size, size, width) + GRASP)
        opened = gap > self.arm.robot.needed_gripper.gaps[1] - AIM

        to = cube.copy()
        to[:, 2] = np.where(between | (opened & (aside < AIM)), floor, floor + 1.3 * size)
        rising = ~between & (aside > AIM) & (ee[:, 2] < floor + size)
        to[rising, :2] = ee[rising, :2]
        to[held] = (ee + self.way_to_goal(seen))[held]
        to[held, 2] = np.maximum(to[:, 2], floor + length((to - ee)[:, :2]).clip(0, size / 2))[held]
        # A cube that is held by its corners can spring out, so one finger pushes it square first.
        askew = down & opened & (width > SQUARE * size) & (cube[:, 2] < size / 2 + AIM)
        side = -np.copysign(1, np.where(abs(offset[:, 1]) > AIM, offset[:, 1], cube[:, 1]))
        corner = np.einsum("nij,nj->ni", turn[:, :3, :3], np.sign(turn[:, 1, :3])) * size / 2
        to[askew, :2] = (cube - side[:, None] * corner)[askew, :2]
        to[askew, 1] += (side * (gap + size / 3) / 2)[askew]
        shuts = held | (down & ~askew & (abs(offset[:, 0]) < np.where(opened, AIM, size)))
        return np.column_stack([self.steer(seen, to), np.where(shuts, -1, 1)])
