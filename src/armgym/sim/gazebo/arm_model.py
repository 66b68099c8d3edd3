"""The robot as an SDF model."""

import xml.etree.ElementTree as ET

import sdformat14

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.model import names
from armgym.model.robot import Robot
from armgym.model.servos import FINGER_FRICTION, STOP_MARGIN, simulated
from armgym.sim.gazebo.elements import add, remove, set_surface

TABLE_MASK, BASE_MASK = 0b01, 0b10
"""The base rests on the table, and contacts there would cost time and change nothing."""

ROUGH = 10.0
"""The friction of the table and the pads, so that an object's own is the one that counts."""

FOLLOWER_STRENGTH = 4
"""The finger that follows is this many times as strong, so that it stays where it should."""


def arm_model(robot: Robot, base: Array, compliant: bool) -> ET.Element:
    """The `<model>`, fixed to the world at `base`, for joints that get velocity commands."""
    model = _converted(robot, simulated(robot, compliant))
    axes = {
        joint.get("name"): axis
        for joint in model.iterfind("joint")
        for axis in joint.iterfind("axis")
    }
    efforts = dict(zip(robot.joints, robot.efforts, strict=False)) if compliant else {}
    for name, axis in axes.items():
        # With DART's limits on speed and effort an ideal servo would depend on the tick. It throws
        # a joint against its stop, whatever the servo says, once one tick of its speed or of free
        # fall would carry it there. Targets keep inside all the limits, so none are needed.
        add(remove(axis, "limit"), "limit/effort", efforts.get(str(name), 1e6))
        # DART leaves a joint loose in any tick that it begins exactly at its commanded velocity, as
        # an unloaded joint does at rest. A nudge of 1e-9 N m, which the servo cancels, stops it.
        spring = add(remove(axis, "dynamics"), "dynamics")
        add(spring, "spring_reference", 1000)
        add(spring, "spring_stiffness", 1e-12)
    if compliant and robot.gripper:
        for joint, strength in zip(robot.gripper.joints, (1, FOLLOWER_STRENGTH), strict=True):
            _shape_finger(model, robot, joint, strength * robot.gripper.force)
    add(remove(model, "pose"), "pose", (*base, 0, 0, 0))
    for collision in model.findall("link")[0].iter("collision"):
        set_surface(collision, BASE_MASK, None)
    return model


def _shape_finger(model: ET.Element, robot: Robot, index: int, force: float) -> None:
    joint = next(one for one in model.iterfind("joint") if one.get("name") == robot.joints[index])
    limit = add(remove(joint.findall("axis")[0], "limit"), "limit")
    add(limit, "effort", force)
    add(limit, "lower", robot.lower[index] - STOP_MARGIN)
    add(limit, "upper", robot.upper[index] + STOP_MARGIN)
    link = next(one for one in model.iterfind("link") if one.get("name") == joint.findtext("child"))
    for collision in link.iter("collision"):
        is_pad = collision.find("geometry/sphere") is not None
        set_surface(collision, None, ROUGH if is_pad else FINGER_FRICTION)


def _converted(robot: Robot, urdf: ET.Element) -> ET.Element:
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
    return ET.fromstring(root.to_string()).findall("model")[0]
