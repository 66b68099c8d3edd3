"""A stack's settings, which its nodes take as ROS parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field

from armgym.core import Setup
from armgym.model.scene import Scene
from armgym.settings.checking import NonNegative, Positive, Settings, read_yaml
from armgym.settings.options import Options

Hardware = Literal["gazebo", "mock", "embedded", "xs_sdk", "xs_sdk_sim", "forward_controller"]

DRIVERS = ("xs_sdk", "xs_sdk_sim", "forward_controller")
"""The kinds of hardware that stand for a real arm, behind the guard."""


class Parameters(Settings):
    """The parameters of the arm node and of the guard. `ros2 param describe` shows these texts."""

    hardware: Hardware = Field(
        "gazebo",
        description="gazebo or mock under ros2_control, embedded for Gazebo without it, or a real "
        "arm's driver: xs_sdk, xs_sdk_sim or forward_controller",
    )
    robot: str = Field("rx200", description="A robot's name, or its file")
    config: str = Field("", description="A configuration file")
    scene: str = Field("", description="A file with the objects, obstacles and markers of a task")
    servos: Literal["ideal", "compliant"] = Field("ideal", description="Of a simulated arm")
    camera: str | list[str] = Field(
        "", description="The simulated camera that runs, as a name or a file, or a list of them"
    )
    environment_loop_rate: Positive = Field(10.0, description="Loop periods a second")
    action_speed: NonNegative = Field(0.0, description="Seconds for a move; 0 is one period")
    realtime_mode: bool = Field(False, description="Run on the wall clock")
    gazebo_gui: bool = Field(False, description="Open Gazebo's viewer")
    discovery: Literal["LOCALHOST", "SUBNET"] = Field(
        "LOCALHOST", description="Whether the launch has let other machines reach the stack"
    )
    tracking_tolerance: Positive = Field(
        0.03, description="Radians that a still joint may be from its command"
    )
    motor_configs: str = Field("", description="xs_sdk's motor file; by default, the vendor's")
    ready_message: str = Field("", description="Logged once the arm node is ready")


@dataclass(frozen=True)
class Stack:
    """One arm's nodes.

    Attributes:
        namespace: Of the arm node, the driver and the joint states. It is absolute.
    """

    parameters: Parameters
    namespace: str

    @classmethod
    def of_node(cls, node: Any) -> Self:
        """Declare the parameters on `node`, read-only, and take their values."""
        from rcl_interfaces.msg import ParameterDescriptor

        values = {}
        for name, field in Parameters.model_fields.items():
            about = ParameterDescriptor(
                description=field.description, read_only=True, dynamic_typing=True
            )
            values[name] = node.declare_parameter(name, field.default, about).value
        return cls(Parameters.checked(values, "parameters"), node.get_namespace())

    @property
    def real(self) -> bool:
        """Whether the arm is behind the guard."""
        return self.parameters.hardware in DRIVERS

    @property
    def control_namespace(self) -> str:
        """Of the controllers and the guard. A real arm's differs, so no simulation can reach it."""
        return f"{self.namespace}/real" if self.real else self.namespace

    @cached_property
    def setup(self) -> Setup:
        """The robot, the configuration and the timing that the parameters name."""
        given = self.parameters
        options = {
            "robot": given.robot,
            "real": self.real,
            "config": given.config or None,
            "environment_loop_rate": given.environment_loop_rate,
            "action_cycle_time": 1 / given.environment_loop_rate,
            "action_speed": given.action_speed or None,
            "realtime_mode": given.realtime_mode or self.real,
            "gazebo_gui": given.gazebo_gui,
            "servos": given.servos,
        }
        if given.camera:
            options |= {"camera": given.camera, "observation_mode": "rgbd+state"}
        scene = Scene.checked(read_yaml(given.scene), given.scene) if given.scene else Scene()
        return Setup.load(Options.checked(options, "parameters"), task_scene=lambda _: scene)


def namespace(setup: Setup) -> str:
    """The absolute ROS namespace of a setup's arm."""
    return "/" + (setup.options.namespace or setup.robot.name).strip("/")
