"""An arm behind a controller manager and its trajectory controller."""

import json
import tempfile
from typing import Any

import yaml
from control_msgs.action import FollowJointTrajectory
from controller_manager_msgs import srv
from rcl_interfaces.srv import GetParameterTypes, SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from trajectory_msgs.msg import JointTrajectoryPoint

from armgym.arrays import Array
from armgym.errors import BackendError
from armgym.model.servos import commanded_joints
from armgym.paths import CONFIG
from armgym.ros.arm_interface import ArmInterface
from armgym.ros.blocking_node import BlockingNode, GoalClient
from armgym.ros.stack import Stack

CONTROLLER, BROADCASTER = "arm_controller", "joint_state_broadcaster"

START_TIMEOUT = 30.0
"""Seconds for the controller manager to appear, with its hardware loaded."""
MANAGER_TIMEOUT = 10.0
GOAL_TIMEOUT = 3.0
FOREVER = 1e8


class Ros2ControlArm(ArmInterface):
    """Loads, switches and commands the controllers. Subclasses know the hardware.

    Attributes:
        ros: A node for the waits inside the arm node's callbacks.
    """

    def __init__(self, node: Any, stack: Stack) -> None:
        self.stack, self.setup = stack, stack.setup
        self.ros = BlockingNode("_arm_client", stack.control_namespace, node.context)
        self._controllers = [CONTROLLER, *[BROADCASTER] * (stack.parameters.hardware == "mock")]
        robot = self.setup.robot
        self._commanded = commanded_joints(robot) if self.setup.compliant else [*range(robot.dof)]
        joints = [robot.joints[index] for index in self._commanded]

        settings = yaml.safe_load((CONFIG / "controllers.yaml").read_bytes())
        self.parameters: dict[str, Any] = settings
        # An arm that trails its command would jerk at the start of a ramp from where it stands.
        trails = stack.real or self.setup.compliant
        own = {"joints": joints, "interpolate_from_desired_state": trails}
        settings[f"/**/{CONTROLLER}"]["ros__parameters"] |= own
        self._file = tempfile.NamedTemporaryFile("w", suffix=".yaml")  # noqa: SIM115

        self._goals = GoalClient(
            self.ros, FollowJointTrajectory, f"{CONTROLLER}/follow_joint_trajectory"
        )
        self._goal = FollowJointTrajectory.Goal()
        self._goal.trajectory.joint_names = joints
        self._barrier = GetParameterTypes, f"{CONTROLLER}/get_parameter_types"

    def parameter_file(self) -> str:
        """The path of a file that holds `parameters`."""
        if not self._file.tell():
            json.dump(self.parameters, self._file, ensure_ascii=False)  # quotes a joint called `y`
            self._file.flush()
        return self._file.name

    def pump(self) -> None:
        """Run the manager's update loop, where it does not run by itself."""

    def load(self) -> None:
        """Load and configure those of the controllers that are not yet."""
        files = [
            Parameter(f"{name}.params_file", value=[self.parameter_file()]).to_parameter_msg()
            for name in self._controllers
        ]
        states = self._states(START_TIMEOUT)
        request = SetParameters.Request(parameters=files)
        self.ros.ask(SetParameters, "controller_manager/set_parameters", request, MANAGER_TIMEOUT)
        for name in self._controllers:
            if name not in states:
                self._manage(srv.LoadController, "load_controller", name=name)
            if states.get(name, "unconfigured") == "unconfigured":
                self._manage(srv.ConfigureController, "configure_controller", name=name)

    def unload(self) -> None:
        """Unload the controllers."""
        for name in self._controllers:
            self._manage(srv.UnloadController, "unload_controller", name=name)

    def activate(self) -> None:
        """Start the controllers, which hold the measured pose."""
        self._switch("activate_controllers", "inactive")
        self._goals.find()
        self.ros.ask(*self._barrier, GetParameterTypes.Request(), MANAGER_TIMEOUT)

    def deactivate(self) -> None:
        """Stop the controllers. The hardware keeps its last command."""
        self._switch("deactivate_controllers", "active")

    def send(self, *waypoints: tuple[Array, float], timeout: float = GOAL_TIMEOUT) -> None:
        """Have the controller accept straight ramps through poses, shape (1, joints), at times."""
        points = self._goal.trajectory.points = [JointTrajectoryPoint() for _ in waypoints]
        for point, (pose, seconds) in zip(points, waypoints, strict=True):
            point.positions.fromlist(pose[0].take(self._commanded).tolist())
            time = point.time_from_start
            time.sec, time.nanosec = divmod(round(seconds * 1e9), 10**9)
        self._goals.send(self._goal, timeout)

    def send_and_hold(self, target: Array, seconds: float, timeout: float = GOAL_TIMEOUT) -> None:
        """Send a ramp to a controller that runs on the wall clock, in a goal that never ends.

        A goal that ends in the same cycle in which the next arrives makes the controller drop that
        one, and a ramp ends just when the next is due.
        """
        self.send((target, seconds), (target, FOREVER), timeout=timeout)

    def barrier(self) -> None:
        """Return once the controller has the last goal. Its acceptance leaves before that."""
        self.ros.call(*self._barrier, GetParameterTypes.Request(), GOAL_TIMEOUT)

    def close(self) -> None:
        """Leave the graph. The controller goes on holding."""
        self.ros.close()
        self._file.close()

    def _states(self, seconds: float = MANAGER_TIMEOUT) -> dict[str, str]:
        request = srv.ListControllers.Request()
        name = "controller_manager/list_controllers"
        listed = self.ros.ask(srv.ListControllers, name, request, seconds).controller
        return {controller.name: controller.state for controller in listed}

    def _switch(self, field: str, state: str) -> None:
        states = self._states()
        if names := [name for name in self._controllers if states.get(name) == state]:
            self._manage(
                srv.SwitchController,
                "switch_controller",
                strictness=srv.SwitchController.Request.STRICT,
                timeout=Duration(seconds=MANAGER_TIMEOUT / 2).to_msg(),
                **{field: names},
            )

    def _manage(self, kind: Any, service: str, **fields: Any) -> None:
        name, request = f"controller_manager/{service}", kind.Request(**fields)
        response = self.ros.call(kind, name, request, MANAGER_TIMEOUT, meanwhile=self.pump)
        if not response.ok:
            why = getattr(response, "message", "") or "see its log"
            what = fields.get("name", CONTROLLER)
            raise BackendError(f"the controller manager refused {service} of {what}: {why}")
