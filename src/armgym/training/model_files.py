"""A run's own copy of its robot and its camera."""

import hashlib
import json
import os
import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from armgym.errors import ConfigError
from armgym.model.camera import Camera
from armgym.model.description import file_of
from armgym.model.robot import Robot

PREFIX = "model-"

_PICTURES = (".bmp", ".jpeg", ".jpg", ".png", ".tga", ".tif", ".tiff")
_REFERENCES = {
    ".obj": (rb"(?m)^\s*mtllib\s+(.+)", (".mtl",)),
    ".mtl": (rb"(?m)^\s*(?:map_\w+|bump)\s+(.+)", _PICTURES),
    ".dae": (rb"<init_from>([^<]+)<", _PICTURES),
}
"""By a file's suffix: how it names other files, and the suffixes that those may have."""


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
    """Its file, its description as plain URDF, and each mesh and texture in a numbered folder."""
    urdf = robot.to_store()
    files: dict[str, bytes] = {}
    copies: dict[Path, str] = {}
    for element in urdf.iterfind(".//*[@filename]"):
        source = Path(os.path.normpath(file_of(element.attrib["filename"])))
        if source not in copies:
            group = [source, *_referred_to_by(source)] if source.is_file() else [source]
            root = os.path.commonpath([path.parent for path in group])
            names = {path: f"meshes/{len(copies)}/{path.relative_to(root)}" for path in group}
            files |= {name: _read(path) for path, name in names.items() if path.is_file()}
            copies[source] = names[source]
        element.set("filename", copies[source])
    text = ET.tostring(urdf, encoding="unicode")
    files["robot.urdf"] = re.sub(r"\$+[{(]", r"$\g<0>", text).encode()  # xacro's escape
    profile = robot.profile.model_dump(mode="json", exclude={"xacro_arguments", "packages"})
    return files | {"robot.yaml": _yaml(profile | {"description": "robot.urdf"})}


def _referred_to_by(path: Path) -> Iterator[Path]:
    """The materials and textures of a mesh, which simulators read from beside it."""
    if path.suffix.lower() not in _REFERENCES:
        return
    pattern, suffixes = _REFERENCES[path.suffix.lower()]
    for match in re.findall(pattern, _read(path)):
        text = os.fsdecode(match).strip().replace("\\", "/")
        for name in dict.fromkeys([text, unquote(text), *text.split()]):
            other = Path(os.path.normpath(path.parent / name))
            if other.suffix.lower() in suffixes and not name.startswith("/") and other.is_file():
                yield other
                yield from _referred_to_by(other)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


def _yaml(values: Mapping[str, Any]) -> bytes:
    """JSON is YAML in which no name can be taken for a number."""
    return f"{json.dumps(values, indent=1, ensure_ascii=False)}\n".encode()
