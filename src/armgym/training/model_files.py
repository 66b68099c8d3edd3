"""A run's own copy of its robot and its camera."""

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
        """Copy the `robot` and the `camera` that an env's arguments name."""
        robot, camera = arguments["robot"], arguments["camera"]
        values = Camera.load(camera).model_dump(mode="json", exclude={"native_size"})
        return cls({**_robot(Robot(robot)), f"camera/{Path(camera).stem}.yaml": _yaml(values)})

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
    def arguments(self) -> dict[str, str]:
        """`robot` and `camera` for an env, as paths from the run folder."""
        camera = next(path for path in self.files if path.startswith("camera/"))
        return {"robot": f"{self.name}/robot.yaml", "camera": f"{self.name}/{camera}"}

    def write(self, folder: Path) -> None:
        """Write the files into `folder`, and onto the disk."""
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())


def _robot(robot: Robot) -> dict[str, bytes]:
    """Its file, its description as plain URDF, and its meshes and textures."""
    files = {str(path): data for path, data in standalone_files(robot.to_store()).items()}
    profile = robot.profile.model_dump(mode="json", exclude={"xacro_arguments", "packages"})
    return files | {"robot.yaml": _yaml(profile | {"description": "robot.urdf"})}


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


def _yaml(values: Mapping[str, Any]) -> bytes:
    """JSON is YAML in which no name can be taken for a number."""
    return f"{json.dumps(values, indent=1, ensure_ascii=False)}\n".encode()
