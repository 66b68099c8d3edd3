"""Rename the few links and joints whose names Gazebo, MuJoCo or TF cannot take."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Container

# `world` is the fixed frame in every simulator and in TF. SDF reserves `__name__`, and splits names
# at `::`. TF strips a slash from the front, and SDF white space from both ends.
_RESERVED = r"^world$|^__.*__$|::|^[/\s]|\s$"
_MARKUP = r"""[<>&"']"""  # Gazebo's URDF converter does not escape these, and then crashes

_REFERENCES = {"link": ("joint/*[@link]", "link"), "joint": ("joint/mimic", "joint")}


def unused(name: str, taken: Container[str]) -> str:
    """`name`, with a number after it if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def all_names(robot: ET.Element) -> set[str]:
    """Of its links and joints."""
    return {part.attrib["name"] for part in robot if part.tag in _REFERENCES}


def make_usable(robot: ET.Element) -> tuple[dict[str, str], dict[str, str]]:
    """Rename, for example, the link `world` to `world_link`.

    Returns:
        The new names by the old, for the links and for the joints.
    """
    links = _replace(robot, "link", _RESERVED)
    return links, _replace(robot, "joint", f"{_RESERVED}|{_MARKUP}")


def make_usable_in_sdf(robot: ET.Element) -> dict[str, str]:
    """Rename further links, which in SDF cannot share a joint's name. Returns their new names."""
    joints = {joint.attrib["name"] for joint in robot.iterfind("joint")}
    return _replace(robot, "link", _MARKUP, joints)


def _replace(
    robot: ET.Element, kind: str, unusable: str, reserved: Container[str] = ()
) -> dict[str, str]:
    taken, renamed = all_names(robot), {}
    for name in (part.attrib["name"] for part in robot.iterfind(kind)):
        if name in reserved or re.search(unusable, name):
            stem = re.sub(r"[^\w/]+", "_", name).strip("_/") or "unnamed"
            renamed[name] = unused(f"{stem}_{kind}", taken)
            taken.add(renamed[name])
    for path, key in ((kind, "name"), _REFERENCES[kind]):
        for element in robot.iterfind(path):
            element.set(key, renamed.get(element.attrib[key], element.attrib[key]))
    return renamed
