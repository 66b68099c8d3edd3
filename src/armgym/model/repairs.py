"""Make a vendor's description into one that every simulator, RViz and MoveIt read alike."""

import copy
import logging
import xml.etree.ElementTree as ET
from typing import Any

import numpy as np

from armgym.errors import ConfigError
from armgym.model import description, mesh_files
from armgym.model.elements import numbers
from armgym.model.meshes import THINNEST, Mesh
from armgym.model.rotations import roll_pitch_yaw
from armgym.model.shapes import Shape

logger = logging.getLogger(__name__)

STAND_IN_MASS, STAND_IN_INERTIA = 0.1, 1e-4
"""In kg and kg m². The servo law decides how joints move, so the figures hardly matter."""

STAND_IN_SPEED = {"revolute": 1.0, "continuous": 1.0, "prismatic": 0.1}
"""In rad/s or m/s, for a joint whose description gives none."""

LEAST_MASS = 1e-5
"""Kilograms. Gazebo drops a much lighter link, and its joint."""

WIDEST_GYRATION = 2.0
"""Metres. An inertia that puts a link's mass further out is a placeholder, or not in kg m²."""

MAX_SOLIDS = 500
"""The safety check has a rule for each pair of them."""

_MOMENTS = np.array([["ixx", "ixy", "ixz"], ["ixy", "iyy", "iyz"], ["ixz", "iyz", "izz"]])


def repair(robot: ET.Element, ee_link: str) -> None:
    """Edit an expanded description in place.

    Its root becomes the base. Every moving joint gets a unit axis, a speed limit and a mass to
    move. Every solid becomes a primitive, so that all collision checks use the same shapes.
    """
    for joint in robot.iterfind("joint"):
        _fill_joint(joint)
    _resolve_materials(robot)
    fixed = {
        joint.findall("child")[0].get("link")
        for joint in robot.iterfind("joint[@type='fixed']")
        if joint.find("parent[@link='world']") is None
    }
    for link in robot.iterfind("link"):
        _fill_inertial(link, needed=link.get("name") not in fixed)
        link[:] = [element for element in link if _fill_size(link, element)]

    parsed = description.parse(ET.tostring(robot, encoding="unicode"))
    _leave_world(robot, parsed)
    arm = _above(parsed, ee_link)
    for link in robot.iterfind("link"):
        name = link.attrib["name"]
        _fill_solids(link, parsed.link_map[name], needed=name in arm)
    if (count := len(robot.findall("link/collision"))) > MAX_SOLIDS:
        raise ConfigError(
            f"the description's collision shapes make {count} solids, and the limit is {MAX_SOLIDS}"
        )


def _fill_joint(joint: ET.Element) -> None:
    kept = ["parent", "child", "origin"]
    if speed := STAND_IN_SPEED.get(joint.attrib["type"]):
        kept += ["axis", "limit", "dynamics", "mimic"]
        limit, axis = _child(joint, "limit"), _child(joint, "axis")
        for key, stand_in in (("velocity", speed), ("effort", 100)):
            if float(limit.get(key, 0)) <= 0:  # CAD exporters write 0 or -1 for "unknown"
                limit.set(key, str(stand_in))
        if joint.get("type") == "continuous":  # MuJoCo would obey a range, unlike ROS
            limit.attrib = {key: limit.attrib[key] for key in ("effort", "velocity")}
        else:  # and would ignore one with an end missing
            limit.attrib = {"lower": "0", "upper": "0"} | limit.attrib
        direction = np.array(numbers(axis, "xyz", "1 0 0"))
        if not (norm := np.linalg.norm(direction)):
            raise ConfigError(f"the axis of the joint {joint.get('name')} is zero")
        axis.set("xyz", description.words(direction / norm))
    joint[:] = [element for element in joint if element.tag in kept]


def _resolve_materials(robot: ET.Element) -> None:
    """Give each visual its own material, since readers disagree on shared and repeated names."""
    definitions = [*robot.iterfind("material"), *robot.iterfind("link/visual/material")]
    named = {each.get("name"): each for each in reversed(definitions) if len(each)}
    robot[:] = [element for element in robot if element.tag != "material"]
    grey = ET.Element("material")
    ET.SubElement(grey, "color", rgba=description.words(np.array(Shape.colour)))
    for index, visual in enumerate(robot.findall("link/visual")):
        material = _child(visual, "material")
        visual.remove(material)
        if "name" in material.attrib and not len(material):
            material = named.get(material.attrib["name"], material)
        if not len(material) and not any(map(_has_own_colours, visual.iter("mesh"))):
            material = grey  # Gazebo would draw it black or white
        if len(material):
            own = ET.SubElement(visual, "material", name=f"material_{index}")
            own.extend(map(copy.deepcopy, material))
    for colour in robot.iter("color"):
        rgba = np.array(numbers(colour, "rgba"))
        rgba[:3] /= 255 if rgba[:3].max() > 2 else 1  # as a colour picker shows them
        colour.set("rgba", description.words(rgba.clip(0, 1)))


