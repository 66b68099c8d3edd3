"""Hindsight replay whose relabelled steps are just what the env would have returned."""

from typing import Any

import numpy as np
from stable_baselines3 import HerReplayBuffer

from armgym.training.recipe import Recipe


class Hindsight(HerReplayBuffer):
    """Stable-Baselines3's buffer, which also relabels `terminated` and keeps each step's penalty.

    Args:
        recipe: Its `reward` is what the steps that are added have been given.
    """

    def __init__(self, *args: Any, recipe: Recipe, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._recipe = recipe
        self.penalties = np.zeros_like(self.rewards)

    def add(self, *step: Any) -> None:
        """Store a step. Its `infos` come last."""
        self.penalties[self.pos] = [info.get("penalty", 0.0) for info in step[-1]]
        super().add(*step)

    def _get_virtual_samples(self, steps: Any, envs: Any, normaliser: Any = None) -> Any:
        # This name is private, so pyproject.toml bounds the version. The public way to a step's
        # penalty, `copy_info_dict`, deep-copies an `info` for every sample.
        batch = super()._get_virtual_samples(steps, envs, normaliser)
        after = batch.next_observations
        goals = after["achieved_goal"].cpu().numpy(), after["desired_goal"].cpu().numpy()
        info = {"penalty": self.penalties[steps, envs]}
        (rewards,) = self.env.env_method("compute_reward", *goals, info)
        (ends,) = self.env.env_method("compute_terminated", *goals, info)
        rewards = self._recipe.reward(rewards, self.actions[steps, envs])
        return batch._replace(
            rewards=self.to_torch(rewards.astype(np.float32)[:, None]),
            dones=self.to_torch(ends.astype(np.float32)[:, None]),
        )
