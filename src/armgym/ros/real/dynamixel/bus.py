"""Read the motors straight from the serial port, while no driver has it. Nothing is written."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from dynamixel_sdk import COMM_SUCCESS, PortHandler, Protocol2PacketHandler

from armgym.model.robot import Robot
from armgym.motion.sleep_corridor import is_resting
from armgym.ros.real.dynamixel import health
from armgym.ros.real.dynamixel.motor_file import MotorFile
from armgym.ros.real.finding import Finding

SLOWEST_REPLY = 0.006
"""Seconds. A reply takes 1 to 2 ms on a link that is set up, and 16 ms at FTDI's default."""
PATIENCE = 3.0
"""Seconds for which a link that seems slow is timed again: a busy computer delays replies too."""
PINGS = 3
TRIES, PAUSE = 4, 0.05
"""Seconds before a further try, so that a late reply is not taken for its answer."""

FIX_LATENCY = (
    "install the vendor's udev rule and plug the USB cable in again, so that "
    "/sys/bus/usb-serial/devices/*/latency_timer reads 1"
)

_ADDRESSES = {"Drive_Mode": 10, "Secondary_ID": 12, health.ERRORS: 70, health.TEMPERATURE: 146}
_POSITION, _TABLE_SIZE = slice(132, 136), 147


def port_user(port: Path) -> str | None:
    """A process that has the port open, if we may see one. Two on one bus garble each other."""
    device = os.path.realpath(port)
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has ended, or is another user's
            if device in map(os.path.realpath, (process / "fd").iterdir()):
                return f"{(process / 'comm').read_text().strip()} (process {process.name})"
    return None


def examine_bus(port: Path, motors: MotorFile, robot: Robot) -> Iterator[Finding]:
    """The port, the link, the motors, their EEPROM and the pose, as far as each can be read."""
    if problem := _port_problem(port):
        yield Finding("port", False, problem)
        return
    try:
        tables, reply_time = _read_tables(port, motors)
    except OSError as error:
        yield Finding("port", False, f"{port} cannot be used: {error}")
        return
    yield Finding("port", True, str(port))
    if silent := [name for name in motors.ids if name not in tables]:
        problem = "no motor answers, so the arm is off: switch it on, and check its first cable"
        if tables:
            problem = (
                f"{', '.join(silent)} did not answer: check the cable to the {silent[0]} motor"
            )
        yield Finding("motors", False, problem)
        return

    slow = f", which is too slow for the driver: {FIX_LATENCY}" * (reply_time > SLOWEST_REPLY)
    yield Finding("USB", not slow, f"a reply takes {1000 * reply_time:.1f} ms{slow}")
    readings = {
        motor: {name: table[address] for name, address in _ADDRESSES.items()}
        for motor, table in tables.items()
    }
    yield _motors(readings)
    problem = motors.eeprom_problem(readings)
    yield Finding("EEPROM", not problem, problem or "set as the motor file says")
    if not problem:  # or else the angles are mirrored
        yield _pose(robot, tables)


def _port_problem(port: Path) -> str | None:
    if not port.exists():
        advice = "plug in the U2D2's USB cable, and install the vendor's udev rule"
        return f"{port} does not exist: {advice}"
    if not os.access(port, os.R_OK | os.W_OK):
        advice = "install the vendor's udev rule, or join the group `dialout` and log in again"
        return f"{port} cannot be opened: {advice}"
    if user := port_user(port):
        return (
            f"{port} is in use by {user}. If that is the arm's driver, use its namespace and "
            "ROS_DOMAIN_ID, and launch with join_driver:=true"
        )
    return None


def _read_tables(port: Path, motors: MotorFile) -> tuple[dict[str, bytes], float]:
    """The control table of each motor that answers, and the seconds that a reply takes."""
    serial, packets = PortHandler(str(port)), Protocol2PacketHandler()
    serial.openPort()
    tables = {}
    try:
        for name, id in motors.ids.items():
            for attempt in range(TRIES):
                if attempt:
                    _drop_late_replies(serial)
                table, result, _ = packets.readTxRx(serial, id, 0, _TABLE_SIZE)
                if result == COMM_SUCCESS and len(table) == _TABLE_SIZE:
                    tables[name] = bytes(table)
                    break
        return tables, _reply_time(serial, motors.ids[min(tables)]) if tables else np.inf
    finally:
        serial.closePort()


def _reply_time(serial: PortHandler, id: int) -> float:
    """The least mean of a few pings in a row. Only the link can make every such run slow."""
    packets, quickest = Protocol2PacketHandler(), np.inf
    deadline = time.monotonic() + PATIENCE
    while quickest > SLOWEST_REPLY and (began := time.monotonic()) < deadline:
        if all(packets.ping(serial, id)[1] == COMM_SUCCESS for _ in range(PINGS)):
            quickest = min(quickest, (time.monotonic() - began) / PINGS)
        else:
            _drop_late_replies(serial)
    return quickest


def _drop_late_replies(serial: PortHandler) -> None:
    time.sleep(PAUSE)
    serial.ser.reset_input_buffer()


def _motors(readings: dict[str, dict[str, int]]) -> Finding:
    problems = []
    for motor, values in readings.items():
        if bits := values[health.ERRORS]:
            problems.append(f"the {motor} motor reports {health.describe_errors(bits)}")
        if (degrees := values[health.TEMPERATURE]) >= health.TOO_HOT:
            problems.append(f"the {motor} motor is at {degrees} °C")
    if problems:
        return Finding("motors", False, f"{'; '.join(problems)}: {health.RESTART}")
    hottest = max(values[health.TEMPERATURE] for values in readings.values())
    return Finding("motors", True, f"all {len(readings)} answer, with no errors, at {hottest} °C")


def _pose(robot: Robot, tables: dict[str, bytes]) -> Finding:
    if robot.sleep is None:
        return Finding("pose", True, f"not checked: {robot.path.name} has no `sleep` pose")
    pose = robot.home.copy()
    for joint, name in enumerate(robot.joints[: robot.dof]):
        if name not in tables:
            return Finding("pose", False, f"the motor file has no motor for the joint {name}")
        # With its torque off, a motor counts whole turns too.
        pose[joint] = health.to_radians(int.from_bytes(tables[name][_POSITION], "little") % 4096)
    if is_resting(robot, pose):
        return Finding("pose", True, "resting in its sleep pose")
    return Finding(
        "pose",
        False,
        f"the arm is raised (its joints read {pose[: robot.dof].round(2).tolist()}), and would "
        "fall when the driver starts: support it, switch it off, lay it in its sleep pose, and "
        "switch it on again",
    )
