"""Check a real arm's set-up without moving it: through its driver if one runs, else on its bus."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from armgym import requirements
from armgym.core import Setup
from armgym.ros import domains
from armgym.ros.real.dynamixel.bus import FIX_LATENCY, examine_bus, port_user
from armgym.ros.real.dynamixel.health import DynamixelHealth
from armgym.ros.real.dynamixel.motor_file import MotorFile
from armgym.ros.real.finding import Finding
from armgym.ros.real.joint_state_filter import JointStateFilter
from armgym.ros.real.preflight import DISCOVERY, driver_appears
from armgym.ros.stack import namespace

if TYPE_CHECKING:
    from armgym.ros.blocking_node import BlockingNode

LISTEN = 1.0
"""Seconds over which the state rate is measured."""
QUESTIONS = 4.0
"""Seconds for the driver to answer about every motor."""
FEWEST_ANSWERS = 8
"""About each motor in that time. With fewer, a missing reading says nothing of the motor."""
LEAST_RATE = 25.0
OLDEST_STATE = 0.1


def examine(setup: Setup, motor_configs: str, port: Path | None) -> Iterator[Finding]:
    """The checks in order. It stops where the next ones could not run."""
    problem = requirements.missing_for_real_arm()
    yield Finding("ROS", not problem, problem or f"sourced, on ROS_DOMAIN_ID={domains.current()}")
    if problem and not motor_configs:
        return
    motors = MotorFile.find(setup.robot.name, motor_configs)
    port = port or motors.port
    if not problem and (port_user(port) or not port.exists()):
        from armgym.ros.blocking_node import BlockingNode

        with closing(BlockingNode("armgym_doctor", namespace(setup), loopback=True)) as ros:
            if driver_appears(ros, DISCOVERY):
                yield Finding("driver", True, f"runs at {namespace(setup)}")
                yield from _through_driver(ros, setup, motors)
                return
    yield from examine_bus(port, motors, setup.robot)


def _through_driver(ros: "BlockingNode", setup: Setup, motors: MotorFile) -> Iterator[Finding]:
    from armgym.ros.real.drivers.interbotix import Interbotix

    states, has_motors = _states(ros, setup)
    yield states
    if not states.passed:
        return
    driver = Interbotix(ros.node, namespace(setup), setup, motors if has_motors else None)
    health, deadline = driver.health, time.monotonic() + QUESTIONS
    while (now := time.monotonic()) < deadline and (health.fault(now) or not driver.has_answered):
        driver.poll(now, following=False)
        ros.spin(now + 0.005)
    fault = health.fault(time.monotonic())
    if not driver.is_up():
        yield Finding("motors", False, "the joint states are not xs_sdk's, so no motor can be read")
    elif (fault or not driver.has_answered) and health.answers < FEWEST_ANSWERS * len(motors.ids):
        problem = f"the driver is too busy to answer, as on a slow USB link: {FIX_LATENCY}"
        yield Finding("USB", False, problem)
    else:
        if driver.has_answered:
            unfit = driver.setup_problem()
            yield Finding("set-up", not unfit, unfit or "the EEPROM and the profile are right")
        sound = f"all {len(motors.ids)} have their torque on, and no errors"
        said = fault.message if fault else health.warning() or sound
        yield Finding("motors", not fault, said if has_motors else "simulated")


def _states(ros: "BlockingNode", setup: Setup) -> tuple[Finding, bool]:
    """Also says whether the driver has motors: xs_sdk_sim reports no efforts."""
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import JointState

    from armgym.ros.messages import nanoseconds

    states = JointStateFilter(setup.robot, DynamixelHealth(()).failed_read)
    samples: list[tuple[float, bool]] = []

    def take(message: Any) -> None:
        stamp = nanoseconds(message.header.stamp) / 1e9
        samples.append((time.time() - stamp, bool(message.effort)))
        states.update(time.monotonic(), stamp, message.name, message.position)

    topic = ros.node.create_subscription(JointState, "joint_states", take, qos_profile_sensor_data)
    ros.spin(time.monotonic() + DISCOVERY, lambda: samples)
    samples.clear()
    ros.spin(time.monotonic() + LISTEN)
    ros.node.destroy_subscription(topic)
    if not samples:
        return Finding("states", False, "none come: set publish_states in the motor file"), False
    rate, (age, has_motors) = len(samples) / LISTEN, sorted(samples)[len(samples) // 2]
    seen, problem = f"{rate:.0f} Hz, {1000 * age:.0f} ms old", states.rejection
    if not problem and rate < LEAST_RATE:
        problem = f"{seen}, under {LEAST_RATE:g} Hz: {FIX_LATENCY}"
    if not problem and abs(age) > OLDEST_STATE:
        problem = f"{seen}: run the driver on this PC, and lighten its load"
    return Finding("states", not problem, problem or seen), has_motors
