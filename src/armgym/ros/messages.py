"""Between the library's values and ROS messages."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from armgym.core import State
from armgym.failure import Failure
from armgym_ros.msg import ArmState


def stamp(nanoseconds: int) -> Any:
    """A `builtin_interfaces/Time`."""
    seconds, rest = divmod(nanoseconds, 10**9)
    return Time(sec=seconds, nanosec=rest)


def nanoseconds(time: Any) -> int:
    """The inverse of `stamp`."""
    return time.sec * 10**9 + time.nanosec


def pack(state: State, stamp_ns: int) -> Any:
    """The `ArmState` of a batch of one."""
    message = ArmState(stamp_ns=stamp_ns, late=state.late)
    message.position.fromlist(state.position[0].tolist())
    message.velocity.fromlist(state.velocity[0].tolist())
    if state.faults:
        message.fault_kind, message.fault_message = state.faults[0].kind, state.faults[0].message
    return message


def unpack(message: Any) -> State:
    """The inverse of `pack`."""
    fault = Failure(message.fault_kind, message.fault_message, recoverable=False)
    position, velocity = np.array(message.position)[None], np.array(message.velocity)[None]
    return State(position, velocity, {0: fault} if fault.kind else {}, message.late)


def diagnostics(node: Any, level: str, summary: str, values: Mapping[str, object]) -> Any:
    """A node's report for `/diagnostics`. The level is `OK`, `WARN` or `ERROR`."""
    status = DiagnosticStatus(
        level=getattr(DiagnosticStatus, level),
        name=node.get_fully_qualified_name(),
        hardware_id=node.get_namespace(),
        message=summary,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
    report = DiagnosticArray(status=[status])
    report.header.stamp = node.get_clock().now().to_msg()
    return report
