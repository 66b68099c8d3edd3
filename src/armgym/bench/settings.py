"""What can be set on the bench. `docs/bench.md` describes each key."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from armgym.settings.checking import NonNegative, Number, Settings, read_yaml

JointName = Literal["waist", "shoulder", "elbow", "wrist_angle", "wrist_rotate", "gripper"]
MotorName = Literal[JointName, "shoulder_shadow"]


class BenchSettings(Settings):
    """The defaults are a sound arm, as the data sheets describe it, at rest in its sleep pose."""

    # Read at the start
    pose: dict[JointName, Number] | None = None
    eeprom_written: bool = True
    log: Path | None = None

    # Read whenever the file changes
    stiffness: Annotated[Number, Field(ge=0.1, le=5)] = 1.0
    friction: Annotated[NonNegative, Field(le=10)] = 1.0
    payload: Annotated[NonNegative, Field(le=2)] = 0.0
    latency: Annotated[NonNegative, Field(le=0.1)] = 0.001
    power: bool = True
    loose_cable: MotorName | None = None
    blocked: tuple[JointName, ...] = ()
    alarms: dict[MotorName, Literal["overload", "voltage"]] = Field(default_factory=dict)
    temperatures: dict[MotorName, Annotated[int, Field(ge=0, le=255)]] = Field(default_factory=dict)

    @classmethod
    def read(cls, path: Path | None) -> Self:
        """The settings in a YAML file, or the defaults."""
        return cls.checked(read_yaml(path), str(path)) if path else cls()
