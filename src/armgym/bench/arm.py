"""The emulated arm: seven motors on one bus, and the mechanics that they drive."""

import struct
from typing import NamedTuple

from armgym.bench import protocol
from armgym.bench.mechanics import RESTING, TIME_STEP, Mechanics
from armgym.bench.motor import OVERHEATING, OVERLOAD, VOLTAGE, XL430, XM430, Model, Motor
from armgym.bench.protocol import Instruction
from armgym.bench.settings import BenchSettings, JointName, MotorName


class _Mount(NamedTuple):
    joint: JointName
    model: Model
    sign: int  # -1 where the motor is mounted the other way round
    limits: tuple[int, int] = (0, 4095)


# Trossen Robotics' figures. The order is that of the cables, and of the motors' IDs from 1.
MOUNTS: dict[MotorName, _Mount] = {
    "waist": _Mount("waist", XL430, 1),
    "shoulder": _Mount("shoulder", XM430, 1, (819, 3333)),
    "shoulder_shadow": _Mount("shoulder", XM430, -1, (819, 3333)),
    "elbow": _Mount("elbow", XM430, -1, (819, 3106)),
    "wrist_angle": _Mount("wrist_angle", XL430, -1, (910, 3447)),
    "wrist_rotate": _Mount("wrist_rotate", XL430, 1),
    "gripper": _Mount("gripper", XL430, 1),
}
JOINTS = list(dict.fromkeys(mount.joint for mount in MOUNTS.values()))

_ALARMS = {"overload": OVERLOAD, "voltage": VOLTAGE}
_NORMAL_TEMPERATURE = 35


class EmulatedArm:
    """Answers the bus's instructions, and moves as time is let pass.

    With a `pose` in the settings it starts there, with its torque on, as a driver would have left
    it. Otherwise it lies limp in its sleep pose.

    Attributes:
        motors: By name.
        mechanics: The true state of `JOINTS`.
        time: Seconds that have been run.
    """

    def __init__(self, settings: BenchSettings) -> None:
        models = {str(j): [m.model for m in MOUNTS.values() if m.joint == j] for j in JOINTS}
        pose = RESTING if settings.pose is None else {str(j): q for j, q in settings.pose.items()}
        self.mechanics, self.time = Mechanics(models, pose), 0.0
        self.motors = {
            name: Motor(mount.model, _eeprom(name, id, settings.eeprom_written))
            for id, (name, mount) in enumerate(MOUNTS.items(), 1)
        }
        self._shafts = [(self.motors[n], JOINTS.index(m.joint), m.sign) for n, m in MOUNTS.items()]
        self._turn_shafts()
        if settings.pose is not None:
            for motor in self.motors.values():
                motor.write(64, b"\x01")  # Torque_Enable
        self.configure(settings)

    @property
    def goals(self) -> list[float]:
        """Where each of `JOINTS` has been told to be."""
        return [MOUNTS[name].sign * self.motors[name].goal for name in JOINTS]

    def configure(self, settings: BenchSettings) -> None:
        """Take new settings. An alarm stays until its motor is rebooted or loses power."""
        self.settings = settings
        self.mechanics.configure(settings.friction, settings.blocked, settings.payload)
        self._powered: list[Motor] = []
        powered = settings.power
        for name, motor in self.motors.items():
            powered &= name != settings.loose_cable
            motor.temperature = settings.temperatures.get(name, _NORMAL_TEMPERATURE)
            if not powered:
                motor.reboot()
                continue
            self._powered.append(motor)
            if motor.temperature > motor.model.temperature_limit:
                motor.raise_alarm(OVERHEATING)
            if alarm := settings.alarms.get(name):
                motor.raise_alarm(_ALARMS[alarm])

    def run_until(self, time: float) -> None:
        """Let time pass."""
        while self.time + TIME_STEP / 2 < time:
            torques = [0.0] * len(JOINTS)
            for motor, joint, sign in self._shafts:
                torques[joint] += sign * motor.torque(TIME_STEP, self.settings.stiffness)
            self.mechanics.step(torques)
            self._turn_shafts()
            self.time += TIME_STEP

    def answer(self, instruction: Instruction) -> bytes:
        """Carry out an instruction, and return the motors' replies, if any."""
        id, code, parameters = instruction
        if code in (protocol.SYNC_READ, protocol.SYNC_WRITE) and len(parameters) >= 4:
            address, size = struct.unpack_from("<HH", parameters)
            if code == protocol.SYNC_READ:
                return self._sync_read(address, size, parameters[4:])
            for at in range(4, len(parameters) - size, size + 1):
                for motor in self._addressed(parameters[at]):
                    motor.write(address, parameters[at + 1 : at + 1 + size])
            return b""
        replies = b""
        for motor in self._addressed(id):
            error, data = _execute(motor, code, parameters)
            if motor["ID"] == id or (id, code) == (protocol.BROADCAST, protocol.PING):
                replies += protocol.status(motor["ID"], error | motor.alert, data)
        return replies

    def _addressed(self, id: int) -> list[Motor]:
        """A motor also obeys its secondary ID, but does not answer to it."""
        return [m for m in self._powered if id in (m["ID"], m["Secondary_ID"], protocol.BROADCAST)]

    def _sync_read(self, address: int, size: int, ids: bytes) -> bytes:
        """Each motor waits for the reply before its own, so a silent one silences the rest."""
        replies, motors = b"", {motor["ID"]: motor for motor in self._powered}
        for id in ids:
            if id not in motors:
                break
            replies += protocol.status(id, motors[id].alert, motors[id].read(address, size))
        return replies

    def _turn_shafts(self) -> None:
        position, velocity = self.mechanics.position.tolist(), self.mechanics.velocity.tolist()
        for motor, joint, sign in self._shafts:
            motor.angle, motor.speed = sign * position[joint], sign * velocity[joint]


def _eeprom(name: MotorName, id: int, written: bool) -> dict[str, int]:
    """A motor comes with its ID. The vendor's `load_configs` writes the rest."""
    mount = MOUNTS[name]
    rest = {
        "Drive_Mode": int(mount.sign < 0),
        "Secondary_ID": 255 if name == mount.joint else list(MOUNTS).index(mount.joint) + 1,
        "Min_Position_Limit": mount.limits[0],
        "Max_Position_Limit": mount.limits[1],
    }
    return {"ID": id, **(rest if written else {})}


def _execute(motor: Motor, code: int, parameters: bytes) -> tuple[int, bytes]:
    """The error code and the data of one motor's reply."""
    if code == protocol.PING:
        return 0, struct.pack("<HB", motor["Model_Number"], motor["Firmware_Version"])
    if code == protocol.READ and len(parameters) == 4:
        return 0, motor.read(*struct.unpack("<HH", parameters))
    if code == protocol.WRITE:
        return motor.write(int.from_bytes(parameters[:2], "little"), parameters[2:]), b""
    if code == protocol.REBOOT:
        motor.reboot()
        return 0, b""
    return protocol.INSTRUCTION_ERROR, b""
