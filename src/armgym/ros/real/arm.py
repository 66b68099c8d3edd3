"""The real arm as the arm node sees it: the same controllers, with the guard's account of it."""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray

from armgym.arrays import Array, Mask
from armgym.core import Command, InitialState, State
from armgym.core.realtime import Rate
from armgym.errors import BackendError, DeadlineError
from armgym.failure import Failure
from armgym.ros.control.arm import MANAGER_TIMEOUT, Ros2ControlArm
from armgym.ros.real.guard import COMMAND_TIMEOUT, Mode
from armgym.ros.stack import Stack
from armgym_ros.msg import GuardState
from armgym_ros.srv import Transition

READY_TIMEOUT = 20.0
"""Seconds for the driver to start and show a sound arm."""
SILENCE = 0.45
"""Seconds without a message from the guard after which it is looked for once more."""
HEARTBEAT = 0.1
"""Seconds between repeats of the target, by which the guard knows that this node lives."""
HANDOVER = 0.2
"""Seconds for the guard's states to reach the hardware plugin, or a held pose to come back."""
ANSWER_TIMEOUT = 3.0
"""Seconds for a guard or controller manager that has been running to answer."""
SETTLE_TIMEOUT = 1.0
AT_REST = 0.02
"""Radians a second."""

RELAUNCH = (
    "end the launch and start it again. Starting the driver cuts the torque, so unless you can "
    "join one that still runs, first support the arm, switch it off and lay it in its sleep pose"
)
GUARD_SILENT = Failure("controller_lost", "the guard has been silent for 0.5 s", False)


