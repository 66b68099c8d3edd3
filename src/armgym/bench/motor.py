"""One Dynamixel X-series motor in position mode, after ROBOTIS's data sheets."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from armgym.bench import protocol

TICK = 2 * math.pi / 4096
CENTRE = 2048
FULL_PWM = 885
SPEED_UNIT = 0.229 * 2 * math.pi / 60
ACCELERATION_UNIT = 214.577 * 2 * math.pi / 3600

VOLTAGE, OVERHEATING, OVERLOAD = 0x01, 0x04, 0x20
"""Bits of `Hardware_Error_Status`. All but the first switch the torque off."""

OVERLOAD_TIME = 2.0
"""Seconds at full power after which a motor reports overload. The data sheets give no figure."""

# Each register's address and size
_REGISTERS = {
    "Model_Number": (0, 2),
    "Firmware_Version": (6, 1),
    "ID": (7, 1),
    "Drive_Mode": (10, 1),
    "Operating_Mode": (11, 1),
    "Secondary_ID": (12, 1),
    "Max_Position_Limit": (48, 4),
    "Min_Position_Limit": (52, 4),
    "Torque_Enable": (64, 1),
    "Hardware_Error_Status": (70, 1),
    "Position_P_Gain": (84, 2),
    "Profile_Acceleration": (108, 4),
    "Profile_Velocity": (112, 4),
    "Goal_Position": (116, 4),
    "Present_Current": (126, 2),
    "Present_Velocity": (128, 4),
    "Present_Position": (132, 4),
    "Present_Temperature": (146, 1),
}
_RAM, _TABLE_SIZE = 64, 256
_POSITION_MODE = 3


class Model(NamedTuple):
    """A type of motor at 12 V, in SI units at its output shaft.

    Attributes:
        friction: The XM430's is from the current in Trossen Robotics' log. The XL430's is a guess.
        inertia: Of the rotor, through the gears. An estimate.
        effort_unit: The torque of one count of `Present_Current`, or of `Present_Load`.
    """

    number: int
    stall_torque: float
    free_speed: float
    p_gain: int
    temperature_limit: int
    friction: float
    inertia: float
    effort_unit: float


XM430 = Model(1020, 4.1, 46 * math.pi / 30, 800, 80, 0.1, 0.019, 0.00269 * 4.1 / 2.3)
XL430 = Model(1060, 1.5, 61 * math.pi / 30, 640, 72, 0.05, 0.008, 0.0015)


class Motor:
    """Its control table, its profile and its P loop. Angles are the shaft's, anticlockwise.

    Args:
        eeprom: The registers that differ from the factory's.

    Attributes:
        angle, speed: Of the shaft, which whoever runs the physics keeps up to date.
        temperature: In degrees Celsius.
    """

    def __init__(self, model: Model, eeprom: Mapping[str, int]) -> None:
        self.model, self.angle, self.speed, self.temperature = model, 0.0, 0.0, 35
        self._table = bytearray(_TABLE_SIZE)
        factory = {
            "Operating_Mode": _POSITION_MODE,
            "Secondary_ID": 255,
            "Max_Position_Limit": 4095,
        }
        identity = {"Model_Number": model.number, "Firmware_Version": 45}
        for name, value in {**identity, **factory, **eeprom}.items():
            self[name] = value
        self.reboot()

    def __getitem__(self, register: str) -> int:
        address, size = _REGISTERS[register]
        return int.from_bytes(self._table[address : address + size], "little", signed=size > 1)

    def __setitem__(self, register: str, value: int) -> None:
        address, size = _REGISTERS[register]
        self._table[address : address + size] = value.to_bytes(size, "little", signed=size > 1)

    @property
    def alert(self) -> int:
        """The bit that every status packet carries while the motor has a hardware error."""
        return protocol.ALERT if self["Hardware_Error_Status"] else 0

    @property
    def goal(self) -> float:
        """The shaft's angle at `Goal_Position`."""
        return self._direction * (self["Goal_Position"] - CENTRE) * TICK

    def reboot(self) -> None:
        """Start as after power-up: limp, and with no error."""
        self._table[_RAM:] = bytes(_TABLE_SIZE - _RAM)
        self["Position_P_Gain"] = self.model.p_gain
        self._profile = self._profile_speed = self._torque = self._saturated_for = 0.0
        self._load_settings()

    def raise_alarm(self, bit: int) -> None:
        """Latch a hardware error until the next reboot."""
        self["Hardware_Error_Status"] |= bit
        self["Torque_Enable"] &= bit == VOLTAGE
        self._load_settings()

    def read(self, address: int, size: int) -> bytes:
        """Part of the control table."""
        self["Present_Position"] = self._encoder()
        self["Present_Velocity"] = round(self._direction * self.speed / SPEED_UNIT)
        self["Present_Current"] = round(self._direction * self._torque / self.model.effort_unit)
        self["Present_Temperature"] = self.temperature
        return bytes(self._table[address : address + size])

    def write(self, address: int, data: bytes) -> int:
        """Change part of the control table, and return the error code: 0 if it was taken."""
        if address + len(data) > _TABLE_SIZE or (address < _RAM and self._enabled):
            return protocol.ACCESS_ERROR
        before, goal = self._table.copy(), self["Goal_Position"]
        self._table[address : address + len(data)] = data
        allowed = range(self["Min_Position_Limit"], self["Max_Position_Limit"] + 1)
        if self["Goal_Position"] != goal and self["Goal_Position"] not in allowed:
            self._table = before
            return protocol.LIMIT_ERROR
        if self["Operating_Mode"] != _POSITION_MODE:  # the only one that is modelled
            self._table = before
            return protocol.RANGE_ERROR
        self["Torque_Enable"] &= not self["Hardware_Error_Status"] & ~VOLTAGE
        if self["Torque_Enable"] and not self._enabled:
            self._profile = self["Goal_Position"] = self._encoder()
            self._profile_speed = 0.0
        self._load_settings()
        return 0

    def torque(self, seconds: float, stiffness: float) -> float:
        """Run the controller for `seconds`, with its gain times `stiffness`."""
        self._torque = 0.0
        if self._enabled:
            self._follow_profile(seconds)
            pwm = stiffness * self._gain * (round(self._profile) - self._encoder())
            duty = self._direction * min(max(pwm / FULL_PWM, -1), 1)
            self._torque = self.model.stall_torque * (duty - self.speed / self.model.free_speed)
            self._saturated_for = self._saturated_for + seconds if abs(duty) == 1 else 0
            if self._saturated_for > OVERLOAD_TIME:
                self.raise_alarm(OVERLOAD)
        return self._torque

    def _encoder(self) -> int:
        return CENTRE + round(self._direction * self.angle / TICK)

    def _load_settings(self) -> None:
        """Copy what the control loop needs out of the table. Lengths are in encoder ticks."""
        self._enabled, self._gain = self["Torque_Enable"], self["Position_P_Gain"] / 128
        self._direction = -1 if self["Drive_Mode"] & 1 else 1
        self._target, velocity = self["Goal_Position"], self["Profile_Velocity"]
        self._top_speed = velocity * SPEED_UNIT / TICK or math.inf
        self._acceleration = self["Profile_Acceleration"] * ACCELERATION_UNIT / TICK or math.inf
        if self["Drive_Mode"] & 4 and velocity:  # time-based: each move takes that many ms
            self._top_speed = 1000 * abs(self._target - self._profile) / velocity
            self._acceleration = math.inf

    def _follow_profile(self, seconds: float) -> None:
        """Move the set point towards the goal on a trapezoid of speed."""
        left = self._target - self._profile
        braking = math.sqrt(2 * self._acceleration * abs(left)) if left else 0
        wish = math.copysign(min(braking, self._top_speed, abs(left) / seconds), left)
        most = self._acceleration * seconds
        self._profile_speed += min(max(wish - self._profile_speed, -most), most)
        self._profile += self._profile_speed * seconds
