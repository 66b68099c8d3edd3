"""The real arm as the arm node sees it: the same controllers, with the guard's account of it."""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

from armgym.arrays import Array, Mask
from armgym.core import Command, InitialState, State
from armgym.core.realtime import Rate
from armgym.errors import BackendError, DeadlineError
from armgym.failure import Failure
from armgym.model.speed_limits import SpeedLimits
from armgym.ros import messages
from armgym.ros.blocking_node import POLL
from armgym.ros.control.arm import MANAGER_TIMEOUT, Ros2ControlArm
from armgym.ros.real.guard import COMMAND_TIMEOUT
from armgym.ros.stack import Stack
from armgym_ros.msg import ArmState
from armgym_ros.srv import Stop

READY_TIMEOUT = 20.0
"""Seconds for the driver to start and show a sound arm."""
SILENCE = 0.5
"""Seconds without a word from the guard that make a fault."""
HANDOVER = 0.2
"""Seconds for the guard's states to reach the hardware plugin, or a held pose to come back."""
ANSWER_TIMEOUT = 3.0
"""Seconds for a guard or controller manager that has been running to answer."""
SETTLE_TIMEOUT = 1.0
AT_REST = 0.02
"""Radians a second."""
ARRIVED = 0.1
"""Radians from its target within which the arm is there, sag included."""

RELAUNCH = (
    "end the launch and start it again. Starting the driver cuts the torque, so unless you can "
    "join one that still runs, first support the arm, switch it off and lay it in its sleep pose"
)


