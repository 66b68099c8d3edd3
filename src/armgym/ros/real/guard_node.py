"""The guard node: the only thing that talks to xs_sdk."""

import itertools
import json
import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

from armgym.arrays import Array
from armgym.core import State
from armgym.errors import ConfigError
from armgym.failure import Failure
from armgym.ros import messages, running
from armgym.ros.real import motors
from armgym.ros.real.guard import FAR_BEHIND, Guard
from armgym.ros.real.stop_socket import STOPPED, StopSocket
from armgym.ros.stack import Stack
from armgym_ros.msg import ArmState
from armgym_ros.srv import Stop

CHECK_PERIOD = 0.02
POLL_PERIOD = 0.25
"""Seconds between questions to the driver. Each holds up its bus for a few milliseconds."""
DIAGNOSTICS_PERIOD = 1.0
HEARTBEAT = 0.1
"""Seconds without a state after which the guard reports all the same."""
RESTING = 0.15
"""Radians from the sleep pose within which the arm counts as parked."""

RAISED = (
    "The arm holds its pose, and falls if its power goes off or its driver starts again. Park it "
    "first: if the driver still runs, launch with join_driver:=true and run `armgym park`; if not, "
    "support the arm, switch it off and lay it in its sleep pose."
)


class GuardNode(Node):
    """Puts a `Guard` between the hardware plugin's topics and the driver's.

    On mock hardware there is no driver: the broadcaster's states stand for the commands too.
    """

    def __init__(self, stack: Stack, tracking_tolerance: float, context: Any) -> None:
        if not 0 < tracking_tolerance < FAR_BEHIND:
            raise ConfigError(
                f"tracking_tolerance should be between 0 and {FAR_BEHIND}, not {tracking_tolerance}"
            )
        self._bell = StopSocket(stack.namespace)
        super().__init__("guard", namespace=stack.control_namespace, context=context)
        self._setup, robot = stack.setup, stack.setup.robot
        self._arm = list(robot.joints[: robot.dof])
        self._guard = Guard(stack.setup, tracking_tolerance)
        self._announced: Failure | None = None
        self._unfit: str | None = None
        self._driver = None
        states = "joint_state_broadcaster/joint_states"
        self._exclusive: list[str] = []
        if stack.hardware == "driver":
            from armgym.ros.real.driver import Driver

            self._driver = Driver(self, stack.namespace)
            self._driver.take_command()
            self._unfit = f"no driver answers at {stack.namespace}: run `armgym doctor`"
            states = f"{stack.namespace}/joint_states"
            self._exclusive = [states, self._driver.topic, self.resolve_topic_name("~/commands")]
            self._registers = itertools.cycle(motors.REGISTERS)
            self.create_timer(POLL_PERIOD, self._poll)
            self.create_subscription(JointState, "~/commands", self._relay, 1)

        self.create_subscription(JointState, states, self._see, qos_profile_sensor_data)
        self._believed = self.create_publisher(JointState, "~/joint_states", 1)
        self._status = self.create_publisher(ArmState, "~/state", 1)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.create_service(Trigger, "~/ready", self._ready)
        self.create_service(SetBool, "~/follow", self._follow)
        self.create_service(Stop, "~/stop", self._stop)
        self.create_service(Trigger, "~/recover", self._recover)
        self.create_timer(CHECK_PERIOD, self._check)
        self.create_timer(DIAGNOSTICS_PERIOD, self._diagnose)

    def close(self) -> None:
        """Say what the user has to know. The servos hold their last command."""
        robot = self._setup.robot
        if not self._driver or self._guard.senses.believed_at is None:
            return
        away = abs(self._guard.senses.position - robot.sleep) if robot.sleep is not None else None
        parked = away is not None and away[: robot.dof].max() < RESTING
        print("The arm is parked. It can be switched off." if parked else RAISED, flush=True)

    def _see(self, message: Any) -> None:
        stamp = messages.nanoseconds(message.header.stamp) / 1e9
        if self._guard.see(time.monotonic(), stamp, message.name, message.position):
            senses = self._guard.senses
            believed = JointState(header=message.header, name=self._setup.robot.joints)
            believed.position, believed.velocity = (
                senses.position.tolist(),
                senses.velocity.tolist(),
            )
            self._believed.publish(believed)
            self._report()
        if not self._driver:
            self._relay(message)

    def _relay(self, message: Any) -> None:
        self._send(self._guard.filter(time.monotonic(), message.name, message.position))

    def _check(self) -> None:
        if self._bell.stop_requested():
            self._guard.stop(**STOPPED)
        now = time.monotonic()
        self._send(self._guard.check(now))
        if now - (self._guard.senses.believed_at or 0) > HEARTBEAT:
            self._report()

    def _send(self, command: Array | None) -> None:
        if command is not None and self._driver:
            self._driver.command(command)
        if self._guard.fault is not self._announced:
            self._announce()

    def _announce(self) -> None:
        self._announced = self._guard.fault
        if fault := self._guard.fault:
            self._guard.fault = self._announced = Failure(
                fault.kind, f"{fault.message}. {_save(self._guard.record())}", recoverable=False
            )
            self.get_logger().error(f"{fault.kind}: {self._announced.message}")
        self._report()

    def _report(self) -> None:
        senses, fault = self._guard.senses, self._guard.fault
        state = State(senses.position[None], senses.velocity[None], {0: fault} if fault else {})
        self._status.publish(messages.pack(state, round(senses.stamp * 1e9)))

    def _poll(self) -> None:
        driver = self._driver
        if not (driver and driver.is_up()):
            return
        if self._unfit or self._guard.output is None or self._guard.fault:
            driver.ask_info(
                lambda info: driver.ask_register("Profile_Velocity", partial(self._judge, info))
            )
        register = next(self._registers)
        driver.ask_register(register, partial(self._note, register))
        if self._guard.output is not None and (rival := self._rival()):
            self._guard.stop("unsafe_command", rival)
            self._send(None)

    def _judge(self, info: Any, velocities: list[int]) -> None:
        period = self._setup.options.period
        self._unfit = motors.unfit_profile(info.mode, info.profile_type, velocities, period)
        if list(info.joint_names) != self._arm:
            self._unfit = f"the driver's arm is {list(info.joint_names)}, and ours is {self._arm}"

    def _note(self, register: str, values: list[int]) -> None:
        if len(values) == len(self._arm):
            self._guard.readings[register] = dict(zip(self._arm, values, strict=True))

    def _rival(self) -> str | None:
        """A second driver, guard or controller manager, or a script that talks to the driver."""
        for topic in self._exclusive:
            names = sorted(info.node_name for info in self.get_publishers_info_by_topic(topic))
            if len(names) > 1:
                return (
                    f"{topic} has several publishers ({', '.join(names)}): end the others. ROS "
                    "takes 20 s to forget one that was killed"
                )
        return None

    def _ready(self, _: Any, response: Any) -> Any:
        """Whether the controller may start: the driver suits us, and the arm is seen and sound."""
        failure = self._guard.unready(time.monotonic()) if self._driver else None
        problem = self._unfit or self._rival() or (failure.message if failure else None)
        return _answer(response, problem)

    def _follow(self, request: Any, response: Any) -> Any:
        """Resume or pause. Neither clears a fault."""
        self._guard.pause()
        if not request.data:
            return _answer(response, None)
        problem = self._unfit or self._rival() or self._guard.resume(time.monotonic())
        return _answer(response, problem)

    def _stop(self, request: Any, response: Any) -> Any:
        self._guard.stop(request.kind or "stopped", request.message)
        self._send(None)
        return response

    def _recover(self, _: Any, response: Any) -> Any:
        problem = self._unfit or self._rival() or self._guard.recover(time.monotonic())
        self._send(None)
        return _answer(response, problem)

    def _diagnose(self) -> None:
        guard, level = self._guard, "OK"
        summary = "paused" if guard.output is None else "following"
        if failure := guard.fault or guard.unready(time.monotonic()):
            level, summary = "ERROR", failure.message
        elif warning := self._unfit or motors.trouble(guard.readings, motors.WARM):
            level, summary = "WARN", warning if isinstance(warning, str) else "the motors are warm"
        values = {
            f"{motor} {register}": guard.readings.get(register, {}).get(motor, "unknown")
            for register in motors.REGISTERS
            for motor in self._arm
        }
        self._diagnostics.publish(messages.diagnostics(self, level, summary, values))


def _answer(response: Any, problem: str | None) -> Any:
    response.success, response.message = not problem, problem or ""
    return response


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


def main() -> int:
    """Run the node until a signal comes."""
    parser = Stack.parser(__doc__)
    parser.add_argument("--tracking-tolerance", type=float, required=True)
    given = parser.parse_args()
    return running.run(
        lambda context: GuardNode(Stack.parsed(given), given.tracking_tolerance, context)
    )


if __name__ == "__main__":
    sys.exit(main())
