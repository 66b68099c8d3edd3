"""The processes of a stack. Launch `sim.launch.py` or `real.launch.py`, which include this.

`ros2` runs under the system's Python, which has no gymnasium, so this file does not import armgym.
The nodes run under $ARMGYM_PYTHON, or else the `python3` of the active venv. `armgym.launching`
writes their parameters to a folder, unless an env has done so and passes that as `stack:=`.
"""

import os
import shutil
import subprocess
import tempfile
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
from launch.event_handlers import OnProcessIO, OnShutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(__file__).resolve().parents[1] / "config"
PYTHON = [os.environ.get("ARMGYM_PYTHON", "python3"), "-P", "-m"]
QUIET = ["--log-level", "warn"]

# `ros2 launch` ends its processes only on Ctrl-C. With this the kernel does, however it ends.
ENDS_WITH_US = "setpriv --pdeathsig KILL"
# On several cores xs_sdk_sim's threads fight over the GIL, and its states stall for up to 0.5 s.
ONE_CORE = f"taskset --cpu-list {max(os.sched_getaffinity(0))}"


def generate_launch_description():
    described = {
        "robot": "A robot's name or its file; by default, the id's",
        "namespace": "By default, the robot's name",
        "config": "A configuration file, as `config=`",
        "loop_rate": "As `environment_loop_rate=`",
        "action_speed": "As `action_speed=`",
    }
    return LaunchDescription(
        [
            *(argument(name, about) for name, about in described.items()),
            argument("rviz", "Open RViz", "false", "true"),
            argument(
                "discovery", "SUBNET lets other machines reach the stack", "LOCALHOST", "SUBNET"
            ),
            OpaqueFunction(function=begin),
        ]
    )


def argument(name, about, *choices):
    """The first choice is the default."""
    default = choices[0] if choices else ""
    return DeclareLaunchArgument(
        name, default_value=default, description=about, choices=choices or None
    )


def begin(context):
    given = dict(context.launch_configurations)
    if "stack" in given:
        return Processes(Path(given["stack"]), given).all()
    folder = Path(tempfile.mkdtemp(prefix="armgym_"))

    def clean_up(*_):
        shutil.rmtree(folder, ignore_errors=True)

    def start():
        words = [f"{name}:={value}" for name, value in given.items() if isinstance(value, str)]
        command = [*PYTHON, "armgym.launching", folder, *words]
        result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        if result.returncode:
            clean_up()
            if "No module named 'armgym'" in result.stderr:
                raise RuntimeError(
                    f"{PYTHON[0]} has no armgym: activate its venv, or set ARMGYM_PYTHON"
                )
            raise RuntimeError(result.stderr.strip())
        return Processes(folder, given).all()

    cleanup = RegisterEventHandler(OnShutdown(on_shutdown=clean_up))
    if given.get("use_bench") != "true":
        return [cleanup, *start()]

    given["port"] = str(folder / "bench")  # whatever was asked for
    settings = [f"--settings={given['bench']}"] if given["bench"] else []
    bench = ExecuteProcess(
        cmd=[*PYTHON, "armgym.bench", given["port"], *settings],
        name="bench",
        prefix=ENDS_WITH_US,
        output="screen",
        on_exit=Shutdown(reason="the bench ended"),
    )
    listening = OnProcessIO(
        target_action=bench, on_stdout=lambda said: start() if b"listens" in said.text else None
    )
    return [cleanup, RegisterEventHandler(listening), bench]


