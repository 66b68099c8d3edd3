"""Reach a goal beyond a wall, which stands somewhere else and to another height in each episode."""

import numpy as np

from armgym.settings.config import Config
from armgym.tasks import Obstacle, Reading, Scene, Task, ToolTerm, Verdict

WALL = (0.14, 0.02, 0.1)  # a shape keeps its size, so a lower wall is sunk into the table
STRIDE = 0.025  # metres for an action of 1
ROOM = 0.03  # metres that the expert keeps between the end effector and the wall's top


class AvoiderConfig(Config):
    defaults = {"workspace_min": {"z": 0.04}, "safety_z_margin": 0.02}  # noqa: RUF012
    tolerance: float = 0.01


class AvoiderTask(Task):
    """An action is dx, dy and dz of a gripper that points down."""

    config_type = AvoiderConfig

    def __init__(self, arm):
        super().__init__(arm)
        self.goal = self.marker = np.zeros((arm.count, 3))

    @classmethod
    def scene(cls, config):
        return Scene(obstacles=[Obstacle(name="wall", position=(0.24, 0, 0.05), size=WALL)])

    @classmethod
    def action_terms(cls, setup):
        return [ToolTerm(setup, STRIDE)]

    def reset(self, env, rng, options):
        y, height = rng.uniform((-0.05, 0.06), (0.05, 0.1))
        self.place(env, "wall", (0.24, y, height - WALL[2] / 2))
        side = rng.choice([-1, 1])
        self.start_pose[env] = self.arm.pointing_down((0.22, y - side * 0.1, 0.05))
        self.goal[env] = rng.uniform(0.19, 0.25), y + side * rng.uniform(0.08, 0.11), 0.05

    def observe(self):
        return {
            "ee": self.arm.ee_position(),
            "goal": Reading(self.goal, self.arm.ee_position().bounds),
            "wall": self.arm.position_of("wall"),
        }

    def judge(self):
        distance = np.linalg.norm(self.goal - self.arm.ee, axis=1)
        reached = distance < self.config.tolerance
        reward = -distance - 0.1 * self.arm.outcome.refused
        return Verdict(reward, reached, reached, {"distance": distance})

    def expert(self, seen):
        """Rise above the wall, cross it, and descend."""
        ee, to = seen["ee"], seen["goal"].copy()
        over = seen["wall"][:, 2] + WALL[2] / 2 + ROOM
        away = np.linalg.norm((to - ee)[:, :2], axis=1) > 0.003
        to[away, 2] = over[away]
        rising = away & (ee[:, 2] < over - 0.003)
        to[rising, :2] = ee[rising, :2]
        move = (to - ee) / STRIDE / self.options.loops
        return move / np.maximum(abs(move).max(axis=1, keepdims=True), 1)
