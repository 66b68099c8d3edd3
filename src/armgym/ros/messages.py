"""Between the library's values and ROS messages, which are for a batch of one."""

import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from armgym.core import Command, InitialState, State
from armgym.failure import Failure
from armgym_ros.action import Reset, Step
from armgym_ros.msg import ArmState

# The message's field for each of a value's. Faults have two, and are copied apart. Gazebo cannot
# apply factors.
_STATE = {name: name for name in State._fields if name != "faults"}
_GOALS = {
    Command: (Step.Goal, {name: name for name in Command._fields}),
    InitialState: (
        Reset.Goal,
        {name: name for name in InitialState._fields if name != "factors"} | {"position": "target"},
    ),
}
_SHAPES = {"objects": (1, -1, 7), "poses": (1, -1, 7)}


def stamp(nanoseconds: int) -> Any:
    """A `builtin_interfaces/Time`."""
    seconds, rest = divmod(nanoseconds, 10**9)
    return Time(sec=seconds, nanosec=rest)


def nanoseconds(time: Any) -> int:
    """The inverse of `stamp`."""
    return time.sec * 10**9 + time.nanosec


def pack_state(state: State, stamp_ns: int) -> Any:
    """An `ArmState`."""
    message = _filled(ArmState(stamp_ns=stamp_ns), state, _STATE)
    if state.faults:
        message.fault_kind, message.fault_message = state.faults[0].kind, state.faults[0].message
    return message


def unpack_state(message: Any) -> State:
    """The inverse of `pack_state`."""
    fault = Failure(message.fault_kind, message.fault_message, recoverable=False)
    return State(**_fields(message, _STATE), faults={0: fault} if fault.kind else {})


def pack_goal(value: Command | InitialState, client: str, expires: float) -> Any:
    """The goal of a `Step` or of a `Reset`."""
    kind, names = _GOALS[type(value)]
    return _filled(kind(client=client, expires=expires), value, names)


def unpack_goal(kind: type[Command] | type[InitialState], goal: Any) -> Any:
    """The inverse of `pack_goal`."""
    return kind(**_fields(goal, _GOALS[kind][1]))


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


def _filled(message: Any, value: object, names: Mapping[str, str]) -> Any:
    """An array's one row becomes a sequence, and `None` an empty one."""
    for ours, theirs in names.items():
        if isinstance(field := getattr(value, ours), np.ndarray):
            getattr(message, theirs).fromlist(field[0].ravel().tolist())
        elif field:
            setattr(message, theirs, field)
    return message


def _fields(message: Any, names: Mapping[str, str]) -> dict[str, Any]:
    fields = {ours: getattr(message, theirs) for ours, theirs in names.items()}
    for name, field in fields.items():
        if isinstance(field, array.array):
            fields[name] = np.array(field).reshape(_SHAPES.get(name, (1, -1))) if field else None
    return fields