def _has_own_colours(mesh: ET.Element) -> bool:
    file = description.file_of(mesh.attrib["filename"])
    return file.suffix.lower() == ".dae" or bool(mesh_files.companions(file))


def _fill_inertial(link: ET.Element, needed: bool) -> None:
    """Gazebo drops a link without mass, and refuses an inertia that no body could have."""
    inertial = _child(link, "inertial")
    mass, inertia = _child(inertial, "mass"), _child(inertial, "inertia")
    kilograms = float(mass.get("value", 0))
    moments = np.array([[float(inertia.get(key, 0)) for key in row] for row in _MOMENTS.tolist()])
    if kilograms < LEAST_MASS:
        if not needed:
            link.remove(inertial)
            return
        kilograms, moments = STAND_IN_MASS, np.zeros((3, 3))
    least, middle, most = np.linalg.eigvalsh(moments)
    if not (least > 1e-12 and most <= min(least + middle, kilograms * WIDEST_GYRATION**2)):
        moments = np.eye(3) * STAND_IN_INERTIA * kilograms / STAND_IN_MASS
    mass.set("value", repr(kilograms))
    inertia.attrib = dict(zip(_MOMENTS.ravel().tolist(), map(str, moments.flat), strict=True))


def _fill_size(link: ET.Element, element: ET.Element) -> bool:
    """Thicken a flat primitive, which MuJoCo refuses. False if it has no size at all."""
    for shape in element.iterfind("geometry/*"):
        if shape.tag == "mesh":
            return any(numbers(shape, "scale", "1"))
        sizes = {key: np.array(numbers(shape, key)) for key in shape.attrib}
        if any((size < 0).any() for size in sizes.values()):
            raise ConfigError(f"a <{shape.tag}> of the link {link.get('name')} has a negative size")
        for key, size in sizes.items():
            shape.set(key, description.words(np.where(size > 1e-6, size, THINNEST)))
        return any(size.any() for size in sizes.values())
    return True


def _leave_world(robot: ET.Element, parsed: Any) -> None:
    """Drop a `world` link that only stands the arm upright somewhere."""
    mounts = [joint for joint in parsed.joints if joint.parent == "world"]
    world = parsed.link_map.get("world")
    if world is None or "world" in parsed.parent_map or world.collisions or len(mounts) != 1:
        return
    if mounts[0].type == "fixed" and description.origin(mounts[0])[2, 2] > 1 - 1e-6:
        gone = {("link", "world"), ("joint", mounts[0].name)}
        robot[:] = [each for each in robot if (each.tag, each.get("name")) not in gone]


def _above(parsed: Any, link: str) -> set[str]:
    """The links from the root to `link`."""
    links = set()
    while link not in links:
        links.add(link)
        _, link = parsed.parent_map.get(link, (None, link))
    return links


def _fill_solids(link: ET.Element, parsed: Any, needed: bool) -> None:
    """Put boxes in place of meshes. A link that needs solids and has none gets its visuals'."""
    for element, source in zip(link.findall("collision"), parsed.collisions, strict=True):
        if isinstance(shape := description.shape(parsed.name, source), Mesh):
            link.remove(element)
            _add_boxes(link, shape)
    if needed and link.find("collision") is None:
        for element, source in zip(link.findall("visual"), parsed.visuals, strict=True):
            if isinstance(shape := description.shape(parsed.name, source), Mesh):
                _add_boxes(link, shape)
            else:
                ET.SubElement(link, "collision").extend(e for e in element if e.tag != "material")


def _add_boxes(link: ET.Element, mesh: Mesh) -> None:
    if not (boxes := mesh.boxes()):
        logger.warning("the mesh %s has no surface, and is left out", mesh.path)
    for box in boxes:
        solid = ET.SubElement(link, "collision")
        xyz, rpy = map(description.words, (box.pose[:3, 3], roll_pitch_yaw(box.pose)))
        ET.SubElement(solid, "origin", xyz=xyz, rpy=rpy)
        ET.SubElement(ET.SubElement(solid, "geometry"), "box", size=description.words(box.size))


def _child(parent: ET.Element, tag: str) -> ET.Element:
    """The child with that tag, which is added if there is none."""
    child = parent.find(tag)
    return ET.SubElement(parent, tag) if child is None else child
