"""The configuration that every task shares. Its defaults are in `config/defaults.yaml`."""

import inspect
import logging
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.paths import CONFIG
from armgym.settings.checking import (
    NonNegative,
    Number,
    Positive,
    Settings,
    Source,
    Vector,
    merged,
    read_yaml,
)

logger = logging.getLogger(__name__)

UNIROS_KEYS = frozenset(
    {"max_steps", "max_distance", "gazebo_update_rate_multiplier", "ee_pose_timeout_s"}
    | {"reach_tolerance", "reached_goal_reward", "multiplier_dist_reward", "step_reward"}
    | {"joint_limits_reward", "none_exe_reward", "not_within_goal_space_reward"}
    | {"gripper_min", "gripper_max", "grasp_dist_thresh", "grasp_finger_thresh", "lift_height"}
    | {"cube_init_pos", "cube_pose_timeout_s"}
    | {
        pattern.format(end)
        for end in ("min", "max")
        for pattern in (
            "{}_joint_pos_grasp",
            "{}_joint_angles",
            "{}_joint_vel",
            "position_ee_{}",
            "rpy_ee_{}",
            "linear_distance_{}",
            "position_cube_{}",
            "rpy_cube_{}",
            "linear_velocity_cube_{}",
            "angular_velocity_cube_{}",
            "cube_rel_to_ee_{}",
            "position_goal_{}",
            "position_achieved_goal_{}",
            "position_desired_goal_{}",
        )
    }
)
"""The keys of UniROS's files that `Config` lacks. A task ignores those that it does not declare."""


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError(f"should be [least, most], not {list(pair)}")
    return pair


Ordered = AfterValidator(_ordered)
Periods = Annotated[int, Field(ge=0, le=100)]
Pixels = Annotated[int, Field(ge=8, le=4096)]


class Point(Settings):
    """A position in the arm's base frame."""

    x: Number
    y: Number
    z: Number

    @property
    def array(self) -> Array:
        """Shape (3,)."""
        return np.array([self.x, self.y, self.z])


class Primitive(Settings):
    """A box, an upright cylinder or a sphere, by its centre and its full size on each axis."""

    name: str
    position: Vector
    size: tuple[Positive, Positive, Positive]
    rpy: Vector = (0, 0, 0)
    shape: Literal["box", "cylinder", "sphere"] = "box"

    @model_validator(mode="after")
    def _is_round(self) -> Self:
        equal = {"box": 1, "cylinder": 2, "sphere": 3}[self.shape]
        if len(set(self.size[:equal])) > 1:
            raise ValueError(f"a {self.shape}'s size begins with its diameter {equal} times")
        return self


class Obstacle(Primitive):
    """A solid that the arm must not touch."""

    name: str = "obstacle"


class Randomisation(Settings):
    """How a simulated arm and its objects differ from the ideal, drawn for each episode."""

    action_delay: Annotated[tuple[Periods, Periods], Ordered]
    servo_lag: Annotated[tuple[NonNegative, NonNegative], Ordered]
    joint_noise: NonNegative
    joint_quantum: NonNegative
    sag: Annotated[tuple[Number, Number], Ordered]
    object_mass: Annotated[tuple[Positive, Positive], Ordered]
    object_friction: Annotated[tuple[Positive, Positive], Ordered]
    object_delay: Annotated[tuple[Periods, Periods], Ordered]
    object_noise: NonNegative

    @cached_property
    def of_physics(self) -> list[str]:
        """The keys that are switched on, of those that change the objects themselves."""
        return [key for key in ("object_mass", "object_friction") if getattr(self, key) != (1, 1)]

    @cached_property
    def enabled(self) -> bool:
        """Whether any of it is switched on."""
        ranges = (*self.action_delay, *self.servo_lag, *self.sag, *self.object_delay)
        noises = (self.joint_noise, self.joint_quantum, self.object_noise)
        return any((*ranges, *noises, *self.of_physics))


