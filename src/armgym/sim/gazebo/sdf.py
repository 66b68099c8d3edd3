"""Put arms into the world file."""

import copy
import math
import xml.etree.ElementTree as ET

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.model.rotations import roll_pitch_yaw
from armgym.model.scene import FreeObject, Marker
from armgym.model.shapes import Shape
from armgym.model.world import World
from armgym.sim.gazebo.arm_model import ROUGH, TABLE_MASK, arm_model
from armgym.sim.gazebo.elements import add, add_system, remove, set_surface

SPACING = 4.0
"""Metres between the arms of one world, unless they need more."""

OBJECT_JOINTS = ("x", "y", "z", "ball")
"""An object hangs on these, because a free body's velocity cannot be reset from Python."""


class SdfWorld:
    """A table, a scene, a marker and an arm for each env: `slot_0_0`, `marker_0`, `arm_0`, etc.

    Args:
        setup: The robot, the obstacles and the number of arms.
        tick: The physics tick in seconds.
        visible: Whether a camera or the viewer runs. Otherwise visuals are left out, for speed.

    Attributes:
        setup: The one that it was built for.
        world: The `<world>` element, for callers to add to.
        arms: Each arm's `<model>`.
        bases: Where each arm stands, shape (n, 3).
    """

    def __init__(self, setup: Setup, tick: float, visible: bool) -> None:
        source, self.setup = World(), setup
        self._sdf, self.visible = source.sdf, visible
        self.world = world = self._sdf.findall("world")[0]
        physics = add(world, "physics", name="lock_step", type="dart")
        add(physics, "max_step_size", tick)
        add(physics, "real_time_factor", 0)
        add_system(world, "physics")
        if setup.options.gazebo_gui:
            add_system(world, "scene-broadcaster")

        models = world.findall("model")
        world[:] = [element for element in world if element not in models]
        for collision in (one for model in models for one in model.iter("collision")):
            set_surface(collision, TABLE_MASK, ROUGH if setup.compliant else None)
        for index, shape in enumerate(setup.scene.fixed_shapes):
            models.append(_static(f"obstacle_{index}", shape, source.base))
        for slot, (part, shape) in enumerate(
            zip(setup.scene.slots, setup.scene.shapes, strict=True)
        ):
            if isinstance(part, FreeObject):
                models.append(_free(f"slot_{slot}", part, shape, source.base))
            else:
                models.append(
                    _static(f"slot_{slot}", shape, source.base, not isinstance(part, Marker))
                )
        models.append(arm_model(setup.robot, source.base, setup.compliant))
        if not visible:
            models = [_unseen(m) for m in models if m.find(".//collision") is not None]

        side = math.ceil(math.sqrt(setup.count))
        spacing = max(SPACING, 3 * setup.robot.reach)
        offsets = spacing * np.array([(*divmod(i, side), 0) for i in range(setup.count)])
        self.bases: Array = source.base + offsets
        self.arms = []
        for index, offset in enumerate(offsets):
            world.extend(_placed(model, index, offset) for model in models)
            self.arms.append(world[-1])

    def text(self) -> str:
        """The whole SDF."""
        return ET.tostring(self._sdf, encoding="unicode")


def _static(name: str, shape: Shape, base: Array, solid: bool = True) -> ET.Element:
    model = ET.Element("model", name=name)
    add(model, "static", "true")
    add(model, "pose", (*(base + shape.pose[:3, 3]), *roll_pitch_yaw(shape.pose)))
    _add_link(model, shape, solid)
    return model


def _free(name: str, part: FreeObject, shape: Shape, base: Array) -> ET.Element:
    model, parent = ET.Element("model", name=name), "world"
    add(model, "pose", (*base, 0, 0, 0))
    link = _add_link(model, shape, solid=True)
    _add_inertial(link, part.mass, part.inertia)
    surface = set_surface(link.findall("collision")[0], None, part.friction)
    add(surface.findall("friction/ode")[0], "fdir1", (1, 0, 0))  # without it, pushes veer
    for joint_name, axis in zip(OBJECT_JOINTS, [*np.eye(3), None], strict=True):
        joint = add(model, "joint", name=joint_name, type="ball" if axis is None else "prismatic")
        add(joint, "parent", parent)
        parent = "link" if axis is None else f"{joint_name}_carriage"
        add(joint, "child", parent)
        if axis is not None:
            add(joint, "axis/xyz", axis)
            _add_inertial(add(model, "link", name=parent), 1e-6, np.full(3, 1e-9))
    return model


def _add_link(model: ET.Element, shape: Shape, solid: bool) -> ET.Element:
    link = add(model, "link", name="link")
    for tag in ("collision", "visual") if solid else ("visual",):
        geometry = add(add(link, tag, name=tag), f"geometry/{shape.kind}")
        for key, value in shape.dimensions.items():
            add(geometry, key, value)
    material = add(link[-1], "material")
    add(material, "ambient", shape.colour)
    add(material, "diffuse", shape.colour)
    return link


def _add_inertial(link: ET.Element, mass: float, moments: Array) -> None:
    inertial = add(link, "inertial")
    add(inertial, "mass", mass)
    inertia = add(inertial, "inertia")
    for tag, moment in zip(("ixx", "iyy", "izz"), moments, strict=True):
        add(inertia, tag, moment)


def _unseen(model: ET.Element) -> ET.Element:
    for link in model.iter("link"):
        remove(link, "visual")
    return model


def _placed(model: ET.Element, index: int, offset: Array) -> ET.Element:
    model = copy.deepcopy(model)
    model.set("name", f"{model.get('name')}_{index}")
    numbers = np.array(model.findtext("pose", "0 0 0 0 0 0").split(), float)
    add(remove(model, "pose"), "pose", (*(numbers[:3] + offset), *numbers[3:]))
    return model
