"""Find the ROS packages and the files that a description names, with or without ROS."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from armgym.errors import ConfigError

_IN_PACKAGE = re.compile(r"(?:package|model)://+([^/]+)/*(.*)")
_INSTALLED = re.compile(r".*/share/([^/]+)/+(.*)")  # as `$(find)` left it, perhaps elsewhere


class Packages:
    """The packages as seen from one description.

    Args:
        description: Its path.
        given: Folders by package name, which come before all others.
    """

    def __init__(self, description: Path, given: Mapping[str, Path]) -> None:
        self._folder, self._given = description.resolve().parent, given
        self._nearby = [self._folder, *self._folder.parents][:3]

    @cached_property
    def folders(self) -> dict[str, list[Path]]:
        """For each name, the folders that it can mean, the likeliest first."""
        folders: dict[str, list[Path]] = {}
        for name, folder in self._discover():
            folders.setdefault(name, []).append(folder)
        for name, folder in self._given.items():
            if not folder.is_dir():
                raise ConfigError(f"the folder {folder} of the package {name!r} does not exist")
            folders[name] = [folder.resolve()]
        return folders

    def file(self, address: str, others: Iterable[str] = ()) -> Path:
        """The file at a `package://` or `file://` address, or at a path from the description.

        Args:
            address: It may have backslashes, or differ from the file in case, as Windows allows.
            others: The addresses of the description's other meshes. If none is in another package,
                an unknown package is taken to be the description's own, under an earlier name.
        """
        package, rest = _split(address)
        if (path := self._local(address)) and (found := existing(path)):
            return found
        if package is None:
            raise ConfigError(f"the file {path} does not exist")
        candidates = [folder / rest for folder in self.folders.get(package, [])]
        if package not in self._given:
            candidates += [folder / package / rest for folder in self._nearby]
        if package not in self.folders and all(_split(x)[0] in (package, None) for x in others):
            candidates += [folder / rest for folder in self._nearby]
        if found := next(filter(None, map(existing, candidates)), None):
            return found
        if rest and package not in self.folders:
            raise not_found(package)
        raise ConfigError(f"the file {candidates[0]} does not exist")

    def _local(self, address: str) -> Path | None:
        path = address.strip().replace("\\", "/").removeprefix("file://")
        return None if _IN_PACKAGE.match(path) else self._folder / re.sub("^/+", "/", path)

    def _discover(self) -> Iterator[tuple[str, Path]]:
        above = [self._folder, *self._folder.parents]
        if own := next((folder for folder in above if _package_name(folder)), None):
            for folder in (own, *_subfolders(own.parent)):
                if name := _package_name(folder):
                    yield name, folder
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        installed = [each for prefix in prefixes for each in _subfolders(Path(prefix, "share"))]
        beside = [each for folder in self._nearby for each in _subfolders(folder)]
        yield from ((folder.name, folder) for folder in (*above, *installed, *beside))


def not_found(package: str) -> ConfigError:
    """The error for a package that is needed and is nowhere."""
    return ConfigError(
        f"cannot find the package {package!r}: source the workspace that has it, or give its "
        f"folder (`packages` in a robot's file, or `armgym new robot --package {package}=FOLDER`)"
    )


def existing(path: Path) -> Path | None:
    """The file at `path`, or the only one that differs from it in case or in `%20` escapes."""
    with contextlib.suppress(OSError):
        if path.is_file():
            return path
        found = Path()
        for name in path.parts:
            if not (found / name).exists():
                alike = [x for x in found.iterdir() if x.name.lower() == unquote(name).lower()]
                name = alike[0].name if len(alike) == 1 else name
            found /= name
        if found.is_file():
            return found
    return None


def _split(address: str) -> tuple[str | None, str]:
    """The package that an address is in, if any, and the path within it."""
    address = address.strip().replace("\\", "/")
    match = _IN_PACKAGE.fullmatch(address) or _INSTALLED.fullmatch(address)
    return (match[1], match[2]) if match else (None, address)


def _subfolders(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return sorted(Path(entry) for entry in entries if os.path.isdir(entry))  # noqa: PTH112
    return []


def _package_name(folder: Path) -> str | None:
    """A checkout's folder is often named after its repository, so this reads the manifest."""
    with contextlib.suppress(OSError):
        manifest = (folder / "package.xml").read_text(errors="replace")
        if match := re.search(r"<name>\s*([\w-]+)\s*</name>", manifest):
            return match[1]
    return None