class Config(Settings):
    """Safety, motion and simulation settings. A task subclasses this to add keys of its own.

    Attributes:
        defaults: A YAML file's path, or a mapping. A subclass's overrides those of its bases, so
            it can give values for the shared keys as well as for its own.
    """

    defaults: ClassVar[Source] = CONFIG / "defaults.yaml"

    workspace_min: Point
    workspace_max: Point
    workspace_tolerance: NonNegative
    table_z: Number
    safety_z_margin: NonNegative
    safety_z_margin_strict: NonNegative
    finger_z_margin: NonNegative | None
    collision_margin: Annotated[Number, Field(ge=0.001)]
    obstacle_margin: NonNegative
    obstacle_margin_strict: NonNegative
    obstacles: Annotated[tuple[Obstacle, ...], Field(max_length=100)]

    min_joint_pos: tuple[Number, ...] | None
    max_joint_pos: tuple[Number, ...] | None
    max_joint_delta: Positive
    max_joint_delta_strict: Positive
    max_ee_speed: Positive | None
    max_ee_speed_strict: Positive
    joint_state_timeout_s: Positive

    gazebo_time_step: Annotated[Number, Field(ge=1e-5)] | None
    randomisation: Randomisation
    image_size: tuple[Pixels, Pixels] | None
    render_size: tuple[Pixels, Pixels] | None

    @model_validator(mode="after")
    def _boxes_are_ordered(self) -> Self:
        for key, low in self:
            other = key.removesuffix("_min") + "_max"
            high = getattr(self, other, None) if isinstance(low, Point) else None
            if high and (low.array > high.array).any():
                raise ValueError(f"{key} ({low}) exceeds {other} ({high})")
        return self

    @property
    def obstacle_clearance(self) -> float:
        """The metres that links keep from obstacles."""
        return max(self.obstacle_margin, self.collision_margin)

    def strict(self) -> Self:
        """The same for a real arm, where the `_strict` keys replace the plain ones."""
        return self.model_copy(
            update={
                "safety_z_margin": self.safety_z_margin_strict,
                "obstacle_margin": max(self.obstacle_margin, self.obstacle_margin_strict),
                "max_joint_delta": self.max_joint_delta_strict,
                "max_ee_speed": min(self.max_ee_speed or np.inf, self.max_ee_speed_strict),
            }
        )

    @classmethod
    def load(cls, source: Source | None, robot: str, robot_config: Mapping[str, Any]) -> Self:
        """Lay the user's `source` over the robot's own settings, and both over `defaults`.

        Args:
            source: Keys at the top level, or under the robot's name.
            robot: That name.
            robot_config: The `config` section of the robot's file.
        """
        if source is None or isinstance(source, Mapping):
            given, origin = dict(source or {}), "config"
        else:
            given, origin = read_yaml(source), str(source)
        section = given.pop(robot, None)
        section = {} if section is None else section
        if not isinstance(section, Mapping):
            raise ConfigError(f"{origin}: {robot} should hold keys, not {section!r:.80}")
        if twice := sorted(given.keys() & section.keys()):
            raise ConfigError(f"{origin}: {twice[0]} is given both under {robot} and outside it")

        given |= section
        unused = UNIROS_KEYS - cls.model_fields.keys()
        if ignored := sorted(unused & given.keys()):
            logger.warning("%s: these keys have no effect here: %s", origin, ", ".join(ignored))
        values = merged(merged(cls._default_values(), robot_config), given)
        return cls.checked({k: v for k, v in values.items() if k not in unused}, origin)

    @classmethod
    def _default_values(cls) -> dict[str, Any]:
        """Each class's `defaults`, from the base down. A field's own default counts as one."""
        values: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            for key in inspect.get_annotations(base).keys() & values.keys():
                if key in cls.model_fields and not cls.model_fields[key].is_required():
                    del values[key]
            own = vars(base).get("defaults", {})
            values = merged(values, own if isinstance(own, Mapping) else _read_defaults(own))
        return values


_read_defaults = cache(read_yaml)