class Processes:
    """Those of the stack whose files are in `folder`."""

    def __init__(self, folder, given):
        self.folder, self.given = folder, given
        layout = yaml.safe_load((folder / "launch.yaml").read_bytes())
        self.namespace, self.control = layout["namespace"], layout["control_namespace"]
        self.common = {"prefix": ENDS_WITH_US, "additional_env": layout["environment"]}
        parameters = yaml.safe_load((folder / "parameters.yaml").read_bytes())
        self.parameters = parameters["/**"]["ros__parameters"]

    def all(self):
        hardware, real = self.parameters["hardware"], self.control != self.namespace
        # A simulation ends with any of its processes. On a real arm the rest stay, to report.
        vital = {} if real else {"on_exit": Shutdown(reason="a process of the stack ended")}
        actions = [
            self.ours("arm_node", self.namespace, on_exit=Shutdown(reason="no arm node")),
            self.state_publisher(self.namespace, "robot.urdf", **vital),
        ]
        if hardware != "gazebo":  # Gazebo's controller manager is a plugin, inside the arm node
            description = ("robot_description", f"{self.namespace}/robot_description")
            actions.append(self.controller_manager(self.control, remappings=[description], **vital))
        if real:
            actions.append(self.ours("real.guard_node", self.control))
        if self.given.get("start_driver") == "true":
            actions += self.mock_driver() if hardware == "forward_controller" else [self.xs_sdk()]
        if self.given["rviz"] == "true":
            actions.append(self.rviz())
        if self.given.get("demo") == "true":
            actions.append(self.demo())
        return actions

    def node(self, package, executable, namespace, **more):
        keywords = {**self.common, "exec_name": executable, "output": "screen", **more}
        return Node(package=package, executable=executable, namespace=namespace, **keywords)

    def python(self, name, *command, **more):
        return ExecuteProcess(
            cmd=[*PYTHON, *command], name=name, output="screen", **self.common, **more
        )

    def ours(self, module, namespace, **more):
        file = str(self.folder / "parameters.yaml")
        arguments = ["--ros-args", "-r", f"__ns:={namespace}", "--params-file", file]
        return self.python(module.split(".")[-1], f"armgym.ros.{module}", *arguments, **more)

    def description(self, file):
        text = (self.folder / file).read_text("utf-8")
        return {"robot_description": ParameterValue(text, value_type=str)}

    def state_publisher(self, namespace, file, **more):
        parameters = [self.description(file), {"publish_frequency": 50.0}]
        program = "robot_state_publisher"
        return self.node(
            program, program, namespace, parameters=parameters, ros_arguments=QUIET, **more
        )

    def controller_manager(self, namespace, **more):
        more |= {"parameters": [str(CONFIG / "controllers.yaml")], "ros_arguments": QUIET}
        return self.node("controller_manager", "ros2_control_node", namespace, **more)

    def xs_sdk(self):
        simulated = self.parameters["hardware"] == "xs_sdk_sim"
        parameters = {
            "motor_configs": self.parameters["motor_configs"],
            "mode_configs": str(CONFIG / "xs_modes.yaml"),
            "load_configs": False,  # true would rewrite the motors' whole EEPROM
        }
        return self.node(
            "interbotix_xs_sdk",
            "xs_sdk_sim.py" if simulated else "xs_sdk",
            self.namespace,
            name="xs_sdk",
            parameters=[self.description("robot.urdf"), parameters],
            prefix=f"{ENDS_WITH_US} {ONE_CORE}" if simulated else ENDS_WITH_US,
            respawn=False,  # a starting driver cuts the torque
        )

    def mock_driver(self):
        """A stock ros2_control node on mock components, with a forward position controller."""
        namespace = f"{self.namespace}/driver"
        states = f"joint_state_broadcaster/joint_states:={self.namespace}/joint_states"
        arguments = ["joint_state_broadcaster", "position_controller"]
        arguments += ["--param-file", str(self.folder / "driver.yaml")]
        arguments += ["--controller-ros-args", f"-r {states}"]
        return [
            self.state_publisher(
                namespace, "driver.urdf", remappings=[("/tf_static", "tf_static")]
            ),
            self.controller_manager(namespace),
            self.node(
                "controller_manager", "spawner", namespace, arguments=arguments, ros_arguments=QUIET
            ),
        ]

    def rviz(self):
        return self.node(
            "rviz2",
            "rviz2",
            self.namespace,
            arguments=["-d", str(CONFIG / "arm.rviz")],
            parameters=[{"use_sim_time": self.parameters["hardware"] == "gazebo"}],
            remappings=[("/clock", "clock")],
        )

    def demo(self):
        flags = yaml.safe_load((self.folder / "demo.yaml").read_bytes())
        return self.python("demo", "armgym", "demo", "--attach", "--no-render", *flags)
