"""The guard's logic: what may reach the motors, and when the arm must stop. No ROS here."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.failure import Failure
from armgym.model.speed_limits import SpeedLimits
from armgym.ros.real import motors
from armgym.ros.real.joint_state_filter import JointStateFilter

HISTORY = 50

IMPLAUSIBLE_TIMEOUT = 0.25
"""Seconds of unbelievable states that make a fault. Fewer are only dropped."""
COMMAND_TIMEOUT = 0.4
"""Seconds without a command. The hardware plugin sends one in every cycle."""
BLIND = 0.15
"""Seconds without a believable state after which commands are held back, fault or not."""
TRACKING_TIMEOUT = 0.3
STILL = 0.004
"""Radians within which a joint has not moved: two encoder ticks and a little."""
FAR_BEHIND = 0.35
"""Radians from its command at which even a moving joint is not following."""

FIRST_COMMAND_TOLERANCE = 0.02
SPEED_SLACK = 1.5
"""The guard's speed limits, over those that the arm node keeps to."""
BURST = 0.15
"""Seconds' worth of motion by which commands may bunch up, as they do on a busy machine."""
LONGEST_CYCLE = 0.03
"""The most seconds' worth of motion that one command to the motors carries."""

COOLING_TIME = 60.0
"""Seconds after a recovery for which a hot arm may still move, so that it can park."""


