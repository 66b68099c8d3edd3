"""Check a real arm's set-up without moving it."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from armgym import requirements
from armgym.core import Setup
from armgym.ros.real import motors
from armgym.ros.real.joint_state_filter import JointStateFilter

if TYPE_CHECKING:
    from armgym.ros.blocking_node import BlockingNode
    from armgym.ros.real.driver import Driver

PATIENCE = 5.0
ATTEMPTS = 5
LISTEN = 1.0
"""Seconds over which the state rate is measured."""
LEAST_RATE = 25.0
OLDEST_STATE = 0.1


class Finding(NamedTuple):
    """One check: what was seen or, if it failed, what to do."""

    subject: str
    passed: bool
    text: str


def examine(setup: Setup, namespace: str, port: Path) -> Iterator[Finding]:
    """The checks in order. It stops where the next ones could not run."""
    packages = ("controller_manager", "joint_trajectory_controller", "robot_state_publisher")
    problem = requirements.missing_for_client() or requirements.missing_packages(
        *packages, "joint_state_topic_hardware_interface"
    )
    if not problem and not requirements.has_package("interbotix_xs_msgs"):
        problem = "the Interbotix driver is not installed and sourced: see docs/real-arm.md"
    domain = os.environ.get("ROS_DOMAIN_ID", "0")
    yield Finding("ROS", not problem, problem or f"sourced, on ROS_DOMAIN_ID={domain}")
    yield _port(port)
    if problem:
        return

    from armgym.ros.blocking_node import BlockingNode
    from armgym.ros.real.driver import Driver

    with closing(BlockingNode("armgym_doctor", namespace)) as link:
        driver = Driver(link.node, namespace)
        if not link.spin(time.monotonic() + PATIENCE, driver.is_up):
            advice = "start `ros2 launch armgym_ros reach_real.launch.py`, on this ROS_DOMAIN_ID"
            yield Finding("driver", False, f"none answers at {namespace}: {advice}")
            return
        yield Finding("driver", True, f"answers at {namespace}")
        yield _states(link, setup)
        yield from _motors(link, driver, setup)


def _port(port: Path) -> Finding:
    if not port.exists():
        advice = "plug in the U2D2's USB cable, and install the vendor's udev rule"
        return Finding("port", False, f"{port} does not exist: {advice}")
    if not os.access(port, os.R_OK | os.W_OK):
        advice = "install the vendor's udev rule, or join the group `dialout` and log in again"
        return Finding("port", False, f"{port} cannot be opened: {advice}")
    return Finding("port", True, str(port))


def _states(link: "BlockingNode", setup: Setup) -> Finding:
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import JointState

    from armgym.ros.messages import nanoseconds

    senses = JointStateFilter(setup.robot)
    ages: list[float] = []

    def see(message: Any) -> None:
        stamp = nanoseconds(message.header.stamp) / 1e9
        ages.append(time.time() - stamp)
        senses.see(time.monotonic(), stamp, message.name, message.position)

    link.node.create_subscription(JointState, "joint_states", see, qos_profile_sensor_data)
    if not link.spin(time.monotonic() + PATIENCE, lambda: ages):
        return Finding("states", False, "none come: set publish_states in the motor configuration")
    ages.clear()
    link.spin(time.monotonic() + LISTEN)
    rate, age = len(ages) / LISTEN, sorted(ages or [LISTEN])[len(ages) // 2]
    seen = f"{rate:.0f} Hz, {1000 * age:.0f} ms old"
    if senses.doubt:
        return Finding(
            "states",
            False,
            f"{senses.doubt}: check the cables, lay the arm down, restart the driver",
        )
    if rate < LEAST_RATE:
        advice = "set the port's latency_timer to 1, as the vendor's udev rule does"
        return Finding("states", False, f"{seen}, under {LEAST_RATE:g} Hz: {advice}")
    if abs(age) > OLDEST_STATE:
        return Finding("states", False, f"{seen}: run the driver on this PC, and lighten its load")
    return Finding("states", True, seen)


def _motors(link: "BlockingNode", driver: "Driver", setup: Setup) -> Iterator[Finding]:
    answers: dict[str, Any] = {}
    registers = ("Profile_Velocity", *motors.REGISTERS)
    for _ in range(ATTEMPTS):  # a new client's first answers can be lost
        driver.ask_info(partial(answers.__setitem__, "info"))
        for name in registers:
            driver.ask_register(name, partial(answers.__setitem__, name))
        if link.spin(time.monotonic() + LISTEN, lambda: len(answers) > len(registers)):
            break
    else:
        advice = "lay the arm down, then restart it"
        yield Finding("motors", False, f"the driver does not answer: {advice}")
        return
    info, velocities = answers["info"], answers["Profile_Velocity"]
    unfit = motors.unfit_profile(info.mode, info.profile_type, velocities, setup.options.period)
    yield Finding("profile", not unfit, unfit or f"{info.mode}, {info.profile_type} {velocities}")

    readings = {
        name: dict(zip(info.joint_names, answers[name], strict=False)) for name in registers
    }
    if trouble := motors.trouble(readings):
        yield Finding("motors", False, trouble.message)
    elif any(len(readings[name]) < len(info.joint_names) for name in motors.REGISTERS):
        advice = "check the power and the cables between them (xs_sdk_sim has no such registers)"
        yield Finding("motors", False, f"their registers could not be read: {advice}")
    else:
        hottest = max(readings[motors.TEMPERATURE].values())
        yield Finding("motors", True, f"no errors, torque on, {hottest} °C at most")