class GuardedArm(Ros2ControlArm):
    """Moves only by `advance`, one period at a time. Faults are the guard's: none is kept here."""

    def __init__(self, node: Any, stack: Stack) -> None:
        super().__init__(node, stack)
        home = self.setup.robot.home
        self._dof, self._target, self._arrives_at = self.setup.robot.dof, home[None].copy(), 0.0
        self._rate = Rate(self.setup.options.period, self._wait_until)
        self._guard = GuardState(position=home.tolist(), velocity=[0.0] * len(home))
        self._count_at_reset: int | None = None
        self.ros.node.create_subscription(GuardState, "guard/state", self._on_guard_state, 1)
        self._targets = self.ros.node.create_publisher(Float64MultiArray, "guard/target", 10)
        # Only one of the two nodes spins at a time.
        self._heartbeat = node.create_timer(HEARTBEAT, self._announce_target)
        self.ros.node.create_timer(HEARTBEAT, self._announce_target)

    def activate(self) -> None:
        """Start the controller, once the guard sees a sound arm."""
        self._retry(partial(self._ask, Transition.Request.CHECK, READY_TIMEOUT), READY_TIMEOUT)
        self._retry(partial(self._hand_over, Transition.Request.RESUME), MANAGER_TIMEOUT)

    def deactivate(self) -> None:
        """Pause the guard, so that nothing reaches the motors, and stop the controller."""
        self._ask(Transition.Request.PAUSE, MANAGER_TIMEOUT)
        super().deactivate()

    def recover(self) -> None:
        """Make the controller hold the measured pose, and only then let the guard follow it."""
        if not self.read().faults:
            return
        try:
            self._ask(Transition.Request.CHECK, ANSWER_TIMEOUT)
            self._states(ANSWER_TIMEOUT)
            self._retry(partial(self._hand_over, Transition.Request.RECOVER), 3 * HANDOVER)
        except DeadlineError as error:
            raise BackendError(f"a part of the stack is lost ({error}): {RELAUNCH}") from None
        except BackendError as error:
            raise BackendError(f"the arm cannot be recovered yet: {error}") from None

    def reset(self, which: Mask, start: InitialState) -> State:
        """Wait for the arm to settle where its owner has stepped it to. This moves nothing."""

        def settled() -> bool:
            return bool(self._fault() or max(map(abs, self._guard.velocity[: self._dof])) < AT_REST)

        self._wait_until(self._arrives_at + HANDOVER)
        self.ros.spin(time.monotonic() + SETTLE_TIMEOUT, settled)
        self._rate.restart()
        if not (state := self.read()).faults:
            if (away := abs(self._target - start.position)[0, : self._dof].max()) > 1e-6:
                raise BackendError(f"the arm's target is {away:.2f} rad from the pose to reset to")
            self._count_at_reset = state.fault_count
        return state

    def state_before(self, command: Command) -> State:
        """A fault that has been recovered from still forbids the steps of whoever has not reset."""
        state = self.read()
        heard = command.fault_count == state.fault_count
        if state.faults or (
            heard and (command.on_route or self._count_at_reset == state.fault_count)
        ):
            return state
        if not state.fault_count:
            raise BackendError("a real arm has to be reset before its first step")
        return state._replace(faults={0: self._last_fault()})

    def advance(self, command: Command) -> State:
        """Send the ramp, and return at the period's end, or at once after a fault."""
        if self._guard.mode == Mode.PAUSED.value:
            raise BackendError("the guard is not following: deactivate and activate the arm node")
        self._target[:, : self._dof] = command.target[:, : self._dof]
        try:
            late = self._rate.run_period(self._send_target)
        except BackendError as error:
            # The guard is told, so that a goal that was only held up cannot move the arm later.
            lost = Failure("controller_lost", f"the trajectory controller is lost: {error}", False)
            with contextlib.suppress(DeadlineError):
                stop = Transition.Request.STOP
                self._ask(stop, HANDOVER, fault_kind=lost.kind, fault_message=lost.message)
            return self._state()._replace(faults={0: self._fault() or lost})
        return self._state()._replace(late=late)

    def read(self) -> State:
        """The guard's latest state."""
        self.ros.drain()
        return self._state()

    def close(self) -> None:
        """Leave the graph. The servos go on holding."""
        self._heartbeat.cancel()
        super().close()

    def _send_target(self) -> None:
        self._announce_target()
        self.send_and_hold(self._target, self.setup.options.move_time, COMMAND_TIMEOUT)
        self._arrives_at = time.monotonic() + self.setup.options.move_time

    def _announce_target(self) -> None:
        self._targets.publish(Float64MultiArray(data=self._target[0, : self._dof].tolist()))

    def _wait_until(self, moment: float) -> None:
        self.ros.spin(moment, self._fault)

    def _state(self) -> State:
        fault, guard = self._fault(), self._guard
        position: Array = np.array(guard.position)[None]
        target = np.hstack([self._target[:, : self._dof], position[:, self._dof :]])
        velocity, faults = np.array(guard.velocity)[None], {0: fault} if fault else {}
        return State(position, velocity, faults, target=target, fault_count=guard.fault_count)

    def _fault(self) -> Failure | None:
        def is_heard() -> bool:
            return bool(time.monotonic_ns() - self._guard.sent_ns < SILENCE * 1e9)

        if self._guard.mode == Mode.FAULTED.value:
            return self._last_fault()
        # If this node was the one held up, the guard's messages are about to arrive.
        return None if self.ros.spin(time.monotonic() + 0.05, is_heard) else GUARD_SILENT

    def _last_fault(self) -> Failure:
        return Failure(self._guard.fault_kind, self._guard.fault_message, recoverable=False)

    def _on_guard_state(self, message: Any) -> None:
        if message.sent_ns > self._guard.sent_ns:
            self._guard, self.stamp_ns = message, message.stamp_ns

    def _ask(self, transition: str, seconds: float, **fields: str) -> str:
        """The guard's refusal, which is empty if it has made the transition."""
        request = Transition.Request(transition=transition, **fields)
        response = self.ros.ask(Transition, "guard/transition", request, seconds)
        self._on_guard_state(response.state)
        return str(response.refusal)

    def _hand_over(self, transition: str) -> str:
        """Restart the controller, so that it holds the measured pose, and have the guard follow.

        It holds NaN if no state has reached the hardware plugin yet, so this may take some tries.
        """
        self.deactivate()
        Ros2ControlArm.activate(self)
        self.ros.spin(time.monotonic() + HANDOVER)
        refusal = self._ask(transition, MANAGER_TIMEOUT)
        self._target[0] = self._guard.position
        self._rate.restart()
        return refusal

    def _retry(self, ask: Callable[[], str], seconds: float) -> None:
        """Ask the guard until it agrees, or raise its last refusal."""
        deadline = time.monotonic() + seconds
        while refusal := ask():
            if time.monotonic() > deadline:
                raise BackendError(refusal)
            self.ros.spin(time.monotonic() + HANDOVER)
