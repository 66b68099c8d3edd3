"""The safety check's rules, in MoveIt's terms: a URDF, an SRDF and the boxes of a scene."""

import itertools
import xml.etree.ElementTree as ET
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.model.names import all_names, unused
from armgym.model.rotations import roll_pitch_yaw
from armgym.model.safety import Safety
from armgym.model.shapes import Shape, pose
from armgym.paths import CONFIG
from armgym.settings.checking import read_yaml

GROUP = "arm"

PADDING = 0.003
"""Metres that MoveIt keeps beyond our margins, because it checks a path only at intervals."""


def describe(setup: Setup, safety: Safety) -> dict[str, Any]:
    """The robot, scene and parameters for MoveIt's process, in JSON's types.

    Each of the check's boxes becomes a link of its own or an object in the scene, grown by half
    of the margin. Two of them may touch exactly where the check has no rule between them.
    """
    robot, config = setup.robot, setup.config
    growth = config.collision_margin + PADDING
    further = 2 * (config.obstacle_clearance - config.collision_margin)  # for the scene alone
    top = config.table_z + config.safety_z_margin + PADDING - growth
    side = 4 * robot.reach
    table = Shape("table", "box", pose((0, 0, top - side / 2)), np.full(3, side))

    # Numbered as in `Safety.pairs`, where the table is -1.
    solids, held = _as_placed(setup, safety)
    shapes = [*robot.collisions, *solids]
    numbered = {**dict(enumerate(shapes, 1)), -1: table}
    if safety.near_table:  # the fingers have a lower table of their own
        drop = config.safety_z_margin - (config.finger_z_margin or 0)
        numbered[-2] = replace(table, pose=pose((0, 0, top - drop - side / 2)))
    taken = all_names(ET.fromstring(robot.urdf))
    names = {box: unused(f"{shape.name}#{box}", taken) for box, shape in numbered.items()}
    first = len(robot.collisions) + 1
    links = [*range(1, first), *(first + index for index in held)]
    objects = [box for box in numbered if box not in links]
    applies = np.isfinite(safety.gaps(robot.home[None])[0])
    ruled = {frozenset(pair) for pair in safety.pairs[applies].tolist()}
    for box in safety.near_table:
        ruled ^= {frozenset((box, -1)), frozenset((box, -2))}

    def unruled(pairs: Iterable[tuple[int, int]]) -> list[tuple[str, str]]:
        return [(names[a], names[b]) for a, b in pairs if {a, b} not in ruled]

    return {
        "parameters": {
            **read_yaml(CONFIG / "moveit.yaml"),
            "robot_description": _urdf(setup, {names[box]: numbered[box] for box in links}, growth),
            "robot_description_semantic": _srdf(setup, unruled(itertools.combinations(links, 2))),
        },
        "group": GROUP,
        "joints": robot.joints,
        "dof": robot.dof,
        "frame": robot.kinematics.base_link,
        "objects": [
            {
                "name": names[box],
                "position": numbered[box].pose[:3, 3].tolist(),
                "rpy": roll_pitch_yaw(numbered[box].pose).tolist(),
                "size": (numbered[box].size + growth + further * (box > 0)).tolist(),
            }
            for box in objects
        ],
        "may_touch": unruled(itertools.product(links, objects)),
    }


def _as_placed(setup: Setup, safety: Safety) -> tuple[list[Shape], list[int]]:
    """The scene's solids where the check has them, and which of them the gripper holds.

    Those are shapes of the end effector's link.
    """
    solids, held, robot = setup.scene.solids, [], setup.robot
    frames, poses = safety.bodies.frame[0], safety.bodies.pose[0]
    for index, (frame, rows) in enumerate(zip(frames, poses, strict=True), len(setup.scene.fixed)):
        where = np.vstack([rows[:3], (0, 0, 0, 1)])
        solids[index] = replace(solids[index], pose=where)
        if frame:
            where = np.linalg.inv(robot.kinematics.ee_mount) @ where
            solids[index] = replace(solids[index], name=robot.profile.ee_link, pose=where)
            held.append(index)
    return solids, held


def _urdf(setup: Setup, boxes: dict[str, Shape], growth: float) -> str:
    """The robot's links and joints, with the targets' limits, and `boxes` as its only shapes."""
    robot = setup.robot
    root = ET.fromstring(robot.urdf)
    root.set("name", robot.name)
    for link in root.iterfind("link"):
        link[:] = []
    joints = {joint.get("name"): joint for joint in root.iterfind("joint")}
    for name, low, high in zip(robot.joints, *robot.target_limits(setup.config), strict=False):
        joint = joints[name]
        joint.findall("limit")[0].attrib.update(lower=str(low), upper=str(high))
        if joint.get("type") == "continuous":  # MoveIt would take the short way round
            joint.set("type", "revolute")
    for name, shape in boxes.items():
        collision = ET.SubElement(ET.SubElement(root, "link", name=name), "collision")
        ET.SubElement(ET.SubElement(collision, "geometry"), "box", size=_text(shape.size + growth))
        joint = ET.SubElement(root, "joint", name=name, type="fixed")
        ET.SubElement(joint, "parent", link=shape.name)
        ET.SubElement(joint, "child", link=name)
        xyz, rpy = shape.pose[:3, 3], roll_pitch_yaw(shape.pose)
        ET.SubElement(joint, "origin", xyz=_text(xyz), rpy=_text(rpy))
    return ET.tostring(root, encoding="unicode")


def _srdf(setup: Setup, may_touch: list[tuple[str, str]]) -> str:
    robot = setup.robot
    root = ET.Element("robot", name=robot.name)
    group = ET.SubElement(root, "group", name=GROUP)
    base, tip = robot.kinematics.base_link, robot.profile.ee_link
    ET.SubElement(group, "chain", base_link=base, tip_link=tip)
    for first, second in may_touch:
        ET.SubElement(root, "disable_collisions", link1=first, link2=second, reason="NoRule")
    return ET.tostring(root, encoding="unicode")


def _text(numbers: Array) -> str:
    return " ".join(str(float(number)) for number in numbers)
