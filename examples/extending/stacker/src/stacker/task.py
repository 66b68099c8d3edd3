"""Stack the green cube on the blue one, and let go of it."""

import numpy as np

from armgym.settings.config import Config
from armgym.tasks import FreeObject, GripperTerm, Reading, Scene, Task, ToolTerm, Verdict

SIZE, FLOOR, ABOVE = 0.03, 0.02, 0.075  # a cube's side, and two heights of the gripper
STRIDE, TURN = 0.025, 0.25  # metres and radians for an action of 1


class StackerConfig(Config):
    defaults = {  # noqa: RUF012
        "workspace_min": {"x": 0.13, "y": -0.2, "z": FLOOR},
        "workspace_max": {"x": 0.34, "y": 0.2, "z": 0.16},
        "finger_z_margin": 0.003,
    }


class StackerTask(Task):
    """An action is dx, dy, dz, a turn of the gripper, and its opening."""

    config_type = StackerConfig

    @classmethod
    def scene(cls, config):
        cube = {"size": (SIZE,) * 3}
        green = FreeObject(name="green", position=(0.24, -0.07, SIZE / 2), **cube)
        blue = FreeObject(
            name="blue", position=(0.24, 0.07, SIZE / 2), colour=(0, 0.4, 1, 1), **cube
        )
        return Scene(objects=[green, blue])

    @classmethod
    def action_terms(cls, setup):
        return [ToolTerm(setup, STRIDE, yaw=TURN), GripperTerm(setup)]

    def reset(self, env, rng, options):
        self.start_pose[env] = self.arm.pointing_down((0.24, 0, 0.1))
        for name, side in zip(("green", "blue"), rng.permutation([-1, 1]), strict=True):
            x, y, yaw = rng.uniform((0.2, 0.05, -np.pi), (0.28, 0.1, np.pi))
            self.place(env, name, (x, side * y, SIZE / 2), (0, 0, yaw))

    def observe(self):
        arm = self.arm
        return {
            "target": Reading(arm.robot.tool.coordinates(arm.target)[:, :4], (-np.pi, np.pi)),
            "ee": arm.ee_position(),
            "gap": arm.finger_gap(),
            "green": arm.position_of("green"),
            "green_turn": arm.orientation_of("green"),
            "blue": arm.position_of("blue"),
        }

    def judge(self):
        green, blue = (self.arm.position_of(name).values for name in ("green", "blue"))
        distance = np.linalg.norm(blue + np.array([0, 0, SIZE]) - green, axis=1)
        clear = self.arm.ee[:, 2] > green[:, 2] + 0.8 * SIZE  # so it stands by itself
        stacked = (distance < SIZE / 3) & clear & ~self.arm.holds("green")
        return Verdict(stacked - distance, stacked, np.zeros_like(stacked), {"distance": distance})

    def expert(self, seen):
        ee, green, top = seen["ee"], seen["green"], seen["blue"] + np.array([0, 0, SIZE])
        z, w = seen["green_turn"][:, 2:].T
        turn = (2 * np.arctan2(z, w) - seen["target"][:, 3] + np.pi / 4) % (np.pi / 2) - np.pi / 4
        around = np.linalg.norm(green - ee, axis=1) < SIZE / 3
        held = around & (seen["gap"][:, 0] < SIZE + 0.001)
        placed = np.linalg.norm(top - green, axis=1) < 0.003

        # Rise, cross and descend: to the green cube, and then with it to the top of the blue one.
        to = np.where(held[:, None], ee + top - green, np.maximum(green, (-1, -1, FLOOR)))
        away = (np.linalg.norm((to - ee)[:, :2], axis=1) > 0.003) | (~held & (abs(turn) > 0.05))
        to[away, 2] = ABOVE
        rising = away & (ee[:, 2] < ABOVE - 0.015)
        to[rising, :2] = seen["target"][rising, :2]
        to[placed] = seen["target"][placed, :3]  # open, and only then rise
        to[placed & (seen["gap"][:, 0] > 1.5 * SIZE), 2] = ABOVE + SIZE / 2

        move = (to - seen["target"][:, :3]) / STRIDE / self.options.loops
        move /= np.maximum(abs(move).max(axis=1, keepdims=True), 1)
        turn = np.where(held | placed, 0, turn / TURN / self.options.loops).clip(-1, 1)
        return np.column_stack([move, turn, np.where(around & ~placed, -1, 1)])
