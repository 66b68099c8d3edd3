"""Keep the elements of a URDF that armgym uses, and check their numbers."""

import math
import xml.etree.ElementTree as ET

from armgym.errors import ConfigError
from armgym.model.rotations import quaternion_pose, roll_pitch_yaw

_CHILDREN = {
    "robot": ("link", "joint", "material"),
    "link": ("inertial", "visual", "collision"),
    "joint": (
        *("parent", "child", "origin", "axis"),
        *("limit", "safety_controller", "dynamics", "mimic"),
    ),
    "inertial": ("origin", "mass", "inertia"),
    "visual": ("origin", "geometry", "material"),
    "collision": ("origin", "geometry"),
    "geometry": ("box", "cylinder", "sphere", "mesh"),
    "material": ("color", "texture"),
}
_REPEATED = ("link", "joint", "visual", "collision")

# Each tag's attributes, with how many numbers they hold. Text holds none.
_ATTRIBUTES: dict[str, dict[str, int]] = {
    **{tag: {"name": 0} for tag in ("robot", "link", "material")},
    **{tag: {"link": 0} for tag in ("parent", "child")},
    "joint": {"name": 0, "type": 0},
    "origin": {"xyz": 3, "rpy": 3, "quat_xyzw": 4},
    "axis": {"xyz": 3},
    "limit": {"lower": 1, "upper": 1, "effort": 1, "velocity": 1},
    "safety_controller": {"soft_lower_limit": 1, "soft_upper_limit": 1},
    "dynamics": {"damping": 1, "friction": 1},
    "mimic": {"joint": 0, "multiplier": 1, "offset": 1},
    "mass": {"value": 1},
    "inertia": dict.fromkeys(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), 1),
    "box": {"size": 3},
    "cylinder": {"radius": 1, "length": 1},
    "sphere": {"radius": 1},
    "mesh": {"filename": 0, "scale": 3},
    "color": {"rgba": 4},
    "texture": {"filename": 0},
}
_REQUIRED = {
    "link": ("name",),
    "joint": ("name", "type"),
    **dict.fromkeys(("parent", "child"), ("link",)),
    "mimic": ("joint",),
    **{tag: tuple(_ATTRIBUTES[tag]) for tag in ("box", "cylinder", "sphere")},
}
_MAY_BE_UNKNOWN = ("effort", "velocity", "value", *_ATTRIBUTES["inertia"])
"""These attributes are left out if they are NaN or infinite. `repairs` fills them in."""


def prune(robot: ET.Element, check_numbers: bool = True) -> ET.Element:
    """Edit `robot` in place and return it.

    Unknown tags, unknown or blank attributes and shapes with no geometry are dropped. Of a tag that
    belongs only once in its parent, the first counts, as it does in ROS.
    """
    robot.attrib = {"name": robot.get("name") or "robot"}
    robot.text = None
    robot[:] = [part for part in robot if part.tag in _CHILDREN["robot"]]
    for part in robot:
        try:
            _prune(part)
            for element in part.iter() if check_numbers else ():
                _check_attributes(element)
        except ConfigError as error:
            raise ConfigError(f"in the {part.tag} {part.get('name', '')!r}, {error}") from None
    if check_numbers:
        _drop_repeats(robot)
    return robot


def numbers(element: ET.Element, key: str, default: str = "") -> list[float]:
    """The numbers in an attribute of a pruned description."""
    return [float(word) for word in element.get(key, default).split()]


def _prune(element: ET.Element) -> None:
    known = _ATTRIBUTES.get(element.tag, {})
    element.attrib = {key: text for key, text in element.items() if key in known and text.strip()}
    element.text = element.tail = None
    if element.tag == "visual":  # a colour that was written beside the mesh, or with no <material>
        element.extend(element.findall("geometry//material"))
        if colours := element.findall("color") + element.findall("geometry/color"):
            ET.SubElement(element, "material").append(colours[0])
    if element.tag == "geometry":
        shapes = [child.tag for child in element if child.tag not in ("material", "color")]
        if unsupported := set(shapes) - set(_CHILDREN["geometry"]):
            choices = ", ".join(_CHILDREN["geometry"])
            raise ConfigError(f"the shape <{min(unsupported)}> should be one of {choices}")
        if len(shapes) > 1:
            raise ConfigError(f"a <geometry> should hold one shape, not {' and '.join(shapes)}")

    kept: list[ET.Element] = []
    for child in element:
        repeated = child.tag not in _REPEATED and any(child.tag == one.tag for one in kept)
        if child.tag in _CHILDREN.get(element.tag, ()) and not repeated:
            _prune(child)
            if not _is_blank(child):
                kept.append(child)
    element[:] = kept


def _is_blank(element: ET.Element) -> bool:
    if element.tag in ("visual", "collision"):
        return element.find("geometry") is None
    if element.tag in ("mesh", "texture"):
        return "filename" not in element.attrib
    return not (element.attrib or len(element))


def _check_attributes(element: ET.Element) -> None:
    for key in _REQUIRED.get(element.tag, ()):
        if key not in element.attrib:
            raise ConfigError(f"<{element.tag}> has no {key}")
    for key, text in list(element.items()):
        if not (count := _ATTRIBUTES[element.tag][key]):
            continue
        try:
            values = numbers(element, key)
        except ValueError:
            values = []
        if key == "rgba" and len(values) == 3:
            values.append(1.0)
        if len(values) == count and all(map(math.isfinite, values)):
            element.set(key, " ".join(map(repr, values)))
        elif values and key in _MAY_BE_UNKNOWN:
            del element.attrib[key]
        else:
            expected = f"{count} finite numbers" if count > 1 else "a finite number"
            raise ConfigError(
                f"the {key} of <{element.tag}> should be {expected}, such as 0.5, not {text!r:.80}"
            )
    if quaternion := element.attrib.pop("quat_xyzw", None):
        angles = roll_pitch_yaw(quaternion_pose(quaternion.split()))
        element.set("rpy", " ".join(map(repr, angles.tolist())))


def _drop_repeats(robot: ET.Element) -> None:
    """A file that is included twice defines things twice. Only a contradiction is an error."""
    kept: dict[tuple[str, str | None], ET.Element] = {}
    for part in robot:
        key = part.tag, part.get("name")
        first = kept.setdefault(key, part)
        if not len(first):  # a bare name, such as the `world` link that many files declare
            kept[key] = part
        elif part is not first and len(part) and part.tag != "material":
            first_form, form = ([(e.tag, e.attrib) for e in each.iter()] for each in (first, part))
            if first_form != form:
                raise ConfigError(f"two different {part.tag}s are called {part.get('name')!r}")
    robot[:] = kept.values()
