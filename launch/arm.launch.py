"""What the simulated and the real stack share. Launch `reach_sim` or `reach_real`, not this.

`ros2` runs under the system's Python, which has no gymnasium, so this file does not import armgym.
The nodes run under $ARMGYM_PYTHON, or else the `python3` of the active venv.
"""

import json
import os
import subprocess
from pathlib import Path

import yaml
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessStart
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(__file__).resolve().parents[1] / "config"
PYTHON = [os.environ.get("ARMGYM_PYTHON", "python3"), "-P", "-m"]
FLAG = {"default_value": "false", "choices": ["true", "false"]}

# On several cores xs_sdk_sim's threads fight over the GIL, and its states stall for up to 0.5 s.
ONE_CORE = f"taskset --cpu-list {max(os.sched_getaffinity(0))}"


def generate_launch_description():
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("robot", default_value="rx200", description="A robot's name or its file"),
            argument("namespace", default_value="", description="By default, the robot's name"),
            argument("config", default_value="", description="A configuration file, as `config=`"),
            argument("loop_rate", default_value="10", description="As `environment_loop_rate=`"),
            argument("action_speed", default_value="", description="As `action_speed=`"),
            argument("rviz", description="Open RViz", **FLAG),
            OpaqueFunction(function=stack),
        ]
    )


def stack(context):
    given = context.launch_configurations
    hardware, real = given["hardware"], given["real"] == "true"
    robot = given["robot"]
    name = yaml.safe_load(Path(robot).read_bytes())["name"] if Path(robot).suffix else robot
    namespace = "/" + (given["namespace"] or name).strip("/")
    if real:
        refuse_rivals(namespace, *["--starts-driver"] * bool(given["driver"]))
    options = {
        "robot": robot,
        "real": real,
        "namespace": namespace,
        "config": given["config"] or None,
        "environment_loop_rate": given["loop_rate"],
        "action_speed": given["action_speed"] or None,
        "realtime_mode": hardware != "gazebo" or given["realtime"] == "true",
        "gazebo_gui": hardware == "gazebo" and given["gui"] == "true",
    }
    if given.get("camera"):
        options |= {"camera": given["camera"], "observation_mode": "rgbd+state"}
    settings = [hardware, json.dumps(options)]

    # A simulation ends with any of its processes. On a real arm the rest stay, to hold and report.
    vital = {} if real else {"on_exit": Shutdown(reason="a process of the stack ended")}
    sim_time = {"use_sim_time": hardware == "gazebo"}

    def ours(module, *arguments, **extra):
        command = [*PYTHON, f"armgym.{module}", *arguments]
        return ExecuteProcess(cmd=command, name=module.split(".")[-1], output="screen", **extra)

    def described(_):
        """Runs while the arm node starts. If the settings are wrong, the arm node says why."""
        result = run("armgym.ros.description", *settings)
        if result.returncode:
            return None
        description = {"robot_description": ParameterValue(result.stdout, value_type=str)}
        nodes = [
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                namespace=namespace,
                parameters=[description, {"publish_frequency": 50.0}],
                ros_arguments=["--log-level", "warn"],
                **vital,
            )
        ]
        if given.get("driver"):
            nodes.append(
                Node(
                    package="interbotix_xs_sdk",
                    executable=given["driver"],
                    name="xs_sdk",
                    namespace=namespace,
                    parameters=[
                        description,
                        {
                            "motor_configs": motor_configs(given, name),
                            "mode_configs": str(CONFIG / "xs_modes.yaml"),
                            "load_configs": False,  # true would rewrite the motors' EEPROM
                        },
                    ],
                    prefix=ONE_CORE if given["driver"] == "xs_sdk_sim.py" else None,
                    output="screen",
                    respawn=False,  # a starting driver cuts the torque
                )
            )
        return nodes

    arm = ours("ros.arm_node", *settings, "--autostart", on_exit=Shutdown(reason="no arm node"))
    actions = [
        RegisterEventHandler(
            OnProcessStart(target_action=arm, on_start=[OpaqueFunction(function=described)])
        ),
        arm,
    ]
    if hardware != "gazebo":  # Gazebo's controller manager is a plugin, inside the arm node
        actions.append(
            Node(
                package="controller_manager",
                executable="ros2_control_node",
                namespace=f"{namespace}/real" if real else namespace,
                parameters=[str(CONFIG / "controllers.yaml")],
                remappings=[("robot_description", f"{namespace}/robot_description")],
                ros_arguments=["--log-level", "warn"],
                output="screen",
                **vital,
            )
        )
    if real:
        tolerance = f"--tracking-tolerance={given['tracking_tolerance']}"
        actions.append(ours("ros.real.guard_node", *settings, tolerance))
    if given["rviz"] == "true":
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(CONFIG / "arm.rviz")],
                parameters=[sim_time],
            )
        )
    if given.get("demo") == "true":
        demo = ["demo", "--attach", "--no-render", f"--namespace={namespace}", f"--robot={robot}"]
        demo += [f"--config={given['config']}"] if given["config"] else []
        demo += ["--realtime"] if options["realtime_mode"] else []
        actions.append(ExecuteProcess(cmd=[*PYTHON, "armgym", *demo], name="demo", output="screen"))
    return actions


def run(*command):
    result = subprocess.run([*PYTHON, *command], capture_output=True, text=True, check=False)
    if "No module named 'armgym'" in result.stderr:
        raise RuntimeError(f"{PYTHON[0]} has no armgym: activate its venv, or set ARMGYM_PYTHON")
    return result


def refuse_rivals(*arguments):
    result = run("armgym.ros.real.preflight", *arguments)
    if result.returncode:
        raise RuntimeError(result.stderr.strip())


def motor_configs(given, name):
    from ament_index_python import get_package_share_path

    return given["motor_configs"] or str(
        get_package_share_path("interbotix_xsarm_control") / "config" / f"{name}.yaml"
    )
