"""Reach: bring the end effector to a point."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from armgym.arrays import Array, length
from armgym.errors import ConfigError
from armgym.paths import CONFIG
from armgym.robot.arm import Arm
from armgym.robot.readings import Reading
from armgym.tasks.base import GoalTask, Verdict
from armgym.tasks.rewards import GoalConfig, GoalOptions, Rewards, goal_within

GOAL_DRAWS = 1000


class ReachConfig(GoalConfig):
    """Reach's keys: the goal box and the rewards."""


class ReachOptions(GoalOptions):
    """Reach's arguments: which reward, and when an episode ends."""


class Reach(GoalTask):
    """A goal is drawn for each episode, and is reached within `reach_tolerance`."""

    config_type, options_type = ReachConfig, ReachOptions
    training_recipe = CONFIG / "reach_training.yaml"
    config: ReachConfig
    options: ReachOptions

    def __init__(self, arm: Arm) -> None:
        super().__init__(arm)
        self.box = self.config.position_goal_min.array, self.config.position_goal_max.array
        self.goal = self.marker = np.tile(self.box[0], (arm.count, 1))
        self._furthest = arm.robot.reach + float(length(np.abs(self.box).max(axis=0)))
        self.rewards = Rewards(self.config, self.options)

    def recipe_sections(self) -> Mapping[str, bool]:
        """`bonus` is for the dense reward that has one."""
        return {"reach": True, "bonus": self.rewards.has_penalties}

    def reset(self, env: int, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        """Take `options["goal"]`, or draw one."""
        given = options.get("goal")
        self.goal[env] = self.draw_goal(rng) if given is None else goal_within(given, *self.box)

    def draw_goal(self, rng: np.random.Generator) -> Array:
        """A point of the goal box that the arm can safely stand at."""
        for _ in range(GOAL_DRAWS):
            goal = self.box[0] + (self.box[1] - self.box[0]) * rng.random(3)
            if self.arm.actions.reachable(goal[None])[0]:
                return goal
        raise ConfigError(
            f"the arm cannot safely reach any of {GOAL_DRAWS} goals between position_goal_min and "
            "position_goal_max: check them against the workspace, the obstacles and its reach"
        )

    def observe(self) -> dict[str, Reading]:
        """The end effector, the way to the goal on a plain id, and the joints."""
        readings = {"ee_position": self.arm.ee_position()}
        if not self.options.goal_conditioned:
            offset = self.goal - self.arm.ee
            distance = length(offset)[:, None]
            readings["goal_direction"] = Reading(offset / np.maximum(distance, 1e-9), (-1, 1))
            readings["goal_distance"] = Reading(distance, (0, self._furthest))
        readings["joint_positions"] = self.arm.joint_positions()
        readings["previous_action"] = self.arm.previous_action()
        readings["joint_velocities"] = self.arm.joint_velocities()
        return readings

    def achieved_goal(self) -> Reading:
        """The end effector."""
        return self.arm.ee_position()

    def desired_goal(self) -> Reading:
        """The goal."""
        return Reading(self.goal, self.box)

    def penalty(self) -> Array:
        """For a clipped target, and for a move that was not executed."""
        return self.rewards.penalty(self.arm.outcome)

    def score(self, achieved: Array, desired: Array, penalty: Array) -> Verdict:
        """The sparse, the simple dense or the full dense reward."""
        return self.rewards.score(achieved, desired, penalty)
