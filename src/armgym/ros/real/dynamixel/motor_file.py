"""The vendor's motor file, which says what motors an arm has and how they should be set."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from armgym import requirements
from armgym.errors import ConfigError, MissingDependencyError
from armgym.settings.checking import read_yaml

DEFAULT_PORT = "/dev/ttyDXL"

EEPROM = ("Drive_Mode", "Secondary_ID")
"""The registers that decide which way a motor turns, and whether a shadow motor helps."""

_COMPARED_BITS = {"Drive_Mode": 0x01, "Secondary_ID": 0xFF}  # the driver sets other bits itself
_FACTORY = {"Drive_Mode": 0, "Secondary_ID": 255}

Readings = Mapping[str, Mapping[str, int]]
"""For each motor, the values of those of its registers that were read."""


class MotorFile:
    """A `motor_configs` file of xs_sdk.

    Attributes:
        values: The whole file.
        ids: Each motor's ID, by name, in the order of the cables.
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.values = Path(path), read_yaml(path)
        self.port = Path(str(self.values.get("port", DEFAULT_PORT)))
        try:
            motors = self.values["motors"]
            self.ids = dict(sorted(((m, int(motors[m]["ID"])) for m in motors), key=lambda p: p[1]))
            self._wanted = {
                motor: {name: int(given.get(name, _FACTORY[name])) for name in EEPROM}
                for motor, given in motors.items()
            }
        except (KeyError, TypeError, ValueError):
            raise ConfigError(f"{path} should list `motors`, each with its `ID`") from None

    @classmethod
    def find(cls, robot: str, path: str = "") -> Self:
        """The file at `path`, or else the vendor's for that robot."""
        if path:
            return cls(path)
        if not (share := requirements.package_share("interbotix_xsarm_control")):
            raise MissingDependencyError(requirements.NO_INTERBOTIX)
        return cls(share / "config" / f"{robot}.yaml")

    def eeprom_problem(self, readings: Readings) -> str | None:
        """Which motors are not set as this file says, and what to do about it."""
        wrong = [
            f"{motor}'s {name} is {readings[motor][name]}, not {value}"
            for motor, wanted in self._wanted.items()
            for name, value in wanted.items()
            if (readings.get(motor, {}).get(name, value) ^ value) & _COMPARED_BITS[name]
        ]
        if not wrong:
            return None
        return (
            f"the motors' EEPROM has not been written ({'; '.join(wrong)}), so joints would turn "
            "the wrong way or stay limp. With the arm in its sleep pose and no driver running, run "
            "`ros2 launch interbotix_xsarm_control xsarm_control.launch.py "
            f"robot_model:={self.path.stem} load_configs:=true` once"
        )
