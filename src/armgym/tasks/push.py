"""Push: slide the cube to a goal on the table, with the fingers shut."""

from collections.abc import Mapping

import numpy as np

from armgym.arrays import Array, length
from armgym.tasks.cube import CubeTask

ROOM = 0.006
"""Metres that the expert leaves between the fingers and the cube, to get round it."""
STROKE = 0.012
"""Metres that it pushes in a step."""


class Push(CubeTask):
    """The cube grips the table better than the fingertips grip it, so they cannot drag it."""

    opening, lifts = -1, False

    def expert(self, seen: Mapping[str, Array]) -> Array:
        """Push along x or y, with a flat side of the fingers. To change sides, go over the top."""
        size, floor = self.config.cube_size, self.config.workspace_min.z
        tolerance, gripper = self.config.reach_tolerance, self.arm.robot.needed_gripper
        ee, cube = seen["ee_position"], seen["cube_position"][:, :2]
        way, offset = self.way_to_goal(seen)[:, :2], ee[:, :2] - cube
        over = floor + size + ROOM
        stand_off = size / np.sqrt(2) + gripper.footprint + ROOM

        # For each axis: whether the fingers are down behind the cube, with some way to go.
        behind = (offset * np.sign(way) < -size / 2) & (abs(offset[:, ::-1]) < size / 2)
        pushing = behind & (abs(way) > tolerance / 5) & (ee[:, 2:] < floor + ROOM)
        axis = np.eye(2)[np.where(pushing.any(axis=1), pushing.argmax(1), abs(way).argmax(1))]
        ready = cube - axis * np.sign(way) * stand_off
        arrived = (behind & (axis > 0)).any(axis=1) & (length(ready - ee[:, :2]) < ROOM)

        to = np.column_stack([ready, np.where(arrived, floor, over)])
        rising = ~arrived & (ee[:, 2] < over - ROOM)
        to[rising, :2] = (ee[:, :2] + offset / length(offset)[:, None].clip(ROOM) * ROOM / 3)[
            rising
        ]
        target = (ee + seen["target_lead"])[:, :2]
        stroke = np.where(axis, target + (0.4 * way).clip(-STROKE, STROKE), cube)
        go = pushing.any(axis=1)
        to[go] = np.column_stack([stroke, np.full(len(ee), floor)])[go]
        return self.steer(seen, to) * (length(way) > tolerance / 2)[:, None]
