"""Turn a URDF or xacro file into plain URDF, and read its shapes."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from urdf_parser_py import urdf

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.model import mesh_files, xml_file
from armgym.model.meshes import Mesh
from armgym.model.packages import Packages
from armgym.model.shapes import Shape, pose

MAX_LINKS = 500
MAX_SHAPES = 2000
"""`<visual>` and `<collision>` elements together."""

JOINT_TYPES = ("fixed", "revolute", "continuous", "prismatic")


def expand(path: Path, arguments: Mapping[str, str], packages: Mapping[str, Path]) -> ET.Element:
    """The `<robot>` in a file, with only its links, joints and materials, which form one tree.

    Each backend adds its own simulator and control tags, so the vendor's are dropped. Meshes and
    textures get `file://` addresses.

    Args:
        path: A URDF or xacro file.
        arguments: The values of its `<xacro:arg>`s.
        packages: The folders of packages that cannot be found otherwise.
    """
    finder = Packages(path, packages)
    try:
        robot = xml_file.read(path.absolute(), arguments, finder)
        _check_tree(robot)
        _find_files(robot, finder)
    except ConfigError as error:
        raise ConfigError(f"cannot read the description {path}: {error}") from None
    except OSError as error:
        raise ConfigError(f"cannot read the description {path}: {error.strerror}") from None
    except RecursionError:
        raise ConfigError(f"the tags of the description {path} are nested too deeply") from None
    return robot


def parse(text: str) -> Any:
    """The `urdf_parser_py` model of a repaired description."""
    try:
        return urdf.URDF.from_xml_string(text)
    except Exception as error:  # the parser raises bare `Exception`s
        raise ConfigError(f"the description is not valid URDF: {error}") from error


def soft_limits(robot: ET.Element) -> dict[str, tuple[float, float]]:
    """The range in each joint's `<safety_controller>`. An end that is not given is infinite."""
    limits = {}
    for joint in robot.iterfind("joint[safety_controller]"):
        given = joint.findall("safety_controller")[0]
        ends = (
            float(given.get("soft_lower_limit", "-inf")),
            float(given.get("soft_upper_limit", "inf")),
        )
        if ends != (0, 0):  # which CAD exporters write for "none"
            limits[joint.attrib["name"]] = ends
    return limits


def words(numbers: Array) -> str:
    """Numbers as the text of an attribute."""
    return " ".join(map(repr, numbers.tolist()))


def file_of(address: str) -> Path:
    """The file behind a `filename` of an expanded description."""
    return Path(address.removeprefix("file://"))


def origin(element: Any) -> Array:
    """The pose in a URDF element's optional `<origin>`."""
    return pose(element.origin.xyz, element.origin.rpy) if element.origin else pose()


def shape(link: str, element: Any) -> Shape | Mesh:
    """A `<collision>` or `<visual>` in its link's frame."""
    geometry, where = element.geometry, origin(element)
    match geometry:
        case urdf.Box(size=size):
            return Shape(link, "box", where, np.array(size))
        case urdf.Cylinder(radius=radius, length=length):
            return Shape(link, "cylinder", where, np.array([2 * radius] * 2 + [length]))
        case urdf.Sphere(radius=radius):
            return Shape(link, "sphere", where, np.full(3, 2 * radius))
    return Mesh(link, file_of(geometry.filename), tuple(geometry.scale or (1, 1, 1)), where)


def visuals(parsed: Any) -> Iterator[Shape | Mesh]:
    """Every `<visual>`, in its colour."""
    for link in parsed.links:
        for visual in link.visuals:
            colour = visual.material and visual.material.color
            rgba = tuple(colour.rgba) if colour else Shape.colour
            yield replace(shape(link.name, visual), colour=rgba)


def primitives(one: Shape | Mesh) -> list[Shape]:
    """A primitive as it is, or the boxes round a mesh."""
    return one.boxes() if isinstance(one, Mesh) else [one]


def _check_tree(robot: ET.Element) -> None:
    links = [link.attrib["name"] for link in robot.iterfind("link")]
    if not links:
        raise ConfigError("it has no links; a file of macros needs another file that calls them")
    if len(links) > MAX_LINKS:
        raise ConfigError(f"it has {len(links)} links, and the limit is {MAX_LINKS}")
    if (shapes := len(robot.findall("link/*/geometry"))) > MAX_SHAPES:
        raise ConfigError(f"it has {shapes} shapes, and the limit is {MAX_SHAPES}")

    parents: dict[str, str] = {}
    for joint in robot.iterfind("joint"):
        name, kind = joint.attrib["name"], joint.attrib["type"]
        if kind not in JOINT_TYPES:
            raise ConfigError(f"the joint {name} is {kind}; use {', '.join(JOINT_TYPES)}")
        ends = {end.tag: end.attrib["link"] for end in joint.iterfind("*[@link]")}
        if len(ends) != 2:
            raise ConfigError(f"the joint {name} needs a <parent> and a <child>")
        for link in ends.values():
            if link not in links:
                raise ConfigError(f"{name} joins an {unknown('link', link, links)}")
        if ends["child"] in parents:
            raise ConfigError(f"{ends['child']} is the child of two joints")
        parents[ends["child"]] = ends["parent"]
    for link in links:
        for _ in links:
            link = parents.get(link, link)
        if link in parents:
            raise ConfigError(f"the joints above {link} form a closed loop")
    if len(roots := [link for link in links if link not in parents]) > 1:
        raise ConfigError(f"it needs one root link, and no joint joins {' and '.join(roots[:5])}")


def _find_files(robot: ET.Element, finder: Packages) -> None:
    addresses = {mesh.attrib["filename"] for mesh in robot.iter("mesh")}
    for mesh in robot.iter("mesh"):
        file = finder.file(mesh.attrib["filename"], addresses)
        mesh_files.check(file)
        mesh.set("filename", f"file://{file}")
    for material in robot.iter("material"):
        for texture in material.findall("texture"):
            try:
                texture.set("filename", f"file://{finder.file(texture.attrib['filename'])}")
            except ConfigError:  # the shape is then drawn in its plain colour
                material.remove(texture)
