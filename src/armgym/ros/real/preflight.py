"""What a launch checks before it starts anything, for a real arm or beside one."""

import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from armgym.errors import BackendError
from armgym.model.robot import Robot
from armgym.ros import domains, locks
from armgym.ros.real.dynamixel.bus import examine_bus
from armgym.ros.real.dynamixel.motor_file import MotorFile

if TYPE_CHECKING:
    from armgym.ros.blocking_node import BlockingNode

DISCOVERY = 4.0
"""Seconds to look for a driver. Where a first announcement is lost, the next comes after three."""

ELSEWHERE = "choose another namespace:= or ROS_DOMAIN_ID"


def driver_appears(ros: "BlockingNode", seconds: float) -> bool:
    """Whether anything publishes joint states in the node's namespace within `seconds`."""
    return ros.spin(time.monotonic() + seconds, lambda: ros.node.count_publishers("joint_states"))


def refuse_second_stack(namespace: str) -> None:
    """Raise if a guard on this machine has that namespace."""
    if locks.is_held(domains.lock_name("guard", namespace)):
        raise BackendError(f"another stack runs at {namespace}: end it, or {ELSEWHERE}")


def refuse_second_driver(namespace: str, loopback: bool) -> None:
    """A second xs_sdk would cut a raised arm's torque. Beside a stand-in, a real arm would move."""
    if _finds_driver(namespace, loopback):
        raise BackendError(
            f"a driver or a simulation already runs at {namespace}: pass join_driver:=true "
            f"to use that driver, or {ELSEWHERE}"
        )


def refuse_simulation_beside_driver(namespace: str) -> None:
    """Its joint states would mix with the driver's. The arm node may be up before it sees that."""
    is_stack = locks.is_held(domains.lock_name("arm", namespace))  # which the arm node refuses
    if (
        not is_stack
        and domains.has_participants(domains.current())
        and _finds_driver(namespace, True)
    ):
        raise BackendError(f"a driver already runs at {namespace}: {ELSEWHERE}")


def refuse_unready_arm(port: Path, motors: MotorFile, robot: Robot) -> None:
    """Read the motors, since the driver cuts their torque before it looks at anything."""
    if failed := [one.text for one in examine_bus(port, motors, robot) if not one.passed]:
        raise BackendError(f"the driver was not started: {'. Also, '.join(failed)}")


def _finds_driver(namespace: str, loopback: bool) -> bool:
    from armgym.ros.blocking_node import BlockingNode

    with closing(BlockingNode("_armgym_launch", namespace, loopback=loopback)) as ros:
        return driver_appears(ros, DISCOVERY)
