"""Put arms into the world file."""

import copy
import math
import xml.etree.ElementTree as ET

import numpy as np
import sdformat14

from armgym.arrays import Array
from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.model import names
from armgym.model.robot import Robot
from armgym.model.rotations import roll_pitch_yaw
from armgym.model.shapes import Shape
from armgym.model.world import World

SPACING = 4.0
"""Metres between the arms of one world, unless they need more."""

# Two things collide if their masks share a bit. The base rests on the table, and contacts there
# would cost time and change nothing.
_TABLE_MASK, _BASE_MASK = 0b01, 0b10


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


class SdfWorld:
    """A world with a table, a marker and an arm for each env: `arm_0`, `marker_0` and so on.

    Args:
        setup: The robot, the obstacles and the number of arms.
        tick: The physics tick in seconds.
        visible: Whether a camera or the viewer runs. Otherwise visuals are left out, for speed.

    Attributes:
        world: The `<world>` element, for callers to add to.
        arms: Each arm's `<model>`.
        bases: Where each arm stands, shape (n, 3).
    """

    def __init__(self, setup: Setup, tick: float, visible: bool) -> None:
        source = World()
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
        for model in models:
            _mask(model, _TABLE_MASK)
        for index, shape in enumerate(setup.scene.obstacle_shapes):
            models.append(_obstacle(f"obstacle_{index}", shape, source.base))
        models.append(_arm(setup.robot, source.base))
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


def _arm(robot: Robot, base: Array) -> ET.Element:
    urdf = robot.simulated()
    urdf.set("name", "arm")
    renamed = names.make_usable_in_sdf(urdf)
    base_link = robot.kinematics.base_link
    anchor = add(urdf, "joint", name=names.unused("anchor", names.all_names(urdf)), type="fixed")
    add(anchor, "parent", link="world")
    add(anchor, "child", link=renamed.get(base_link, base_link))
    add(urdf, "link", name="world")
    root = sdformat14.Root()
    try:
        root.load_sdf_string(ET.tostring(urdf, encoding="unicode"))
    except sdformat14.SDFErrorsException as error:
        raise ConfigError(f"Gazebo cannot load the description of {robot.name}: {error}") from None
    model = ET.fromstring(root.to_string()).findall("model")[0]
    # With DART's limits on speed and effort the result depends on the tick. It throws a joint
    # against its stop, whatever the servo says, once one tick of its speed or of free fall would
    # carry it there. Targets keep inside all the limits, so none are needed.
    for limit in model.iterfind("joint/axis/limit"):
        limit.clear()
        add(limit, "effort", 1e6)
    # DART leaves a joint loose in any tick that it begins exactly at its commanded velocity, as an
    # unloaded joint does at rest. A nudge of 1e-9 N m, which the servo then cancels, prevents that.
    for axis in model.iterfind("joint/axis"):
        axis[:] = [element for element in axis if element.tag != "dynamics"]
        spring = add(axis, "dynamics")
        add(spring, "spring_reference", 1000)
        add(spring, "spring_stiffness", 1e-12)
    model[:] = [element for element in model if element.tag != "pose"]
    add(model, "pose", (*base, 0, 0, 0))
    _mask(model.findall("link")[0], _BASE_MASK)
    return model


def _obstacle(name: str, shape: Shape, base: Array) -> ET.Element:
    model = ET.Element("model", name=name)
    add(model, "static", "true")
    add(model, "pose", (*(base + shape.pose[:3, 3]), *roll_pitch_yaw(shape.pose)))
    link = add(model, "link", name="link")
    for tag in ("collision", "visual"):
        add(add(link, tag, name=tag), "geometry/box/size", shape.size)
    material = add(link[-1], "material")
    add(material, "ambient", shape.colour)
    add(material, "diffuse", shape.colour)
    return model


def _mask(parent: ET.Element, mask: int) -> None:
    for collision in parent.iter("collision"):
        collision[:] = [element for element in collision if element.tag != "surface"]
        add(collision, "surface/contact/collide_bitmask", mask)


def _unseen(model: ET.Element) -> ET.Element:
    for link in model.iter("link"):
        link[:] = [element for element in link if element.tag != "visual"]
    return model


def _placed(model: ET.Element, index: int, offset: Array) -> ET.Element:
    model = copy.deepcopy(model)
    model.set("name", f"{model.get('name')}_{index}")
    numbers = np.array(model.findtext("pose", "0 0 0 0 0 0").split(), float)
    model[:] = [element for element in model if element.tag != "pose"]
    add(model, "pose", (*(numbers[:3] + offset), *numbers[3:]))
    return model
