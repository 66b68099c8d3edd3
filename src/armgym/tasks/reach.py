"""Reach: bring the end effector to a point."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from armgym.arrays import Array, length
from armgym.errors import ConfigError
from armgym.paths import CONFIG
from armgym.robot.arm import Arm
from armgym.robot.readings import Reading
from armgym.settings.checking import Number, Positive
from armgym.settings.config import Config, Point
from armgym.settings.options import Options
from armgym.tasks.base import GoalTask, Verdict

GOAL_DRAWS = 1000


class ReachConfig(Config):
    """The goal box and the rewards."""

    defaults = CONFIG / "rx200_reach_task_config.yaml"

    position_goal_min: Point
    position_goal_max: Point
    reach_tolerance: Positive
    reached_goal_reward: Number
    multiplier_dist_reward: Number
    step_reward: Number
    joint_limits_reward: Number
    none_exe_reward: Number
    not_within_goal_space_reward: Number


class ReachOptions(Options):
    """Which reward, and when an episode ends."""

    reward_type: (
        Annotated[Literal["Dense", "Sparse"], BeforeValidator(lambda x: str(x).title())] | None
    ) = None
    simple_dense_reward: bool = False
    terminate_on_success: bool | None = None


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
        default = "Sparse" if self.options.goal_conditioned else "Dense"
        self._sparse = (self.options.reward_type or default) == "Sparse"
        ends = self.options.terminate_on_success
        self._ends_on_success = self._sparse if ends is None else ends

    def recipe_sections(self) -> Mapping[str, bool]:
        """`bonus` is for the dense reward that has one."""
        return {"reach": True, "bonus": not (self._sparse or self.options.simple_dense_reward)}

    def reset(self, env: int, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        """Take `options["goal"]`, or draw one."""
        given = options.get("goal")
        self.goal[env] = self.draw_goal(rng) if given is None else self._checked(given)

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
        outcome, config = self.arm.outcome, self.config
        if self._sparse or self.options.simple_dense_reward or not outcome.failures:
            return super().penalty()
        return (
            config.joint_limits_reward * outcome.clipped
            + config.none_exe_reward * outcome.refused
            + config.not_within_goal_space_reward * outcome.left_workspace
        )

    def score(self, achieved: Array, desired: Array, penalty: Array) -> Verdict:
        """The sparse, the simple dense or the full dense reward."""
        config = self.config
        distance = length(np.subtract(achieved, desired, dtype=float))
        reached = distance < config.reach_tolerance
        if self._sparse:
            reward = reached - 1.0
        elif self.options.simple_dense_reward:
            reward = -distance
        else:
            away = config.step_reward - config.multiplier_dist_reward * distance
            reward = np.where(reached, config.reached_goal_reward, away) + penalty
        return Verdict(reward, reached, reached & self._ends_on_success, {"distance": distance})

    def _checked(self, given: Any) -> Array:
        low, high = self.box
        try:
            goal = np.array(given, float).reshape(3)
        except (TypeError, ValueError):
            raise ConfigError(f"the goal should be [x, y, z], not {given!r:.80}") from None
        if not (abs(np.clip(goal, low, high) - goal) < 1e-7).all():  # float32 rounds a corner out
            raise ConfigError(f"the goal {goal} is outside the goal box, {low} to {high}")
        return np.clip(goal, low, high)
