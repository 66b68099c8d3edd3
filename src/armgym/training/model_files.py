"""A run's own copy of its robot and its cameras."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from armgym.errors import ConfigError
from armgym.model.camera import Camera
from armgym.model.robot import Robot
from armgym.model.standalone import standalone_files
from armgym.settings.options import Options

PREFIX = "model-"


@dataclass(frozen=True)
class ModelFiles:
    """The contents of a folder that refers to nothing outside itself.

    Attributes:
        files: By their paths in that folder.
    """

    files: Mapping[str, bytes]

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Copy the `robot` and each `camera` that an env's arguments name.

        The cameras go into `camera/`, `camera_2/` and so on, so their order is in the digest.
        """
        files = _robot(Robot(arguments["robot"]))
        cameras = Options.checked({"camera": arguments["camera"]}, "arguments").cameras
        for place, (name, source) in enumerate(cameras.items(), 1):
            folder = "camera" if place == 1 else f"camera_{place}"
            files[f"{folder}/{name}.yaml"] = _camera(Camera.load(source))
        return cls(files)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Every file in `folder`, or none if there is no such folder."""
        paths = (path for path in folder.rglob("*") if path.is_file())
        return cls({str(path.relative_to(folder)): _read(path) for path in paths})

    @cached_property
    def name(self) -> str:
        """The folder's name. It has a digest of the files, so it shows whether they were edited."""
        digests = sorted((path, hashlib.sha256(data).digest()) for path, data in self.files.items())
        return PREFIX + hashlib.sha256(repr(digests).encode()).hexdigest()[:12]

    @property
    def arguments(self) -> dict[str, Any]:
        """`robot` and `camera` for an env, as paths from the run folder."""
        paths = sorted(f"{self.name}/{path}" for path in self.files if path.startswith("camera"))
        return {"robot": f"{self.name}/robot.yaml", "camera": paths if len(paths) > 1 else paths[0]}

    def write(self, folder: Path) -> None:
        """Write the files into `folder`, and onto the disk."""
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())


def inside(folder: Path, stored: str | list[str]) -> str | list[str]:
    """One of `ModelFiles.arguments`, as absolute paths in the run `folder`."""
    if isinstance(stored, list):
        return [str(folder.absolute() / str(path)) for path in stored]
    return str(folder.absolute() / stored)


def _robot(robot: Robot) -> dict[str, bytes]:
    """Its file, its description as plain URDF, and its meshes and textures."""
    files = {str(path): data for path, data in standalone_files(robot.to_store()).items()}
    profile = robot.profile.model_dump(mode="json", exclude={"xacro_arguments", "packages"})
    return files | {"robot.yaml": _yaml(profile | {"description": "robot.urdf"})}


def _camera(camera: Camera) -> bytes:
    """Its file, which names a mount only if that is not the base."""
    unused = {key for key in ("link", "end_effector") if not getattr(camera, key)}
    return _yaml(camera.model_dump(mode="json", exclude={"native_size", *unused}))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


def _yaml(values: Mapping[str, Any]) -> bytes:
    """JSON is YAML in which no name can be taken for a number."""
    return f"{json.dumps(values, indent=1, ensure_ascii=False)}\n".encode()
