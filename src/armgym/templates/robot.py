"""`armgym new robot`."""

import contextlib
import logging
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path

import yaml

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.model import description, mesh_files
from armgym.model.elements import numbers
from armgym.model.robot import Robot
from armgym.model.standalone import standalone_files
from armgym.templates.package import Package
from armgym.templates.survey import survey

logger = logging.getLogger(__name__)

MOST_FORCE = 20.0
"""Newtons for a finger. Many descriptions give an effort that no gripper has, such as 1000."""


def write_robot(
    package: Package,
    urdf: Path,
    ee_link: str,
    xacro_arguments: Mapping[str, str],
    packages: Mapping[str, Path],
) -> str:
    """Write a robot on which reach works unedited, and return its first id.

    The package holds a copy of the description and its meshes, so it needs nothing of the vendor's.
    """
    file = package.source / "robot.yaml"
    with package.creating():
        expanded = description.expand(urdf, xacro_arguments, packages)
        _drop_empty_meshes(expanded)
        for path, content in standalone_files(expanded).items():
            (package.source / path).parent.mkdir(parents=True, exist_ok=True)
            (package.source / path).write_bytes(content)
        named = {"name": package.name, "description": "robot.urdf", "ee_link": ee_link}
        file.write_text(yaml.safe_dump(named, default_style='"'), "utf-8")
        robot = Robot(file)
        found = survey(robot)
        gripper = _gripper(robot, named)
        joints = [_quoted(joint) for joint in robot.joints[: robot.dof]]
        package.write(
            file,
            "robot/robot.yaml",
            quoted_name=_quoted(package.name),
            ee_link=_quoted(ee_link),
            home="\n".join(f"  {j}: {q:g}" for j, q in zip(joints, found.home, strict=False)),
            action_range="\n".join(
                f"  {joint}: [{-most:g}, {most:g}]"
                for joint, most in zip(joints, found.action_limit, strict=True)
            ),
            gripper=gripper,
            most_force=f"{MOST_FORCE:g}",
            never_collide=_quoted([list(pair) for pair in found.never_collide]),
            workspace_min=_point(found.workspace[0]),
            workspace_max=_point(found.workspace[1]),
            goal_min=_point(found.goals[0]),
            goal_max=_point(found.goals[1]),
            tolerance=f"{found.tolerance:g}",
        )
        package.write_outline("robot", "robot/test.py")
    return f"{package.title}ReacherSim-v0"


def _gripper(robot: Robot, named: Mapping[str, str]) -> str:
    """The first gripper that `Robot` accepts, or null, as YAML. This overwrites its file."""
    joints = description.parse(robot.urdf).joint_map
    for name in dict.fromkeys(leader for leader, *_ in robot.mimics.values()):
        if joints[name].type == "prismatic":
            force = min(joints[name].limit.effort, MOST_FORCE)
            line = f"{{joint: {_quoted(name)}, force: {force:g}}}"
            rest = yaml.safe_dump(named, default_style='"')
            robot.path.write_text(f"{rest}gripper: {line}", "utf-8")
            with contextlib.suppress(ConfigError):
                Robot(robot.path)
                return line
    return "null"


def _drop_empty_meshes(robot: ET.Element) -> None:
    """This reads every mesh, so a damaged one is refused now and not at the first render."""
    empty: dict[tuple[Path, tuple[float, ...]], bool] = {}
    for link in robot.iterfind("link"):
        for element in link.findall("*/geometry/mesh/../.."):
            mesh = element.findall("geometry/mesh")[0]
            file = description.file_of(mesh.attrib["filename"])
            key = file, tuple(numbers(mesh, "scale", "1 1 1"))
            if key not in empty:
                empty[key] = not mesh_files.read(*key)
                if empty[key]:
                    logger.warning("the mesh %s has no surface, and is left out", file)
            if empty[key]:
                link.remove(element)


def _quoted(value: object) -> str:
    """Text, or lists of text, as one line of YAML."""
    return yaml.safe_dump(
        value, default_style='"', default_flow_style=True, allow_unicode=True, width=1 << 20
    ).strip()


def _point(xyz: Array) -> str:
    return "{{x: {:g}, y: {:g}, z: {:g}}}".format(*xyz + 0.0)
