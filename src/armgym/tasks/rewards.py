"""UniROS's rewards for bringing a point to a goal, which reach, push and pick-and-place share."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from armgym.arrays import Array, length
from armgym.errors import ConfigError
from armgym.paths import CONFIG
from armgym.robot.outcome import Outcome
from armgym.settings.checking import Number, Positive, numbers
from armgym.settings.config import Config, Point
from armgym.settings.options import Options
from armgym.tasks.base import Verdict


class GoalConfig(Config):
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


class GoalOptions(Options):
    """Which reward, and when an episode ends."""

    reward_type: (
        Annotated[Literal["Dense", "Sparse"], BeforeValidator(lambda x: str(x).title())] | None
    ) = None
    simple_dense_reward: bool = False
    terminate_on_success: bool | None = None


class Rewards:
    """The sparse, the simple dense or the full dense reward.

    Attributes:
        has_penalties: Whether it is the full dense one, which also has a bonus at the goal.
    """

    def __init__(self, config: GoalConfig, options: GoalOptions) -> None:
        default = "Sparse" if options.goal_conditioned else "Dense"
        self._config, self._sparse = config, (options.reward_type or default) == "Sparse"
        self.has_penalties = not (self._sparse or options.simple_dense_reward)
        ends = options.terminate_on_success
        self._ends_on_success = self._sparse if ends is None else ends

    def penalty(self, outcome: Outcome) -> Array:
        """For a clipped target, and for a move that was not executed."""
        if not (self.has_penalties and outcome.failures):
            return np.zeros(len(outcome.refused))
        config = self._config
        return (
            config.joint_limits_reward * outcome.clipped
            + config.none_exe_reward * outcome.refused
            + config.not_within_goal_space_reward * outcome.left_workspace
        )

    def score(self, achieved: Array, desired: Array, penalty: Array) -> Verdict:
        """See `GoalTask`."""
        config = self._config
        distance = length(np.subtract(achieved, desired, dtype=float))
        reached = distance < config.reach_tolerance
        if self._sparse:
            reward = reached - 1.0
        elif not self.has_penalties:
            reward = -distance
        else:
            away = config.step_reward - config.multiplier_dist_reward * distance
            away[reached] = config.reached_goal_reward
            reward = away + penalty
        return Verdict(reward, reached, reached & self._ends_on_success, {"distance": distance})


def goal_within(given: Any, low: Array, high: Array) -> Array:
    """The goal of a reset's options, or a `ConfigError` if it is not in that box."""
    goal = numbers(given, "the goal", "x, y, z")
    if not (abs(np.clip(goal, low, high) - goal) < 1e-7).all():  # float32 rounds a corner out
        raise ConfigError(f"the goal {goal} is outside the goal box, {low} to {high}")
    return np.clip(goal, low, high)
