"""The guard's logic: what may reach the motors, and when the arm must stop. This needs no ROS."""

import enum
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.failure import Failure
from armgym.ros.real.command_filter import LONGEST_CYCLE, CommandFilter, UnsafeCommand
from armgym.ros.real.health import MotorHealth
from armgym.ros.real.joint_state_filter import JointStateFilter
from armgym.ros.real.sag import SagCompensator
from armgym.ros.real.tracking import TrackingMonitor

HISTORY = 50

IMPLAUSIBLE_TIMEOUT = 0.25
"""Seconds of implausible states that make a fault. Fewer are only dropped."""
COMMAND_TIMEOUT = 0.4
"""Seconds without a command. The hardware plugin sends one in every cycle."""
ARM_NODE_TIMEOUT = 1.0
"""Seconds without a target from the arm node, which repeats its last one."""
HOLD_BACK = 0.15
"""Seconds without a plausible state after which commands are held back, fault or not."""

FIRST_COMMAND_TOLERANCE = 0.02
LIMIT_INSET = 0.003
"""Radians that a goal keeps inside the joints' limits, beyond which a servo would ignore it."""


class Mode(enum.Enum):
    """The guard's states. In all but `MOVING` the servos are sent nothing, and so hold.

    PAUSED ── resume ──▶ READY ── a command that moves ──▶ MOVING
    READY, MOVING ── pause ──▶ PAUSED
    any ── a fault, or stop ──▶ FAULTED ── recover ──▶ READY
    """

    PAUSED = "paused"
    READY = "ready"
    MOVING = "moving"
    FAULTED = "faulted"


