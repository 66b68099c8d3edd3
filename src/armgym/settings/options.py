"""The keyword arguments of `gymnasium.make` that every task shares."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from armgym.settings.checking import Positive, Settings, Source

Seconds = Annotated[Positive, Field(le=60)]

MAX_CAMERAS = 8


def _source(value: object) -> object:
    if value is None or isinstance(value, str | os.PathLike | Mapping):
        return value
    raise ValueError(f"should be a path or a mapping, not {value!r:.80}")


def _cameras(value: Any) -> str | tuple[str, ...]:
    """One camera's name or path, or a tuple of several."""
    given = value if isinstance(value, list | tuple) else [value]
    if not 1 <= len(given) <= MAX_CAMERAS:
        raise ValueError(f"should list 1 to {MAX_CAMERAS} cameras, not {len(given)}")
    if not all(isinstance(one, str | Path) for one in given):
        raise ValueError(f"should be a name, a path or a list of them, not {value!r:.80}")
    names = [Path(one).stem for one in given]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two cameras are called {name!r}: list each once, or rename a file")
    return tuple(map(str, given)) if len(given) > 1 else str(given[0])


class Options(Settings):
    """See `docs/envs.md` for each argument. A task subclasses this to add its own."""

    # What the id stands for
    robot: str | Path = "rx200"
    real: bool = False
    goal_conditioned: bool = False
    camera: Annotated[str | tuple[str, ...], BeforeValidator(_cameras)] = "kinect"

    # Where it runs
    backend: Literal["auto", "ros2", "gazebo", "mujoco"] = "auto"
    attach: bool = False
    namespace: Annotated[str, Field(pattern=r"^/?[A-Za-z]\w*(/[A-Za-z]\w*)*$")] | None = None
    allow_real_motion: bool = False
    gazebo_gui: bool = False
    servos: Literal["ideal", "compliant"] | None = None

    # Actions
    ee_action_type: bool = False
    delta_action: bool = True
    delta_coeff: Positive = 0.05

    # Timing
    action_cycle_time: Seconds = 0.1
    environment_loop_rate: Annotated[Positive, Field(le=1000)] = 10.0
    action_speed: Seconds | None = None
    realtime_mode: bool = False

    # Cameras
    observation_mode: Literal["state", "rgb", "rgb+state", "rgbd+state"] = "state"
    use_kinect: bool | None = None
    render_mode: Literal["rgb_array", "human"] | None = None

    seed: Annotated[int, Field(ge=0)] | None = None
    log_internal_state: bool = False
    config: Annotated[Source | None, PlainValidator(_source)] = None

    @model_validator(mode="before")
    @classmethod
    def _real_defaults(cls, values: Any) -> Any:
        if values.get("real"):
            return {"attach": True, "realtime_mode": True, **values}
        return values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not math.isclose(self.loops * self.period, self.action_cycle_time, rel_tol=1e-6):
            raise ValueError(
                f"action_cycle_time ({self.action_cycle_time:g} s) should be a whole number of "
                f"loop periods ({self.period:g} s at environment_loop_rate="
                f"{self.environment_loop_rate:g})"
            )
        if self.real and not (self.attach and self.realtime_mode):
            raise ValueError("a real arm needs attach=True and realtime_mode=True")
        if self.attach and self.backend not in ("auto", "ros2"):
            why = "a real arm" if self.real else "attach=True"
            raise ValueError(f"{why} needs backend='ros2', not {self.backend!r}")
        if self.gazebo_gui and (self.attach or self.backend == "mujoco"):
            raise ValueError(
                "gazebo_gui=True needs a Gazebo of the env's own: use gui:=true on a launched "
                "stack, or render_mode='human' on any backend"
            )
        kinect = "kinect" in self.cameras
        if self.use_kinect and not kinect:
            others = " and ".join(self.cameras)
            raise ValueError(f"use_kinect=True, but this id has the {others} in its place")
        if self.use_kinect is False and kinect and self.observes_images:
            raise ValueError(f"observation_mode={self.observation_mode!r} needs use_kinect=True")
        return self

    @property
    def period(self) -> float:
        """Seconds from one application of the action to the next."""
        return 1 / self.environment_loop_rate

    @property
    def loops(self) -> int:
        """Loop periods in a step."""
        return round(self.action_cycle_time / self.period)

    @property
    def ramp_time(self) -> float:
        """Seconds that the arm is given to reach an action's target. It may span periods."""
        return self.action_speed or self.period

    @property
    def move_time(self) -> float:
        """Seconds of each loop period in which the arm moves."""
        return min(self.ramp_time, self.period)

    @property
    def cameras(self) -> dict[str, str]:
        """The entries of `camera` in order, by name. A file's is its own without the suffix."""
        sources = [self.camera] if isinstance(self.camera, str) else self.camera
        return {Path(source).stem: source for source in sources}

    @property
    def observes_images(self) -> bool:
        """Whether observations hold pictures."""
        return self.observation_mode != "state"

    @property
    def consents(self) -> bool:
        """Whether the user has allowed a real arm to move."""
        return self.allow_real_motion or os.environ.get("ALLOW_REAL_ROBOT_MOTION") == "1"
