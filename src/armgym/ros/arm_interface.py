"""What the arm node drives: a `Backend` with a lifecycle."""

from armgym import sim
from armgym.arrays import Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.core.realtime import RealtimeBackend
from armgym.errors import BackendError


class ArmInterface(Backend):
    """The node constructs one when it is first configured, and closes it when it ends.

    Attributes:
        stamp_ns: The time of the last state: simulated, or on the wall clock.
    """

    stamp_ns = 0

    def load(self) -> None:
        """The node's `configure`."""

    def unload(self) -> None:
        """The node's `cleanup`."""

    def activate(self) -> None:
        """Be ready to follow targets."""

    def deactivate(self) -> None:
        """Stay in place until `activate`."""

    def idle(self) -> State:
        """Called ten times a second while no goals come."""
        return self.read()

    def state_before(self, command: Command) -> State | None:
        """A real arm's state, with the fault that forbids `command` if there is one."""
        return None

    def recover(self) -> None:
        """Clear a fault, or raise `BackendError` with what stands in the way."""
        raise BackendError("a simulated arm has no faults to recover from")


class InProcessArm(ArmInterface):
    """Gazebo without ros2_control, for machines that have only rclpy."""

    def __init__(self, setup: Setup) -> None:
        backend, options = sim.start("gazebo", setup), setup.options
        self._backend = (
            RealtimeBackend(backend, options.period) if options.realtime_mode else backend
        )
        self._period_ns = round(options.period * 1e9)

    def reset(self, which: Mask, start: InitialState) -> State:
        """Counts as one period."""
        self.stamp_ns += self._period_ns
        return self._backend.reset(which, start)

    def advance(self, command: Command) -> State:
        """One period."""
        self.stamp_ns += self._period_ns
        return self._backend.advance(command)

    def read(self) -> State:
        """The backend's state."""
        return self._backend.read()

    def close(self) -> None:
        """Close the backend."""
        self._backend.close()
