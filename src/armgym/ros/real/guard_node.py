"""The guard node: the only thing that commands the driver."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armgym.arrays import Array
from armgym.motion.sleep_corridor import is_resting
from armgym.ros import messages, running
from armgym.ros.real.drivers.base import Driver
from armgym.ros.real.drivers.forward_controller import ForwardController
from armgym.ros.real.dynamixel.motor_file import MotorFile
from armgym.ros.real.guard import Guard
from armgym.ros.real.stop_socket import STOPPED, StopSocket
from armgym.ros.stack import Stack
from armgym_ros.msg import GuardState
from armgym_ros.srv import Transition

CHECK_PERIOD = 0.02
RIVAL_PERIOD = 0.25
DIAGNOSTICS_PERIOD = 1.0
HEARTBEAT = 0.1
"""Seconds without a joint state after which the guard publishes its own state all the same."""

RAISED = (
    "The arm holds its pose, and falls if its power goes off or its driver starts again. Park it "
    "first: if the driver still runs, launch with join_driver:=true and run `armgym park`; if not, "
    "support the arm, switch it off and lay it in its sleep pose."
)


class GuardNode(Node):
    """Puts a `Guard` between the hardware plugin's topics and the driver's."""

    def __init__(self, context: Any) -> None:
        super().__init__("guard", context=context)
        stack = Stack(Stack.of_node(self).parameters, self.get_namespace().removesuffix("/real"))
        self._stop_socket = StopSocket(stack.namespace)
        self._robot, self._driver = stack.setup.robot, _connect(self, stack)
        self._guard = Guard(stack.setup, stack.parameters.tracking_tolerance, self._driver.health)
        self._announced, self._fault_message = 0, ""

        states = f"{stack.namespace}/joint_states"
        ours = [self.resolve_topic_name(f"~/{name}") for name in ("commands", "target")]
        self._exclusive = [states, self._driver.command_topic, *ours]
        self.create_subscription(JointState, states, self._on_state, qos_profile_sensor_data)
        self.create_subscription(JointState, "~/commands", self._on_command, 1)
        self.create_subscription(Float64MultiArray, "~/target", self._on_target, 10)
        self._joint_states = self.create_publisher(JointState, "~/joint_states", 1)
        self._states = self.create_publisher(GuardState, "~/state", 1)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.create_service(Transition, "~/transition", self._transition)
        self.create_timer(CHECK_PERIOD, self._check)
        self.create_timer(RIVAL_PERIOD, self._check_for_rivals)
        self.create_timer(DIAGNOSTICS_PERIOD, self._diagnose)

    def close(self) -> None:
        """Say whether the arm may be switched off. The servos hold their last goals."""
        if (states := self._guard.states).stamp:
            parked = is_resting(self._robot, states.position)
            print("The arm is parked. It can be switched off." if parked else RAISED, flush=True)

    def _on_state(self, message: Any) -> None:
        stamp = messages.nanoseconds(message.header.stamp) / 1e9
        if self._guard.on_state(time.monotonic(), stamp, message.name, message.position):
            state = self._publish_state()
            joints = JointState(header=message.header, name=self._robot.joints)
            joints.position, joints.velocity = state.position, state.velocity
            self._joint_states.publish(joints)

    def _on_command(self, message: Any) -> None:
        self._send(self._guard.on_command(time.monotonic(), message.name, message.position))

    def _on_target(self, message: Any) -> None:
        if len(message.data) == self._robot.dof and np.isfinite(message.data).all():
            self._guard.on_target(time.monotonic(), np.array(message.data))

    def _check(self) -> None:
        if self._stop_socket.stop_requested():
            self._guard.stop(*STOPPED)
        now = time.monotonic()
        self._send(self._guard.check(now))
        self._driver.poll(now, self._guard.following)
        if now - self._guard.states.accepted_at > HEARTBEAT:
            self._publish_state()

    def _check_for_rivals(self) -> None:
        if self._guard.following and (rival := self._rival()):
            self._guard.stop("unsafe_command", rival)

    def _send(self, goals: Array | None) -> None:
        if goals is not None:
            self._driver.command(goals)
        if self._guard.fault_count != self._announced:
            self._publish_state()

    def _publish_state(self) -> Any:
        guard, states = self._guard, self._guard.states
        if guard.last_fault and guard.fault_count != self._announced:
            self._announced = guard.fault_count
            self._fault_message = f"{guard.last_fault.message}. {_save(guard.record())}"
            self.get_logger().error(f"{guard.last_fault.kind}: {self._fault_message}")
        message = GuardState(
            sent_ns=time.monotonic_ns(),
            stamp_ns=round(states.stamp * 1e9),
            mode=guard.mode.value,
            fault_count=guard.fault_count,
            fault_kind=guard.last_fault.kind if guard.last_fault else "",
            fault_message=self._fault_message,
        )
        message.position.fromlist(states.position.tolist())
        message.velocity.fromlist(states.velocity.tolist())
        self._states.publish(message)
        return message

    def _transition(self, request: Any, response: Any) -> Any:
        guard, asked, refusal = self._guard, request.transition, None
        if asked == request.STOP:
            guard.stop(request.fault_kind or STOPPED[0], request.fault_message)
        elif asked == request.PAUSE:
            guard.pause()
        elif asked == request.RESUME:
            refusal = self._setup_problem() or guard.resume(time.monotonic())
        elif asked == request.RECOVER:
            refusal = self._setup_problem() or guard.recover(time.monotonic())
        else:
            refusal = self._problem()
        response.state, response.refusal = self._publish_state(), refusal or ""
        return response

    def _problem(self) -> str | None:
        """A motor in alarm tells none of its settings, so then the alarm is what is reported."""
        failure = self._guard.arm_problem(time.monotonic())
        seen = self._guard.states.rejection or self._driver.health.answers
        if failure and seen and not self._driver.has_answered:
            return failure.message
        return self._setup_problem() or (failure.message if failure else None)

    def _setup_problem(self) -> str | None:
        return self._rival() or self._driver.setup_problem()

    def _rival(self) -> str | None:
        """A second driver, guard or controller manager, or a script that talks to the driver."""
        for topic in self._exclusive:
            if self.count_publishers(topic) > 1:
                names = sorted(info.node_name for info in self.get_publishers_info_by_topic(topic))
                return (
                    f"{topic} has several publishers ({', '.join(names)}): end the others. ROS "
                    "takes 20 s to forget one that was killed"
                )
        return None

    def _diagnose(self) -> None:
        guard, health = self._guard, self._driver.health
        level, summary = "OK", guard.mode.value
        problems = (guard.fault.message if guard.fault else None, self._problem())
        if any(problems):
            level, summary = "ERROR", ". Now ".join(dict.fromkeys(filter(None, problems)))
        elif warning := health.warning():
            level, summary = "WARN", warning
        values = {"fault_count": guard.fault_count, **health.readings()}
        self._diagnostics.publish(messages.diagnostics(self, level, summary, values))


def _connect(node: Any, stack: Stack) -> Driver:
    given = stack.parameters
    if given.hardware == "forward_controller":
        return ForwardController(node, stack.namespace)
    from armgym.ros.real.drivers.interbotix import Interbotix

    has_motors = given.hardware == "xs_sdk"
    motors = MotorFile.find(stack.setup.robot.name, given.motor_configs) if has_motors else None
    driver = Interbotix(node, stack.namespace, stack.setup, motors)
    driver.take_command()
    return driver


def _save(record: dict[str, Any]) -> str:
    """Write a fault's record, and say where. A full disk must not end the guard."""
    folder = Path(os.environ.get("ROS_HOME", "~/.ros")).expanduser() / "armgym"
    path = folder / f"fault-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09d}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record, indent=1))
    except OSError as error:
        return f"The last states and commands could not be saved: {error}"
    return f"The last states and commands are in {path}"


if __name__ == "__main__":
    sys.exit(running.run(GuardNode))
