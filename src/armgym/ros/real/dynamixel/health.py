"""Watch every motor's registers, one read at a time."""

import itertools
import math
from collections.abc import Iterable, Iterator

from armgym.arrays import Array
from armgym.failure import Failure
from armgym.ros.real.health import MotorHealth

TEMPERATURE, ERRORS, TORQUE = "Present_Temperature", "Hardware_Error_Status", "Torque_Enable"
REGISTERS = (TEMPERATURE, ERRORS, TORQUE)

WARM, TOO_HOT, FAR_TOO_HOT = 55, 65, 68
"""Degrees Celsius: a warning, a stop, and too hot even to park. An XL430 goes limp at 72."""
COOLING_TIME = 60.0
"""Seconds after a recovery for which a hot arm may still move, so that it can park."""

MISSES = 3
"""Failed reads in a row that mean an alarm. One or two may be lost packets."""
LIFETIME = 3.0
"""Seconds after which a reading has expired."""

RESTART = "support the arm, switch it off, let it cool, and launch again from the sleep pose"

_ERROR_BITS = {
    0x01: "input voltage",
    0x04: "overheating",
    0x08: "encoder",
    0x10: "electrical shock",
    0x20: "overload",
}


def to_radians(ticks: int) -> float:
    """The angle of a position register's value."""
    return (ticks - 2048) * math.pi / 2048


class DynamixelHealth(MotorHealth):
    """The latest reading of each register of each motor.

    A motor with a hardware error marks every reply with an alert, and xs_sdk then fails the read.
    So an alarm shows as failed reads of one motor while the joint states go on.

    After a delay on the bus, the driver can take a late reply for the answer to its next read.
    So a value that means trouble is read again at once, and counts if it still does.
    """

    sags = True

    def __init__(self, motors: Iterable[str]) -> None:
        self._readings: dict[str, dict[str, tuple[float, int]]] = {motor: {} for motor in motors}
        self._misses = dict.fromkeys(self._readings, 0)
        self._unconfirmed: set[tuple[str, str]] = set()
        self._cooling_until = -math.inf

    def schedule(self) -> Iterator[tuple[str, str]]:
        """Each register and motor to read in turn, for ever. The torque comes twice as often."""
        registers = (TORQUE, TEMPERATURE, TORQUE, ERRORS)
        for read in itertools.cycle(itertools.product(registers, self._readings)):
            yield from sorted(self._unconfirmed)
            yield read

    def note(self, now: float, motor: str, register: str, value: int | None) -> None:
        """Take the result of a read, which is `None` if it failed."""
        self.answers += 1
        self._misses[motor] = 0 if value is not None else self._misses[motor] + 1
        was_unconfirmed = (register, motor) in self._unconfirmed
        self._unconfirmed.discard((register, motor))
        if value is None:
            return
        if _means_trouble(register, value) and not was_unconfirmed:
            self._unconfirmed.add((register, motor))
        else:
            self._readings[motor][register] = now, value

    def failed_read(self, arm: Array) -> str | None:
        """When any motor does not answer, xs_sdk publishes zeroed buffers as positions."""
        if (arm < -3.14).all():
            return (
                "the motors do not answer (every joint reads -π): a cable is loose, or the power "
                "is off. End the launch, and `armgym doctor` says which"
            )
        return None

    def fault(self, now: float, joint_is_stuck: bool = False) -> Failure | None:
        """Every motor in trouble, by name, with what to do."""
        misses = MISSES - joint_is_stuck
        errors = [error for motor in self._readings if (error := self._error(now, motor, misses))]
        hot = self._at_least(FAR_TOO_HOT if now < self._cooling_until else TOO_HOT)
        if not (errors or hot):
            return None
        advice = "a raised arm goes on heating, so run `armgym recover` and `armgym park` now"
        advice = RESTART if errors or self._at_least(FAR_TOO_HOT) else advice
        kind = "motor_error" if errors else "overheating"
        return Failure(kind, f"{'; '.join(errors + hot)}: {advice}", recoverable=False)

    def allow_parking(self, now: float) -> None:
        """See `MotorHealth`."""
        if self._at_least(TOO_HOT):
            self._cooling_until = now + COOLING_TIME

    def warning(self) -> str | None:
        """The motors that are warm."""
        return "; ".join(self._at_least(WARM)) or None

    def readings(self) -> dict[str, object]:
        """See `MotorHealth`."""
        return {
            f"{motor} {name}": known[name][1] if name in known else "unknown"
            for motor, known in self._readings.items()
            for name in REGISTERS
        }

    def _error(self, now: float, motor: str, misses: int) -> str | None:
        known = self._readings[motor]
        fresh = {name: value for name, (at, value) in known.items() if now - at < LIFETIME}
        if self._misses[motor] >= misses:
            causes = "overload, overheating or input voltage"
            return f"the {motor} motor is in alarm ({causes}), or its cable is loose"
        if bits := fresh.get(ERRORS):
            return f"the {motor} motor reports {describe_errors(bits)}"
        if fresh.get(TORQUE) == 0:
            return f"the {motor} motor's torque is off"
        if len(fresh) < len(REGISTERS):
            return f"the driver has given no reading of the {motor} motor for {LIFETIME:g} s"
        return None

    def _at_least(self, degrees: int) -> list[str]:
        return [
            f"the {motor} motor is at {known[TEMPERATURE][1]} °C"
            for motor, known in self._readings.items()
            if TEMPERATURE in known and known[TEMPERATURE][1] >= degrees
        ]


def _means_trouble(register: str, value: int) -> bool:
    return {TEMPERATURE: value >= TOO_HOT, ERRORS: value != 0, TORQUE: value == 0}[register]


def describe_errors(bits: int) -> str:
    """The value of `Hardware_Error_Status` in words."""
    return ", ".join(name for bit, name in _ERROR_BITS.items() if bits & bit) or hex(bits)
