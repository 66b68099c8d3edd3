"""The run folder: a stored format, which `docs/training.md` describes.

Every later version has to open what this one writes: `test/training/format_1` keeps that true.
"""

import fcntl
import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import Field

import armgym
from armgym.errors import ArmGymError, ConfigError
from armgym.settings.checking import Number, Settings
from armgym.training.policy_spec import PolicySpec
from armgym.training.recipe import Recipe

FORMAT = 1

MANIFEST, POLICY, CHECKPOINT = "run.json", "policy.npz", "checkpoint.pt"
EPISODES, CURVE, LOGS = "episodes.csv", "curve.png", "tensorboard"

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Manifest(Settings):
    """The contents of `run.json`.

    Attributes:
        backend: The one that it was trained on.
        arguments: Of `gymnasium.make`, with the contents of `config`. Never consent.
        real_id, real_share: For joint training, the arm's id and its share of the episodes.
        gains: The normalisation: what each value of the state is multiplied by.
    """

    format: int = FORMAT
    id: str
    backend: str
    arguments: dict[str, Any]
    seed: Seed
    real_id: str | None
    real_share: Annotated[Number, Field(gt=0, le=1)]
    recipe: Recipe
    fit: PolicySpec
    gains: list[float]
    versions: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """The manifest of the run in `folder`."""
        path = folder / MANIFEST
        try:
            values = json.loads(path.read_bytes())
            found = values["format"]
        except OSError as error:
            raise ConfigError(f"{folder} is not a run: {path}: {error.strerror}") from None
        except (ValueError, TypeError, KeyError):
            raise ConfigError(f"{path} is damaged, or was not written by armgym") from None
        if found != FORMAT:
            raise ConfigError(
                f"{folder} has format {found!r}, and armgym {armgym.__version__} reads format "
                f"{FORMAT}: upgrade armgym"
            )
        return cls.checked(values, str(path))

    def write(self, folder: Path) -> None:
        """Store it in `folder`."""
        with replacing(folder / MANIFEST) as file:
            file.write(f"{self.model_dump_json(indent=1)}\n".encode())


def versions() -> dict[str, str]:
    """Of what decides a run's result."""
    packages = "gymnasium", "mujoco", "numpy", "stable-baselines3", "torch"
    ours = {"armgym": armgym.__version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in packages}


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise ArmGymError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make `folder` if need be, and keep other trainers out of it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise ConfigError(f"cannot use {folder} as a run folder: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConfigError(f"another process is training in {folder}") from None
        yield
    finally:
        os.close(descriptor)


def refuse_to_replace(folder: Path, overwrite: bool) -> None:
    """Raise unless a new run may go in `folder`: it is empty, or a run that may be overwritten."""
    if (folder / MANIFEST).exists():
        if not overwrite:
            raise ConfigError(
                f"{folder} already holds a run: go on with --resume, replace it with --overwrite, "
                "or choose another folder"
            )
    elif any(folder.iterdir()):
        raise ConfigError(f"{folder} is not empty and holds no run: choose another folder")


def clear(folder: Path) -> None:
    """Remove what a run wrote, but for its manifest. Any other file stays."""
    ours = [folder / name for name in (POLICY, CHECKPOINT, EPISODES, CURVE)]
    for path in (*ours, *folder.glob(f"{LOGS}/events.out.tfevents.*")):
        path.unlink(missing_ok=True)
