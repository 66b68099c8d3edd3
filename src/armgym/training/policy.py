"""A trained policy, apart from any env."""

import os
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from gymnasium.spaces import Box, Dict
from stable_baselines3.common.vec_env import VecTransposeImage

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.forks import TemporaryFolder
from armgym.training import networks
from armgym.training.model_files import ModelFiles
from armgym.training.run import Manifest
from armgym.training.run_folder import POLICY
from armgym.wrappers import scaled, to_box


class Policy:
    """Call it with an env's own observation, or a batch of them, for the env's own action.

    Args:
        folder: A run. Loading starts nothing, imports no id's module and unpickles nothing.

    Attributes:
        run: What the run's `run.json` says.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        folder = Path(folder).expanduser()
        self.run = Manifest.read(folder)
        self._folder = folder.absolute()
        self._model_name = Path((self.run.resolved or {}).get("robot", "")).parent.name
        self._model = ModelFiles.read(folder / self._model_name) if self._model_name else None
        self._gains = np.array(self.run.gains, np.float32)
        self._box, space = self.run.policy_spec.action_space, self.run.policy_spec.observation_space
        kind, keywords = networks.policy_class(self.run)
        with torch.random.fork_rng(devices=[]):  # a training in this process keeps its draws
            self._network = kind(
                _channels_first(space), Box(-1, 1, self._box.shape), lambda _: 0.0, **keywords
            )
        path = folder / POLICY
        try:
            with np.load(path, allow_pickle=False) as file:
                weights = {name: torch.from_numpy(file[name]) for name in _acting(self._network)}
            self._network.load_state_dict(weights, strict=False)
        except Exception as error:  # a damaged archive can fail in zipfile, zlib, NumPy or torch
            raise ConfigError(f"cannot load {path}: {error}") from None

    def __call__(self, observation: Any) -> Array:
        """The action that it thinks best, with no exploration."""
        action, _ = self._network.predict(scaled(observation, self._gains), deterministic=True)
        return to_box(action, self._box)

    def make_env(self, id: str | None = None, **given: Any) -> Any:
        """The env that it was trained in, or another that it fits. This starts nothing.

        Args:
            id: Another id, such as the real arm's.
            **given: Laid over the run's arguments. Consent is never among those.
        """
        folder, copy = self._folder, None
        if self._model and self._model.files and not (folder / self._model_name).exists():
            copy = TemporaryFolder()  # the run was moved or deleted
            folder = Path(copy.name)
            self._model.write(folder / self._model_name)
        env = self.run.make_env(id or self.run.id, self.run.resolved_in(folder, given), given)
        if copy:
            weakref.finalize(env.unwrapped, copy.cleanup)
        return env

    def check(self, env: Any) -> None:
        """Raise a `ConfigError` with the differences, if `env` has other spaces or timing."""
        self.run.policy_spec.check(env)


def write_policy(network: Any, file: IO[bytes]) -> None:
    """Store the weights that choose actions, as plain arrays."""
    weights = {name: tensor.cpu().numpy() for name, tensor in _acting(network).items()}
    np.savez(file, **weights)


def _acting(network: Any) -> dict[str, Any]:
    others = "critic", "actor_target"
    return {key: value for key, value in network.state_dict().items() if not key.startswith(others)}


def _channels_first(space: Any) -> Any:
    """`space` as Stable-Baselines3 shows it to a network."""
    if isinstance(space, Dict):
        return Dict({key: _channels_first(box) for key, box in space.items()})
    return VecTransposeImage.transpose_space(space) if len(space.shape) == 3 else space
