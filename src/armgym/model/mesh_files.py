"""Read the triangles and colours in STL, OBJ and COLLADA files."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.model.packages import existing

FORMATS = (".dae", ".obj", ".stl")
MAX_FILE_BYTES = 64 << 20

LEAST_AREA = 1e-12
"""Square metres. A smaller part counts as empty; MuJoCo would refuse it."""

_STL_HEADER, _STL_TRIANGLE = 84, 50  # bytes of a binary file

# What a file without triangles may hold. Any other such file is damaged, or is not a mesh.
_EMPTY = {
    ".stl": re.compile(rb"|solid(?!.*vertex).*\s+endsolid.*", re.IGNORECASE),
    ".obj": re.compile(rb"(?:\s*+(?:#|(?:[gos]|mtllib|usemtl)\b).*+)*+"),
}

# How each kind of file names the materials or images beside it, and the suffixes that those have.
_IMAGES = (".bmp", ".jpeg", ".jpg", ".png", ".tga", ".tif", ".tiff")
_REFERENCES = {
    ".obj": (re.compile(rb"^[ \t]*mtllib[ \t]+(.+)", re.MULTILINE), (".mtl",)),
    ".mtl": (re.compile(rb"^[ \t]*(?:map_\w+|bump)[ \t]+(.+)", re.MULTILINE), _IMAGES),
    ".dae": (re.compile(rb"<init_from>(?:<ref>)?(?:file://)?([^<]+)"), _IMAGES),
}


class Part(NamedTuple):
    """Triangles of one colour: their corners, shape (m, 3, 3), and the file's colour, if any."""

    triangles: Array
    colour: tuple[float, ...] | None


def check(path: Path) -> None:
    """Refuse, without reading it, a file that cannot be a mesh."""
    if path.suffix.lower() not in FORMATS:
        raise ConfigError(f"the mesh {path} should be one of {', '.join(FORMATS)}")
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise ConfigError(f"the mesh {path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")


def read(path: Path, scale: tuple[float, ...]) -> list[Part]:
    """The scaled triangles that have an area. An empty mesh has no parts."""
    try:
        parts = list(_parts(path))
    except Exception as error:  # the readers let the errors of NumPy and the XML parser through
        raise ConfigError(f"cannot read the mesh {path}: {error}") from error
    if not all(np.isfinite(part.triangles).all() for part in parts):
        raise ConfigError(f"the mesh {path} has corners that are not finite")
    winding = 1 if np.prod(scale) > 0 else -1
    parts = [Part(_with_area(each[:, ::winding] * scale), colour) for each, colour in parts]
    return [part for part in parts if len(part.triangles)]


def content(path: Path) -> bytes:
    """A file's bytes without what some readers trip on: padding, byte order marks, CR and UTF-16.

    Other encodings need no decoding, because all but names and comments is ASCII in them.
    """
    data, suffix = path.read_bytes(), path.suffix.lower()
    if suffix == ".stl" and (size := _binary_stl_size(data)):
        return data[:size]
    if suffix not in (*FORMATS, ".mtl"):
        return data
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return re.sub(rb"^\s*<\?xml.*?\?>", b"", data.removeprefix(codecs.BOM_UTF8))


def companions(path: Path) -> dict[str, Path]:
    """The material files or images that a file names and that exist, by the name that it uses."""
    found = {}
    if reference := _REFERENCES.get(path.suffix.lower()):
        pattern, suffixes = reference
        for line in pattern.findall(content(path)):
            text = os.fsdecode(line).strip()
            for name in (text, *text.split()):  # one name with spaces, or options and names
                file = existing(path.parent / name.replace("\\", "/"))
                if file and file.suffix.lower() in suffixes:
                    found[name] = file
    return found


def _parts(path: Path) -> Iterator[Part]:
    data, suffix = content(path), path.suffix.lower()
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("it is a Git LFS pointer; run `git lfs pull` in its repository")
    if suffix == ".dae":
        parts = list(_collada_parts(_ascii(data))) if data.strip() else []
        if not parts and re.search(rb"<p>\s*\d", data):
            raise ValueError("its scene holds none of its triangles")
        yield from parts
        return
    binary = suffix == ".stl" and _binary_stl_size(data)
    if binary == _STL_HEADER or (not binary and _EMPTY[suffix].fullmatch(data.strip())):
        return
    if suffix == ".stl" and path.stat().st_size == _STL_HEADER - 4:
        return  # SolidWorks writes only the title for a part with no solid
    meshes = _load(path, data if binary else _ascii(data))
    if not meshes:
        raise ValueError(f"it is cut short, or is not an {suffix[1:].upper()} file")
    for mesh in meshes:
        material: Any = getattr(mesh.get("visual"), "material", None)
        coloured = material is not None and "kd" in material.kwargs
        colour = (*(material.diffuse[:3] / 255).tolist(), 1.0) if coloured else None
        yield Part(_triangles(mesh["vertices"], mesh["faces"]), colour)


def _load(path: Path, data: bytes) -> list[dict[str, Any]]:
    from trimesh.exchange import obj, stl  # slow to import, and primitives never need it

    if path.suffix.lower() == ".stl":
        loaded = stl.load_stl(io.BytesIO(data))
    else:
        materials = b"\n".join(_ascii(content(file)) for file in companions(path).values())
        # trimesh reads only the first `mtllib`, so that one is given all of the materials.
        loaded = obj.load_obj(io.BytesIO(b"mtllib all\n" + data), {"all": materials})
    meshes = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    return [mesh for mesh in meshes if "faces" in mesh]


def _triangles(vertices: Any, faces: Any) -> Array:
    from trimesh.geometry import triangulate_quads

    return np.asarray(vertices, float)[triangulate_quads(faces)]


def _ascii(text: bytes) -> bytes:
    """Spell other characters in hex. In Shift JIS and GBK they can end in a backslash's byte."""
    return re.sub(rb"[\x80-\xff]+\\?", lambda match: match[0].hex().encode(), text)


def _binary_stl_size(data: bytes) -> int:
    """The size that the header gives, or 0 if the data cannot be a binary STL."""
    size = _STL_HEADER + _STL_TRIANGLE * int.from_bytes(data[80:_STL_HEADER], "little")
    return size if size == len(data) or _STL_HEADER < size < len(data) else 0


def _collada_parts(data: bytes) -> Iterator[Part]:
    """As ROS reads it: the file's unit counts, and its up axis does not."""
    import collada

    harmless = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]
    document = collada.Collada(io.BytesIO(data), ignore=harmless)
    for geometry in document.scene.objects("geometry"):
        for faces in geometry.primitives():
            if isinstance(faces, collada.lineset.BoundLineSet) or not len(faces):
                continue
            diffuse = faces.material and faces.material.effect.diffuse
            faces = faces.triangleset() if hasattr(faces, "triangleset") else faces
            corners = faces.vertex[faces.vertex_index].astype(float)
            colour = (*diffuse[:3], 1.0) if isinstance(diffuse, tuple) else None
            yield Part(corners * (document.assetInfo.unitmeter or 1), colour)


def _with_area(triangles: Array) -> Array:
    sides = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2
    return triangles[(areas > 0) & (areas.sum() > LEAST_AREA)]