class GuardedArm(Ros2ControlArm):
    """Moves only by `advance`, one period at a time, and not at all after a fault."""

    def __init__(self, node: Any, stack: Stack) -> None:
        super().__init__(node, stack)
        robot = self.setup.robot
        self._dof, self._speed_limits = robot.dof, SpeedLimits(robot, self.setup.config)
        self._rate = Rate(self.setup.options.period, lambda end: self.link.spin(end, self._fault))
        self._state = State(robot.home[None].copy(), np.zeros((1, len(robot.joints))))
        self._heard_at: float | None = None
        self._looked_at, self._resumed_at = time.monotonic(), -np.inf
        self._own_fault: Failure | None = None
        self._ramp: _Ramp | None = None
        self._speed_limits.seconds(*[self._state.position[:, : self._dof]] * 2)  # compiles
        self.link.node.create_subscription(ArmState, "guard/state", self._hear, 1)
        self.link.client(Stop, "guard/stop")
        self._driver_heard_at = np.inf
        if stack.hardware == "driver":
            topic, qos = f"{stack.namespace}/joint_states", qos_profile_sensor_data
            self.link.node.create_subscription(JointState, topic, self._hear_driver, qos, raw=True)

    def activate(self) -> None:
        """Start the controller, once the guard sees a sound arm."""
        ready = partial(self.link.ask, Trigger, "guard/ready", Trigger.Request(), READY_TIMEOUT)
        self._insist(ready, READY_TIMEOUT)
        self._hand_over(SetBool, "guard/follow", SetBool.Request(data=True), MANAGER_TIMEOUT)

    def hold(self) -> None:
        """Pause the guard, so that nothing reaches the motors, and stop the controller."""
        self._ramp = None
        self.link.ask(SetBool, "guard/follow", SetBool.Request(data=False), MANAGER_TIMEOUT)
        super().hold()

    def recover(self) -> None:
        """Make the controller hold the measured pose, and only then let the guard follow it."""
        if not self.read().faults:
            return
        try:
            self.link.ask(Trigger, "guard/ready", Trigger.Request(), ANSWER_TIMEOUT)
            self._states(ANSWER_TIMEOUT)
            self._hand_over(Trigger, "guard/recover", Trigger.Request(), 3 * HANDOVER)
        except DeadlineError as error:
            raise BackendError(f"a part of the stack is lost ({error}): {RELAUNCH}") from None
        except BackendError as error:
            raise BackendError(f"the arm cannot be recovered yet: {error}") from None
        self._own_fault = None
        self.link.spin(time.monotonic() + ANSWER_TIMEOUT, lambda: not self._state.faults)

    def idle(self) -> State:
        """Stop an arm that moves unasked, as it does for a goal sent straight to the controller."""
        state, ramp = self.read(), self._ramp
        if ramp and not state.faults and time.monotonic() > ramp.ends_at + SILENCE:
            away = abs(state.position[:, : self._dof] - ramp.end).max()
            if away > ARRIVED:
                self._latch(
                    f"the arm is {away:.2f} rad from where the arm node sent it: something else "
                    "commands its controller, or pushes it",
                    "unsafe_command",
                )
        return self._snapshot()

    def reset(self, which: Mask, start: InitialState) -> State:
        """Wait for the arm to settle where its owner has stepped it to. This moves nothing."""

        def settled() -> bool:
            return bool(self._fault() or abs(self._state.velocity[:, : self._dof]).max() < AT_REST)

        if self._ramp:
            self.link.spin(self._ramp.ends_at + HANDOVER, self._fault)
        self.link.spin(time.monotonic() + SETTLE_TIMEOUT, settled)
        self._rate.restart()
        state = self.read()
        away = abs(state.position - start.position)[0, : self._dof].max()
        if away > ARRIVED and not state.faults:
            raise BackendError(f"the arm is {away:.2f} rad from the pose to reset to")
        return state

    def advance(self, command: Command) -> State:
        """Send the ramp, and return at the period's end, or at once after a fault."""
        if (state := self.read()).faults:
            return state
        if not self._ramp:
            raise BackendError("the guard is not following: deactivate and activate the arm node")
        target = command.target
        # The servos trail their command, so the controller's ramp can be the longer of the two.
        start, end = self._ramp.now(), target[:, : self._dof]
        seconds = max(
            self.setup.options.move_time, float(self._speed_limits.seconds(start, end)[0])
        )
        if seconds > 3 * self.setup.options.period + SILENCE:
            raise BackendError(f"the target is {seconds:.1f} s away, too far for one step")
        try:
            self._ramp = _Ramp(start, end, seconds)
            late = self._rate.run_period(partial(self.send, target, seconds, COMMAND_TIMEOUT))
        except BackendError as error:
            self._latch(f"the trajectory controller is lost: {error}")
            return self.read()
        return self._snapshot()._replace(late=late)

    def read(self) -> State:
        """The guard's last word."""
        self.link.drain()
        return self._snapshot()

    def _snapshot(self) -> State:
        fault, state = self._fault(), self._state
        return State(state.position.copy(), state.velocity.copy(), {0: fault} if fault else {})

    def _fault(self) -> Failure | None:
        before, self._looked_at = self._looked_at, time.monotonic()
        if self._heard_at is not None and self._looked_at - before > SILENCE:
            self._resumed_at = self._looked_at  # we were held up ourselves
        if not self._own_fault and self._is_silent():
            self.link.drain()
            if self._is_silent():
                self._blame_silence()
        return self._own_fault or self._state.faults.get(0)

    def _blame_silence(self) -> None:
        """A driver that is killed can take the guard's voice with it for a moment."""
        if time.monotonic() - self._resumed_at < 2 * SILENCE:
            self._latch("the arm node was held up, and the guard has been silent since")
        elif time.monotonic() - self._driver_heard_at > SILENCE / 2:
            message = f"no joint state has come from the driver for {SILENCE:g} s"
            self._latch(message, "stale_joint_state")
        else:
            self._latch(f"the guard has been silent for {SILENCE:g} s")

    def _is_silent(self) -> bool:
        return self._heard_at is not None and time.monotonic() - self._heard_at > SILENCE

    def _latch(self, message: str, kind: str = "controller_lost") -> None:
        """Also tell the guard, so that a goal that was only held up cannot move the arm later."""
        self._own_fault = Failure(kind, message, recoverable=False)
        with contextlib.suppress(BackendError):
            self.link.call(Stop, "guard/stop", Stop.Request(kind=kind, message=message), POLL)

    def _hear(self, message: Any) -> None:
        self._state, self.stamp_ns = messages.unpack(message), message.stamp_ns
        self._heard_at = time.monotonic()

    def _hear_driver(self, _: bytes) -> None:
        self._driver_heard_at = time.monotonic()

    def _hand_over(self, kind: Any, service: str, request: Any, seconds: float) -> None:
        """Restart the controller, so that it holds the measured pose, and have the guard follow.

        It holds NaN if no state has reached the hardware plugin yet, so this may take some tries.
        """

        def attempt() -> Any:
            self.hold()
            Ros2ControlArm.activate(self)
            self.link.spin(time.monotonic() + HANDOVER)
            return self.link.ask(kind, service, request, MANAGER_TIMEOUT)

        self._insist(attempt, seconds)
        self.link.wait(lambda: self.stamp_ns, MANAGER_TIMEOUT, "a state from the guard")
        self._ramp = _Ramp(self._state.position[:, : self._dof])
        self._rate.restart()

    def _insist(self, ask: Callable[[], Any], seconds: float) -> None:
        """Ask the guard until it agrees, or raise its last reason not to."""
        deadline = time.monotonic() + seconds
        while not (answer := ask()).success:
            if time.monotonic() > deadline:
                raise BackendError(answer.message)
            self.link.spin(time.monotonic() + HANDOVER)


class _Ramp:
    """The straight ramp that the controller is on, begun just now."""

    def __init__(self, start: Array, end: Array | None = None, seconds: float = 1e-9) -> None:
        self._start, self.end = start, start if end is None else end
        self._seconds, self.ends_at = seconds, time.monotonic() + seconds

    def now(self) -> Array:
        left = max(self.ends_at - time.monotonic(), 0) / self._seconds
        return self.end + (self._start - self.end) * left
