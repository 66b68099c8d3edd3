"""Store and restore all that a learner knows: networks, optimisers and replay buffer."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from gymnasium.spaces import Dict

from armgym.errors import ConfigError
from armgym.training.progress import Episode
from armgym.training.replay import Hindsight
from armgym.training.run_folder import CHECKPOINT

_OBSERVATIONS = "observations", "next_observations"


def write_checkpoint(model: Any, episodes: list[Episode], file: IO[bytes]) -> None:
    """Write the learner's state and the episodes so far."""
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
    with _refusing_damage(folder), (folder / CHECKPOINT).open("rb") as file:
        if zipfile.ZipFile(file).testzip():  # torch writes checksums, but never compares them
            raise ValueError("a checksum is wrong")
        file.seek(0)
        state = dict(torch.load(file, "cpu", weights_only=True))
        episodes = [Episode(*row) for row in state["episodes"]]
        return state | {"steps": int(state["steps"]), "episodes": episodes}


def restore(model: Any, state: dict[str, Any], folder: Path) -> None:
    """Make a new learner go on from the checkpoint of `folder`. Its replay buffer may be larger."""
    with _refusing_damage(folder):
        model.set_parameters(state["parameters"])
        model.num_timesteps = state["steps"]
        if state["log_ent_coef"] is not None:
            model.log_ent_coef.data.copy_(state["log_ent_coef"])
        if buffer := getattr(model, "replay_buffer", None):
            _refill(buffer, state["replay"], state["position"])


@contextmanager
def _refusing_damage(folder: Path) -> Iterator[None]:
    path = folder / CHECKPOINT
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise ConfigError(f"cannot resume from {path}: {error.strerror}") from None
    except Exception as error:  # damage can show as any error of zipfile, pickle, NumPy or torch
        reason = str(error).partition("\n")[0]
        raise ConfigError(
            f"cannot resume from {path}: it is damaged, or of another run ({reason:.80}). Nothing "
            "was changed, and `armgym eval` does not need this file"
        ) from None


def _refill(buffer: Any, replay: dict[str, Any], position: int) -> None:
    """Add the stored steps, oldest first, so that the buffer finds its episodes by itself."""
    stored = {name: tensor.numpy() for name, tensor in replay.items()}
    order = np.roll(np.arange(len(stored["rewards"])), -position)
    keys = list(buffer.observation_space) if isinstance(buffer.observation_space, Dict) else None
    # The env will be reset, so an episode that was under way ends here, as if by its time limit.
    if len(order) and not stored["dones"][order[-1], 0]:
        stored["dones"][order[-1]] = stored["timeouts"][order[-1]] = 1

    def observation(name: str, step: int) -> Any:
        if keys is None:
            return stored[f"{name}/"][step]
        return {key: stored[f"{name}/{key}"][step] for key in keys}

    for step in order.tolist():
        info = {"TimeLimit.truncated": stored["timeouts"][step, 0]}
        if "penalties" in stored:
            info["penalty"] = stored["penalties"][step, 0]
        buffer.add(
            *(observation(name, step) for name in _OBSERVATIONS),
            *(stored[name][step] for name in ("actions", "rewards", "dones")),
            [info],
        )


def _arrays(buffer: Any) -> Iterator[tuple[str, Any]]:
    """Each array of a replay buffer that `_refill` needs."""
    for name in _OBSERVATIONS:
        held = getattr(buffer, name)
        parts = held if isinstance(buffer.observation_space, Dict) else {"": held}
        yield from ((f"{name}/{key}", array) for key, array in parts.items())
    hindsight = ("penalties",) if isinstance(buffer, Hindsight) else ()
    for name in ("actions", "rewards", "dones", "timeouts", *hindsight):
        yield name, getattr(buffer, name)
