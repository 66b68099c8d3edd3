"""The compliant servo, and the robot that a simulator is given.

A compliant joint moves at its error over `TIME_CONSTANT`, as far as its effort allows. The error
is from a straight ramp between two targets. An ideal joint is on that ramp, whatever it takes.
"""

import xml.etree.ElementTree as ET

import numpy as np

from armgym.arrays import Array
from armgym.model import description
from armgym.model.gripper import TIME_CONSTANT as TIME_CONSTANT
from armgym.model.robot import Robot
from armgym.model.rotations import roll_pitch_yaw
from armgym.model.shapes import Shape

LONGEST_TICK = 0.01
"""Seconds, for compliant servos. With longer ticks, fingers sink into what they hold."""

FINGER_FRICTION = 0.3
"""Of a finger outside its pad. An object with more than this cannot be dragged by its top."""

STOP_MARGIN = 0.001
"""Metres between a finger's furthest target and its stop."""


def moving_joints(robot: Robot, compliant: bool) -> list[int]:
    """The joints that a simulator has. With compliant servos: the arm's, then the gripper's."""
    if not compliant:
        return list(range(len(robot.joints)))
    return [*range(robot.dof), *(robot.gripper.joints if robot.gripper else ())]


def commanded_joints(robot: Robot) -> list[int]:
    """Those that have a compliant servo: the arm's, then the finger that the other follows."""
    return moving_joints(robot, compliant=True)[: robot.dof + 1]


def simulated(robot: Robot, compliant: bool = False) -> ET.Element:
    """The `<robot>` for a simulator, in which the servo law alone decides how joints move.

    With `compliant`, the fingers get their pads, and joints that nothing drives are fixed at home.
    """
    urdf = ET.fromstring(robot.urdf)
    joints = {joint.attrib["name"]: joint for joint in urdf.iterfind("joint")}
    for joint in joints.values():
        joint[:] = [element for element in joint if element.tag not in ("mimic", "dynamics")]
    if idle := set(range(len(robot.joints))) - set(moving_joints(robot, compliant)):
        links = robot.kinematics.link_poses(robot.home[None])
        for joint in (joints[robot.joints[index]] for index in idle):
            ends = [joint.findall(tag)[0] for tag in ("parent", "child")]
            parent, child = (links[end.attrib["link"]][0] for end in ends)
            joint[:] = [*ends, _origin(np.linalg.inv(parent) @ child)]
            joint.set("type", "fixed")
    if compliant and robot.gripper:
        for link in urdf.iterfind("link"):
            if solids := [one for one in robot.gripper.solids if one.name == link.get("name")]:
                link[:] = [element for element in link if element.tag != "collision"]
                link.extend(map(collision, solids))
    return urdf


def collision(shape: Shape) -> ET.Element:
    """A URDF `<collision>`."""
    element = ET.Element("collision")
    element.append(_origin(shape.pose))
    ET.SubElement(ET.SubElement(element, "geometry"), shape.kind, shape.dimensions)
    return element


def _origin(where: Array) -> ET.Element:
    xyz, rpy = description.words(where[:3, 3]), description.words(roll_pitch_yaw(where))
    return ET.Element("origin", xyz=xyz, rpy=rpy)
