"""Build a Stable-Baselines3 learner from a recipe."""

from typing import Any

import numpy as np
from gymnasium import Wrapper
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.noise import NormalActionNoise

from armgym import interrupts
from armgym.errors import ConfigError
from armgym.training import networks
from armgym.training.recipe import ALGORITHMS, Recipe
from armgym.training.replay import Hindsight
from armgym.training.run import Manifest
from armgym.wrappers import NormalizeAction, ScaleObservation

LEAST_RATE = 0.05
"""The learning rate holds for half of a run, then falls to this share of itself."""


class _LearnerEnv(Wrapper[Any, Any, Any, Any]):
    """Gives the recipe's reward, and moves no arm once Ctrl-C has been pressed."""

    def __init__(self, env: Any, recipe: Recipe) -> None:
        super().__init__(env)
        self._recipe = recipe

    def reset(self, **arguments: Any) -> Any:
        interrupts.check()
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        interrupts.check()
        observation, reward, *rest = self.env.step(action)
        return observation, self._recipe.reward(reward, action), *rest


def build(run: Manifest, env: Any, seed: int) -> Any:
    """An untrained learner on `env`, normalised as `run` says. This starts nothing."""
    recipe, options = run.recipe, env.unwrapped.arm.setup.options
    kind, keywords = networks.policy_class(run)
    arguments = dict(recipe.arguments)
    if arguments.get("optimize_memory_usage"):
        raise ConfigError("arguments: a run with optimize_memory_usage could not be saved")
    if recipe.algorithm != "ppo":
        arguments["buffer_size"] = min(arguments["buffer_size"], recipe.steps + 1)
        if recipe.action_noise:
            zero = np.zeros(env.action_space.shape)
            arguments["action_noise"] = NormalActionNoise(zero, zero + recipe.action_noise)
        if options.goal_conditioned:
            arguments["replay_buffer_class"] = Hindsight
            given = arguments.get("replay_buffer_kwargs", {})
            arguments["replay_buffer_kwargs"] = {**given, "recipe": recipe}
            # HER draws from whole episodes, so there has to be one.
            longest = env.spec.max_episode_steps
            arguments["learning_starts"] = max(arguments["learning_starts"], longest)

    env = Monitor(ScaleObservation(NormalizeAction(env), run.gains))
    try:
        return ALGORITHMS[recipe.algorithm](
            kind,
            _LearnerEnv(env, recipe),
            learning_rate=lambda left: recipe.learning_rate * np.clip(2 * left, LEAST_RATE, 1),
            policy_kwargs=keywords,
            seed=seed,
            **{"device": "auto" if options.observes_images else "cpu", **arguments},
        )
    except (TypeError, ValueError, AssertionError, KeyError, RuntimeError) as error:
        raise ConfigError(f"{recipe.algorithm} refused its `arguments`: {error}") from None
