"""Write a run folder so that a kill at any moment leaves one that training can go on with."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from armgym.errors import ArmGymError, ConfigError
from armgym.training.model_files import PREFIX, ModelFiles
from armgym.training.run import MANIFEST, Manifest

POLICY, CHECKPOINT = "policy.npz", "checkpoint.pt"
EPISODES, CURVE, LOGS = "episodes.csv", "curve.png", "tensorboard"
LOG_SUFFIX = ".armgym"
"""Ends the names of our TensorBoard files, which tells them from a user's."""

Writer = Callable[[IO[bytes]], object]

_MODEL = "model"
_ORDER = MANIFEST, CHECKPOINT, POLICY, EPISODES, CURVE
"""In which files take their places. Those after the checkpoint can be made again from it."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other trainers out of `folder`. If that has to be made, it stays only if it is used."""
    missing: list[Path] = []
    try:
        with writing(folder):
            missing = [each for each in (folder, *folder.parents) if not each.exists()]
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                missing = []
                raise ConfigError(f"another process is training in {folder}") from None
            with writing(folder):
                tempfile.TemporaryFile(dir=folder).close()
            yield
        finally:
            os.close(descriptor)
    finally:
        for each in missing:
            with suppress(OSError):
                each.rmdir()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into an error of one line that names `path`."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        # torch answers a failed write with a RuntimeError of its own.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError):
            raise
        raise ArmGymError(f"cannot write {path}: {cause.strerror}") from None


def check_new_run(folder: Path, model: ModelFiles, overwrite: bool) -> None:
    """Raise unless a new run may go in `folder`: it is empty, or a run that may be overwritten."""
    if (folder / MANIFEST).exists():
        try:
            Manifest.read(folder)
        except ConfigError as error:
            raise ConfigError(f"{error}; choose another folder") from None
        if not overwrite:
            raise ConfigError(
                f"{folder} already holds a run: go on with --resume, replace it with --overwrite, "
                "or choose another folder"
            )
    elif set(folder.iterdir()) - {*_partials(folder), *_models(folder)}:
        raise ConfigError(f"{folder} is not empty and holds no run: choose another folder")
    if (copy := folder / model.name).exists() and copy not in _models(folder):
        raise ConfigError(f"{copy} has been edited: move it away, or choose another folder")


def has_unfinished_save(folder: Path) -> bool:
    """Whether a save was killed, so that some files may be older than the checkpoint."""
    return any(path.exists() for path in _partials(folder))


def save(
    folder: Path, writers: Mapping[str, Writer], model: ModelFiles | None, overwrite: bool
) -> None:
    """Write all the files under temporary names, and only then put them in their places.

    Args:
        folder: The run folder.
        writers: What writes each file, by the file's name.
        model: The robot and the camera, unless the folder is known to have them.
        overwrite: Remove the files of the run that was there before.
    """
    try:
        _remove_partials(folder)
        for name in _ORDER:
            with writing(folder / name), _partial(folder, name).open("xb") as file:
                writers[name](file)
                file.flush()
                os.fsync(file.fileno())
        with writing(folder):
            if model and not (folder / model.name).exists():
                model.write(_partial(folder, _MODEL))
                _partial(folder, _MODEL).rename(folder / model.name)
            if overwrite:  # first, so that a manifest is never beside the weights of another run
                weights = folder / POLICY, folder / CHECKPOINT
                for path in (*folder.glob(f"{LOGS}/*{LOG_SUFFIX}"), *weights):
                    path.unlink(missing_ok=True)
            for name in _ORDER:
                _partial(folder, name).replace(folder / name)
            if model and overwrite:
                for unused in set(_models(folder)) - {folder / model.name}:
                    shutil.rmtree(unused.rename(_partial(folder, _MODEL)))
    finally:
        _remove_partials(folder)


def _models(folder: Path) -> list[Path]:
    """The copies of robots and cameras that are just as armgym wrote them."""
    named = folder.glob(PREFIX + "[0-9a-f]" * 12)
    return [path for path in named if ModelFiles.read(path).name == path.name]


def _partial(folder: Path, name: str) -> Path:
    return folder / f".{name}.partial"


def _partials(folder: Path) -> list[Path]:
    return [_partial(folder, name) for name in (*_ORDER, _MODEL)]


def _remove_partials(folder: Path) -> None:
    for path in _partials(folder):
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