class Guard:
    """Stands between the controller and the driver, and alone decides whether the arm has a fault.

    Times are seconds of a monotonic clock. Goals, which are for the servos, have shape (dof,).

    Attributes:
        states: The last plausible state.
        last_fault: The latest fault. It stays after a recovery, for clients that missed it.
        fault_count: How many faults there have been.
    """

    def __init__(
        self, setup: Setup, tracking_tolerance: float, health: MotorHealth | None = None
    ) -> None:
        robot = setup.robot
        self._setup, self._tolerance, self._health = (
            setup,
            tracking_tolerance,
            health or MotorHealth(),
        )
        self._arm = robot.joints[: robot.dof]
        self._limits = (
            robot.lower[: robot.dof] + LIMIT_INSET,
            robot.upper[: robot.dof] - LIMIT_INSET,
        )
        self.states = JointStateFilter(robot, self._health.failed_read)
        self.mode, self.fault_count = Mode.PAUSED, 0
        self.last_fault: Failure | None = None
        self._sag = SagCompensator(robot) if self._health.sags else None
        self._history: dict[str, deque[dict[str, float]]] = {
            kind: deque(maxlen=HISTORY) for kind in ("states", "commands")
        }
        self._commanded_at = self._allowed_at = self._checked_at = -np.inf
        self._command = self._measured
        self._start_following()
        setup.speed_limits.seconds(*[self._command[None]] * 2)  # compiles now, not during a move

    @property
    def fault(self) -> Failure | None:
        """The fault that is latched now."""
        return self.last_fault if self.mode is Mode.FAULTED else None

    @property
    def following(self) -> bool:
        """Whether commands are passed on."""
        return self.mode in (Mode.READY, Mode.MOVING)

    # What arrives

    def on_state(
        self, now: float, stamp: float, names: Sequence[str], values: Sequence[float]
    ) -> bool:
        """Take a state from the driver, and say whether it was plausible."""
        self._remember("states", now, names, values)
        elapsed = min(abs(stamp - self.states.stamp), 2 * LONGEST_CYCLE)
        accepted = self.states.update(now, stamp, names, values)
        if accepted and self._sag and self.mode is Mode.MOVING:
            self._sag.update(elapsed, self._measured, self.states.velocity[: len(self._arm)])
        return accepted

    def on_target(self, now: float, target: Array) -> None:
        """Take the target that the arm node has checked and given to the controller."""
        self._allowed_at = now
        self._filter.allow(now, target)

    def on_command(self, now: float, names: Sequence[str], values: Sequence[float]) -> Array | None:
        """Take a command from the controller, and return new goals for the servos, if any."""
        self._remember("commands", now, names, values)
        given, elapsed = dict(zip(names, values, strict=False)), now - self._commanded_at
        self._command = np.array([given.get(name, np.nan) for name in self._arm])
        if self.following:
            self._latch(self._lost_controller(now))
        self._commanded_at = now
        if not self.following or now - self.states.accepted_at > HOLD_BACK:
            return None
        before = self._filter.output
        try:
            self._filter.update(elapsed, self._command)
        except UnsafeCommand as error:
            self.stop("unsafe_command", f"refused a command: {error}")
            return None
        if ((output := self._filter.output) != before).any():
            self.mode = Mode.MOVING
        return self._new_goals(self._sag.goal(output) if self._sag else output)

    def check(self, now: float) -> Array | None:
        """Look for faults, many times a second. It may return goals that stop a joint pushing."""
        elapsed, self._checked_at = min(now - self._checked_at, 2 * LONGEST_CYCLE), now
        if self.following:
            self._latch(self._lost_controller(now) or self.arm_problem(now))
        if not self.following or now - self.states.accepted_at > 2 * LONGEST_CYCLE:
            return None
        command, measured = self._filter.output, self._measured
        if not (stuck := self._tracking.update(elapsed, command, measured)).any():
            return None
        reached = self._tracking.reached
        eased = self._sag.resting_goal(reached) if self._sag else reached
        goals = self._new_goals(np.where(stuck, eased, self._goals))
        joint = stuck.argmax()
        self._latch(self._health.fault(now, joint_is_stuck=True))
        self.stop(
            "tracking_error",
            f"{self._arm[joint]} is not following: it stands {abs(command - measured)[joint]:.3f} "
            "rad from its command, so it is blocked or overloaded",
        )
        return goals

    # Transitions. Those that can be refused return why.

    def stop(self, kind: str, message: str) -> None:
        """Latch a fault, unless one is latched already."""
        self._latch(Failure(kind, message, recoverable=False))

    def pause(self) -> None:
        """Pass nothing on until `resume`. This is no fault, and clears none."""
        if self.following:
            self.mode = Mode.PAUSED

    def resume(self, now: float) -> str | None:
        """Follow a controller that holds the measured pose. A fault stays latched."""
        return self._follow(now) if self.mode is Mode.PAUSED else None

    def recover(self, now: float) -> str | None:
        """Clear the fault if its cause has gone, and follow the controller again."""
        if self.mode is not Mode.FAULTED:
            return None
        self._health.allow_parking(now)
        return self._follow(now)

    # What is known

    def arm_problem(self, now: float) -> Failure | None:
        """What is wrong with the arm itself now, whatever is latched."""
        age = now - self.states.accepted_at
        if self.states.rejection and age > IMPLAUSIBLE_TIMEOUT:
            return Failure("implausible_joint_state", self.states.rejection, False)
        if age > (timeout := self._setup.config.joint_state_timeout_s):
            message = f"no joint state has come from the driver for {timeout:g} s"
            return Failure("stale_joint_state", message, False)
        return self._health.fault(now)

    def record(self) -> dict[str, Any]:
        """The fault, and what led up to it."""
        return {
            "kind": self.fault and self.fault.kind,
            "message": self.fault and self.fault.message,
            **{kind: list(rows) for kind, rows in self._history.items()},
            "registers": self._health.readings(),
        }

    @property
    def _measured(self) -> Array:
        return self.states.position[: len(self._arm)]

    def _latch(self, fault: Failure | None) -> None:
        if fault and self.mode is not Mode.FAULTED:
            self.mode, self.last_fault = Mode.FAULTED, fault
            self.fault_count += 1

    def _follow(self, now: float) -> str | None:
        if problem := self.arm_problem(now) or self._lost_controller(now):
            return problem.message
        if not (abs(self._command - self._measured) < FIRST_COMMAND_TOLERANCE).all():
            return f"the controller holds {self._command}, not the measured pose {self._measured}"
        self._start_following()
        self.mode = Mode.READY
        return None

    def _start_following(self) -> None:
        self._filter = CommandFilter(self._setup, self._command)
        self._tracking = TrackingMonitor(self._measured, self._tolerance)
        self._goals = self._measured if self._health.goals is None else self._health.goals
        if self._sag:  # sent to where it stands, a servo would sink by its sag
            self._sag.restart(self._command, self._goals)

    def _new_goals(self, goals: Array) -> Array | None:
        goals = np.clip(goals, *self._limits)
        if self.mode is not Mode.MOVING or (goals == self._goals).all():
            return None
        self._goals = goals
        return goals

    def _lost_controller(self, now: float) -> Failure | None:
        """This also catches a stall of the guard itself, after which its inputs are out of date."""
        for heard_at, timeout, what in (
            (self._commanded_at, COMMAND_TIMEOUT, "command has come from the controller manager"),
            (self._allowed_at, ARM_NODE_TIMEOUT, "message has come from the arm node"),
        ):
            if now - heard_at > timeout:
                return Failure("controller_lost", f"no {what} for {timeout:g} s", False)
        return None

    def _remember(
        self, kind: str, now: float, names: Sequence[str], values: Sequence[float]
    ) -> None:
        if self.mode is not Mode.FAULTED:
            self._history[kind].append({"time": now, **dict(zip(names, values, strict=False))})