class Guard:
    """Stands between the commands and the driver. Times are seconds of a monotonic clock.

    It passes commands on only between `resume` and the next `pause` or fault. At any other time
    the servos hear nothing, and so hold.

    Attributes:
        senses: The last believable state.
        fault: The first failure since the start or the last recovery.
        output: Where the motors are told to be, shape (dof,), or `None` while paused.
        readings: The motors' registers.
    """

    def __init__(self, setup: Setup, tracking_tolerance: float) -> None:
        self._robot, self._config, self._tolerance = setup.robot, setup.config, tracking_tolerance
        self._speed_limits = SpeedLimits(setup.robot, setup.config)
        self._arm = setup.robot.joints[: setup.robot.dof]
        self._speed_limits.seconds(*[setup.robot.home[None, : setup.robot.dof]] * 2)  # compiles
        self.senses = JointStateFilter(setup.robot)
        self.fault: Failure | None = None
        self.output: Array | None = None
        self.readings: dict[str, dict[str, int]] = {}
        self._states: deque[dict[str, Any]] = deque(maxlen=HISTORY)
        self._commands: deque[dict[str, Any]] = deque(maxlen=HISTORY)
        self._command = np.full(len(self._arm), np.nan)
        self._commanded_at = self._cooling_until = -np.inf
        self._checked_at = self._budget = 0.0
        self._has_sent = False
        self._anchor: Array = np.zeros(len(self._arm))
        self._stuck_for = np.zeros(len(self._arm))

    def see(self, now: float, stamp: float, names: Sequence[str], values: Sequence[float]) -> bool:
        """Take a state from the driver, and say whether it was believed."""
        if not self.fault:
            self._states.append({"time": now, **dict(zip(names, values, strict=False))})
        return self.senses.see(now, stamp, names, values)

    def filter(self, now: float, names: Sequence[str], values: Sequence[float]) -> Array | None:
        """What to send the motors for a command, whoever gave it: shape (dof,), or `None`."""
        given = dict(zip(names, values, strict=False))
        command = np.array([given.get(name, np.nan) for name in self._arm])
        before, elapsed = self._command, now - self._commanded_at
        self._command, self._commanded_at = command, now
        if not self.fault:
            self._commands.append({"time": now, **given})
        if self.fault or self.output is None:
            return None
        self.fault = _gap(elapsed) or self._refusal(before, command, elapsed)
        if self.fault or self._state_age(now) > BLIND:
            return None
        if not self._has_sent:
            # Sent to where it stands, a servo sinks by its sag. So that waits until a move begins.
            self._has_sent = bool((command != before).any())
            return self.output if self._has_sent else None
        if (command == self.output).all():
            return None
        # Commands that were lost or held up must not reach the motors as one jump.
        seconds = SPEED_SLACK * min(max(elapsed, LONGEST_CYCLE / 3), LONGEST_CYCLE)
        self.output = self._speed_limits.limit(self.output[None], command[None], seconds)[0]
        return self.output

    def check(self, now: float) -> Array | None:
        """Look for faults, many times a second. It may return one last command, which is a hold."""
        elapsed, self._checked_at = now - self._checked_at, now
        if self.fault or self.output is None:
            return None
        self.fault = _gap(now - self._commanded_at) or self.unready(now)
        if self.fault or self._state_age(now) > 2 * LONGEST_CYCLE:
            return None
        return self._track(self.output, min(elapsed, 2 * LONGEST_CYCLE))

    def stop(self, kind: str, message: str) -> None:
        """Latch a fault, unless one is latched already."""
        self.fault = self.fault or Failure(kind, message, recoverable=False)

    def unready(self, now: float) -> Failure | None:
        """What is wrong with the arm itself now, whatever is latched."""
        age = self._state_age(now)
        if self.senses.doubt and age > IMPLAUSIBLE_TIMEOUT:
            return Failure("implausible_joint_state", self.senses.doubt, False)
        if age > (timeout := self._config.joint_state_timeout_s):
            message = f"no joint state has come from the driver for {timeout:g} s"
            return Failure("stale_joint_state", message, False)
        hot = motors.FAR_TOO_HOT if now < self._cooling_until else motors.TOO_HOT
        return motors.trouble(self.readings, hot)

    def pause(self) -> None:
        """Pass nothing on until `resume`. This is no fault."""
        self.output = None

    def resume(self, now: float) -> str | None:
        """Follow a controller that holds the measured pose, or say why not. A fault stays."""
        if failure := self.unready(now) or _gap(now - self._commanded_at):
            return failure.message
        measured = self.senses.position[: len(self._arm)]
        if not (abs(self._command - measured) < FIRST_COMMAND_TOLERANCE).all():
            return f"the controller holds {self._command}, not the measured pose {measured}"
        self.output, self._anchor = measured.copy(), measured.copy()
        self._budget, self._stuck_for[:], self._has_sent = BURST, 0, False
        return None

    def recover(self, now: float) -> str | None:
        """Clear the fault and `resume`, or say why not."""
        if motors.trouble(self.readings):
            self._cooling_until = now + COOLING_TIME
        if not (problem := self.resume(now)):
            self.fault = None
        return problem

    def record(self) -> dict[str, Any]:
        """The fault, and what led up to it."""
        return {
            "kind": self.fault and self.fault.kind,
            "message": self.fault and self.fault.message,
            "states": list(self._states),
            "commands": list(self._commands),
            "registers": self.readings,
        }

    def _state_age(self, now: float) -> float:
        return np.inf if self.senses.believed_at is None else now - self.senses.believed_at

    def _refusal(self, before: Array, command: Array, elapsed: float) -> Failure | None:
        dof = len(command)
        # An arm that rests beyond a limit may come back in, but go no further out.
        low = np.minimum(self._robot.lower[:dof], before)
        high = np.maximum(self._robot.upper[:dof], before)
        inside = (low <= command) & (command <= high)
        if not inside.all():
            joint = inside.argmin()
            why = "" if np.isnan(command[joint]) else ", beyond its limits"
            return _refused(f"{self._arm[joint]} was sent to {command[joint]:.3f}{why}")
        moves = (command != before).any()
        needed = self._speed_limits.seconds(before[None], command[None])[0] if moves else 0
        self._budget = min(self._budget, BURST) + SPEED_SLACK * elapsed - needed
        if self._budget < 0:
            return _refused(f"a move that needs {needed:.3f} s came {elapsed:.3f} s after the last")
        return None

    def _track(self, output: Array, elapsed: float) -> Array | None:
        measured = self.senses.position[: len(output)]
        error = abs(output - measured)
        moved = (abs(measured - self._anchor) > STILL) & (error < FAR_BEHIND)
        self._anchor[moved], self._stuck_for[moved] = measured[moved], 0
        self._stuck_for[error > self._tolerance] += elapsed
        stuck = self._stuck_for > TRACKING_TIMEOUT
        if not stuck.any():
            return None
        joint = stuck.argmax()
        self.stop(
            "tracking_error",
            f"{self._arm[joint]} is not following: it stands {error[joint]:.3f} rad from its "
            "command, so it is blocked or overloaded, or sags by more than tracking_tolerance",
        )
        # A blocked joint stops pushing. A reading that is far off may be wrong, and is not sent.
        eased = stuck & (error < FAR_BEHIND)
        self.output = np.where(eased, measured, output)
        return self.output if self._has_sent and eased.any() else None


def _gap(seconds: float) -> Failure | None:
    """Whoever was held up for that long, the command that comes next is out of date."""
    if seconds <= COMMAND_TIMEOUT:
        return None
    message = f"no command has come through from the controller manager for {COMMAND_TIMEOUT:g} s"
    return Failure("controller_lost", message, False)


def _refused(problem: str) -> Failure:
    return Failure("unsafe_command", f"refused a command: {problem}", False)
