"""What is sent to a backend, and what comes back.

Every array has a row for each of the `n` arms, and joints are in the order of `Robot.joints`.
Transports go by the fields' names and types, so worker processes carry a new field as it is, and
ROS needs only a field of that name in the message.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from armgym.arrays import Array
from armgym.errors import FaultError
from armgym.failure import Failure


class InitialState(NamedTuple):
    """How an episode begins.

    Attributes:
        position: Where the joints rest, shape (n, joints).
        marker: Where to show the task's marker, shape (n, 3), or `None` for nowhere.
        poses: Where the scene's slots rest, shape (n, slots, 7), or `None` for where they are
            declared. A pose is a position and a quaternion: x, y, z, then x, y, z, w.
        factors: On the objects' mass and on their friction, shape (n, 2), if they are randomised.
    """

    position: Array
    marker: Array | None = None
    poses: Array | None = None
    factors: Array | None = None


class Command(NamedTuple):
    """What to do in one loop period.

    Attributes:
        target: Where the joints are to be, shape (n, joints).
        marker: As in `InitialState`.
        on_route: Whether this is part of a route from `armgym.motion`. A route may leave the
            workspace, and enter or leave the sleep pose.
        fault_count: `State.fault_count` when the sender last reset. A real arm that has had a
            fault since then does not move, and reports that fault.
    """

    target: Array
    marker: Array | None = None
    on_route: bool = False
    fault_count: int = 0


class State(NamedTuple):
    """The arms as measured. The arrays belong to the receiver.

    Attributes:
        position: Shape (n, joints).
        velocity: The same.
        faults: The terminal failure of each arm that has one. That arm holds.
        late: In real time, whether the period that ends here missed its deadline.
        target: On a real arm, where the joints were last told to be, by this client or another.
        fault_count: On a real arm, how many faults the guard has latched since it started.
        objects: The poses of the scene's objects, shape (n, objects, 7), if it has any.
    """

    position: Array
    velocity: Array
    faults: Mapping[int, Failure] = MappingProxyType({})
    late: bool = False
    target: Array | None = None
    fault_count: int = 0
    objects: Array | None = None

    @property
    def route_start(self) -> Array:
        """Where a route has to begin: at a real arm's last target, or else where the joints are."""
        return self.position if self.target is None else self.target

    def without_fault(self) -> "State":
        """This state, or a `FaultError` if an arm has a fault."""
        for fault in self.faults.values():
            raise FaultError.after(fault)
        return self
