"""Write the folder from which `arm.launch.py` starts a stack."""

import json
import threading
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xacro

from armgym.core import Setup
from armgym.model.servos import commanded_joints
from armgym.paths import CONFIG
from armgym.ros import domains
from armgym.ros.stack import Parameters, Stack, namespace
from armgym.ros.stack_spec import StackSpec

_xacro_lock = threading.Lock()  # xacro keeps its arguments in globals


def write_stack(folder: Path, setup: Setup, environment: Mapping[str, str], **given: Any) -> Stack:
    """Write what the nodes need for `setup`. They know nothing of its task.

    Args:
        environment: Variables for the stack's processes, beside those that DDS needs.
        **given: The parameters that do not follow from `setup`.
    """
    spec, options = StackSpec.of(setup), setup.options
    values = {
        "robot": spec.robot_file,
        "config": str(dump(folder / "config.yaml", spec.config.model_dump(mode="json"))),
        "scene": str(dump(folder / "scene.yaml", spec.scene.model_dump(mode="json"))),
        "servos": spec.servos,
        "camera": options.camera if setup.camera else "",
        "environment_loop_rate": spec.environment_loop_rate,
        "action_speed": spec.action_speed,
        "realtime_mode": options.realtime_mode,
        "gazebo_gui": options.gazebo_gui,
    }
    stack = Stack(Parameters.checked(values | given, "launch arguments"), namespace(setup))
    parameters = stack.parameters
    dump(folder / "parameters.yaml", {"/**": {"ros__parameters": parameters.model_dump()}})
    hardware = "topics" if stack.real else parameters.hardware
    (folder / "robot.urdf").write_text(describe(setup, hardware, stack.control_namespace), "utf-8")
    variables = {**domains.stack_environment(parameters.discovery), "TMPDIR": str(folder)}
    launch = {"namespace": stack.namespace, "control_namespace": stack.control_namespace}
    dump(folder / "launch.yaml", {**launch, "environment": {**variables, **environment}})
    return stack


def describe(setup: Setup, hardware: str, control_namespace: str = "") -> str:
    """The robot's URDF with a ros2_control tag for `gazebo`, `mock` or the guard's `topics`.

    The arm's joints take position commands. With compliant servos in Gazebo, so does the gripper's,
    and the rest are not ros2_control's. Otherwise they are held.
    """
    robot = setup.robot
    arguments = {"hardware": hardware, "guard": f"{control_namespace}/guard"}
    with _xacro_lock:
        tags = xacro.process_file(str(CONFIG / "ros2_control.xacro"), mappings=arguments)
    control = ET.fromstring(tags.toxml())[0]
    start = robot.sleep if setup.options.real and robot.sleep is not None else robot.home
    compliant = setup.compliant and hardware == "gazebo"
    for index in commanded_joints(robot) if compliant else range(len(robot.joints)):
        name = robot.joints[index]
        joint = ET.SubElement(control, "joint", name=name)
        if name in robot.mimics:
            joint.set("mimic", "false")  # it is held like its leader
        if index < robot.dof or hardware == "gazebo":  # which holds what it could command
            ET.SubElement(joint, "command_interface", name="position")
        position = ET.SubElement(joint, "state_interface", name="position")
        if hardware != "topics":
            ET.SubElement(position, "param", name="initial_value").text = str(start[index])
        ET.SubElement(joint, "state_interface", name="velocity")
    urdf = ET.fromstring(robot.urdf)
    urdf.append(control)
    return ET.tostring(urdf, encoding="unicode")


def dump(path: Path, values: object) -> Path:
    """Write YAML in its JSON form, in which a name such as `y` stays text."""
    path.write_text(json.dumps(values, ensure_ascii=False, indent=1), "utf-8")
    return path
