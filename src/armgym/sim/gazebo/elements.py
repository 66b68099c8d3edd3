"""Small helpers for writing SDF."""

import xml.etree.ElementTree as ET

import numpy as np


def add(parent: ET.Element, path: str, text: object = None, **attributes: str) -> ET.Element:
    """Append the nested elements `path` to `parent`, and return the innermost."""
    for tag in path.split("/"):
        parent = ET.SubElement(parent, tag)
    parent.attrib.update(attributes)
    if text is not None:
        parent.text = " ".join(map(str, np.ravel(text)))  # type: ignore[call-overload]
    return parent


def add_system(parent: ET.Element, name: str) -> ET.Element:
    """Append one of Gazebo's systems, such as `scene-broadcaster`."""
    kind = name.title().replace("-", "")
    return add(parent, "plugin", filename=f"gz-sim-{name}-system", name=f"gz::sim::systems::{kind}")


def remove(parent: ET.Element, tag: str) -> ET.Element:
    """Take every child with that tag out of `parent`, and return `parent`."""
    parent[:] = [element for element in parent if element.tag != tag]
    return parent


def set_surface(collision: ET.Element, mask: int | None, friction: float | None) -> ET.Element:
    """Replace a `<collision>`'s `<surface>`, and return that. Two collide if their masks overlap.

    Of two frictions, DART takes the lesser.
    """
    surface = add(remove(collision, "surface"), "surface")
    if mask is not None:
        add(surface, "contact/collide_bitmask", mask)
    if friction is not None:
        ode = add(surface, "friction/ode")
        add(ode, "mu", friction)
        add(ode, "mu2", friction)
    return surface
