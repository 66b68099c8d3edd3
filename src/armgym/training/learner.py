"""Build a Stable-Baselines3 learner from a recipe, and store and restore all that it knows."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from gymnasium import Wrapper
from gymnasium.spaces import Dict
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.noise import NormalActionNoise

from armgym.errors import ConfigError
from armgym.training import networks
from armgym.training.recipe import ALGORITHMS, Recipe
from armgym.training.replay import Hindsight
from armgym.training.run import Manifest
from armgym.training.run_folder import CHECKPOINT
from armgym.wrappers import NormalizeAction, ScaleObservation

LEAST_RATE = 0.05
"""The learning rate holds for half of a run, then falls to this share of itself."""


class _Rewarded(Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Any, recipe: Recipe) -> None:
        super().__init__(env)
        self._recipe = recipe

    def step(self, action: Any) -> Any:
        observation, reward, *rest = self.env.step(action)
        return observation, self._recipe.reward(reward, action), *rest


def build(run: Manifest, env: Any, seed: int) -> Any:
    """An untrained learner on `env`, normalised as `run` says. This starts nothing."""
    recipe, options = run.recipe, env.unwrapped.arm.setup.options
    kind, keywords = networks.policy_class(run)
    arguments = dict(recipe.arguments)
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
            _Rewarded(env, recipe),
            learning_rate=lambda left: recipe.learning_rate * np.clip(2 * left, LEAST_RATE, 1),
            policy_kwargs=keywords,
            seed=seed,
            **{"device": "auto" if options.observes_images else "cpu", **arguments},
        )
    except (TypeError, ValueError, AssertionError) as error:
        raise ConfigError(f"{recipe.algorithm} refused its `arguments`: {error}") from None


def write_checkpoint(model: Any, episodes: list[Any], file: IO[bytes]) -> None:
    """Store the networks, their optimisers, the replay buffer and the episodes so far."""
    state = {
        "steps": model.num_timesteps,
        "episodes": [tuple(episode) for episode in episodes],
        "parameters": model.get_parameters(),
        "log_ent_coef": getattr(model, "log_ent_coef", None),
    }
    if buffer := getattr(model, "replay_buffer", None):
        state["position"] = buffer.pos
        state["replay"] = {
            name: torch.from_numpy(array[: buffer.size()]) for name, array in _arrays(buffer)
        }
    torch.save(state, file)


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """What `write_checkpoint` stored. Only tensors and plain values are read, never code."""
    try:
        return dict(torch.load(folder / CHECKPOINT, "cpu", weights_only=True))
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
        raise ConfigError(f"cannot resume from {folder / CHECKPOINT}: {error}") from None


def restore(model: Any, state: dict[str, Any]) -> None:
    """Make a new learner go on from a checkpoint. Its replay buffer may be a larger one."""
    model.set_parameters(state["parameters"])
    model.num_timesteps = state["steps"]
    if state["log_ent_coef"] is not None:
        model.log_ent_coef.data.copy_(state["log_ent_coef"])
    if buffer := getattr(model, "replay_buffer", None):
        size = len(state["replay"]["rewards"])
        for name, array in _arrays(buffer):
            array[:size] = state["replay"][name].numpy()
        buffer.pos, buffer.full = state["position"], size == buffer.buffer_size
        if size:
            _end_last_episode(buffer)


def _end_last_episode(buffer: Any) -> None:
    """The env will be reset, so no later goal or reward belongs to the last episode."""
    last = buffer.pos - 1
    cut_short = not buffer.dones[last, 0]
    if cut_short:
        buffer.dones[last] = buffer.timeouts[last] = True
    if isinstance(buffer, Hindsight):
        buffer._current_ep_start[:] = buffer.ep_start[last] if cut_short else buffer.pos
        if cut_short:
            buffer._compute_episode_length(0)


def _arrays(buffer: Any) -> Iterator[tuple[str, Any]]:
    """Each array of a replay buffer that has a row for each step."""
    for name in ("observations", "next_observations"):
        held = getattr(buffer, name)
        parts = held if isinstance(buffer.observation_space, Dict) else {"": held}
        yield from ((f"{name}/{key}", array) for key, array in parts.items())
    hindsight = ("penalties", "ep_start", "ep_length") if isinstance(buffer, Hindsight) else ()
    for name in ("actions", "rewards", "dones", "timeouts", *hindsight):
        yield name, getattr(buffer, name)
