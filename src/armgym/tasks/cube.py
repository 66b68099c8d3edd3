"""What push and pick-and-place share: a cube on the table, and a goal for it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from armgym.arrays import Array, Mask, length
from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.failure import Failure
from armgym.model.scene import FreeObject, Scene
from armgym.paths import CONFIG
from armgym.robot.action_terms import ActionTerm, ToolTerm, default_terms
from armgym.robot.arm import Arm
from armgym.robot.readings import Reading
from armgym.settings.checking import NonNegative, Number, Positive, Vector, numbers
from armgym.settings.config import Ordered
from armgym.tasks.base import GoalTask, Verdict
from armgym.tasks.rewards import GoalConfig, GoalOptions, Rewards, goal_within

DRAWS = 1000

OUT_OF_REACH = Failure("object_out_of_reach", "the cube has left the workspace", recoverable=False)


class CubeConfig(GoalConfig):
    """The cube, where it starts, and where the arm does."""

    defaults = CONFIG / "cube_task_config.yaml"

    cube_size: Positive
    cube_mass: Positive
    cube_friction: Positive
    cube_start_x: Annotated[tuple[Number, Number], Ordered]
    cube_start_y: Annotated[tuple[Number, Number], Ordered]
    cube_init_pos: Vector
    goal_init_pos: Vector
    goal_clearance: NonNegative
    air_goal_share: Annotated[Number, Field(ge=0, le=1)]
    ee_start: Vector
    grasp_reward: NonNegative

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        low, high = self.workspace_min, self.workspace_max
        if low.z > self.cube_size:
            raise ValueError(
                f"workspace_min.z ({low.z:g}) keeps the gripper above the cube, whose top is at "
                f"{self.cube_size:g}: lower it"
            )
        for axis, (least, most) in {"x": self.cube_start_x, "y": self.cube_start_y}.items():
            if least < getattr(low, axis) or most > getattr(high, axis):
                raise ValueError(f"cube_start_{axis} is not within workspace_min and workspace_max")
        if ((self.ee_start < low.array) | (self.ee_start > high.array)).any():
            raise ValueError("ee_start is not within workspace_min and workspace_max")
        return self


class CubeOptions(GoalOptions):
    """The actions move the gripper, and an episode goes on at the goal."""

    ee_action_type: bool = True
    delta_coeff: Positive = 0.025
    terminate_on_success: bool | None = False
    random_goal: bool = True
    random_cube_spawn: bool = True

    @model_validator(mode="before")
    @classmethod
    def _joint_steps_as_in_reach(cls, values: Any) -> Any:
        if values.get("ee_action_type", True):
            return values
        return {"delta_coeff": GoalOptions.model_fields["delta_coeff"].default, **values}


class CubeTask(GoalTask):
    """Bring the cube's centre to within `reach_tolerance` of a goal.

    Attributes:
        opening: The gripper's at the start, from -1, shut, to 1.
        lifts: Whether goals can be in the air.
    """

    config_type, options_type = CubeConfig, CubeOptions
    config: CubeConfig
    options: CubeOptions
    opening: ClassVar[float]
    lifts: ClassVar[bool]

    def __init__(self, arm: Arm) -> None:
        super().__init__(arm)
        config = self.config
        self.rewards = Rewards(config, self.options)
        self.resting_z = config.cube_size / 2
        self.goal = self.marker = np.tile(config.goal_init_pos, (arm.count, 1))
        self.start_pose[:] = arm.pointing_down(config.ee_start, opening=self.opening)
        self._reach = np.array([config.workspace_min.array, config.workspace_max.array])[:, None]
        self._reach += self.resting_z * np.array([[[-1, -1, -4]], [[1, 1, np.inf]]])
        self._bounds = arm.position_of("cube").bounds
        self._limits = np.array([arm.actions.low, arm.actions.high])
        self._of_the_arm = ~arm.actions.safety.about_objects

    @classmethod
    def scene(cls, config: CubeConfig) -> Scene:
        """The cube."""
        size, (x, y, _) = config.cube_size, config.cube_init_pos
        cube: dict[str, Any] = {"name": "cube", "position": (x, y, size / 2), "size": (size,) * 3}
        cube |= {"mass": config.cube_mass, "friction": config.cube_friction}
        return Scene(objects=(FreeObject.checked(cube, "the cube"),))

    @classmethod
    def action_terms(cls, setup: Setup) -> Sequence[ActionTerm]:
        """The position of a gripper that points down, or else the joints."""
        options = setup.options
        if not options.ee_action_type:
            return default_terms(setup)
        return [ToolTerm(setup, options.delta_coeff if options.delta_action else None)]

    @property
    def cube(self) -> Array:
        """Its centre, shape (n, 3)."""
        return self.arm.poses[:, 0, :3]

    def reset(self, env: int, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        """Take `options["cube"]` and `options["goal"]`, or draw them."""
        config, cube, goal = self.config, options.get("cube"), options.get("goal")
        if cube is not None:
            cube = numbers(cube, "the cube", "x, y, yaw")
            if self._beyond_reach(np.array([[*cube[:2], self.resting_z]])).any():
                raise ConfigError(f"the cube at {cube[:2]} would be out of the arm's reach")
        elif not self.options.random_cube_spawn:
            cube = np.array([*config.cube_init_pos[:2], 0])
        if goal is not None:
            goal = self._checked_goal(goal)
        elif not self.options.random_goal:
            goal = np.array(config.goal_init_pos)
            goal[2] = max(goal[2] * self.lifts, self.resting_z)
        (x, y, yaw), self.goal[env] = self._draw(rng, cube, goal)
        self.place(env, "cube", (x, y, self.resting_z), (0, 0, yaw))

    def observe(self) -> dict[str, Reading]:
        """What a bench with a camera for the cube can measure."""
        arm, cube = self.arm, self.achieved_goal()
        apart = -2 * arm.robot.reach, 2 * arm.robot.reach
        readings = {
            "ee_position": arm.ee_position(),
            "finger_gap": arm.finger_gap(),
            "target_lead": arm.target_lead(),
            "cube_position": cube,
            "cube_orientation": arm.orientation_of("cube"),
            "cube_offset": Reading(cube.values - arm.ee, apart),
            "joint_positions": arm.joint_positions(),
        }
        if not self.options.goal_conditioned:
            readings["goal_offset"] = Reading(self.goal - cube.values, apart)
        return readings

    def achieved_goal(self) -> Reading:
        """The cube."""
        return Reading(self.cube, self._bounds)

    def desired_goal(self) -> Reading:
        """The goal."""
        return Reading(self.goal, self._bounds)

    def penalty(self) -> Array:
        """In the dense reward: for the stages that are still to come, and for refused moves."""
        if not self.rewards.has_penalties:
            return super().penalty()
        outcome, cost = self.arm.outcome, self.stage_cost()
        return self.rewards.penalty(outcome) - cost if outcome.failures else -cost

    def stage_cost(self) -> Array:
        """The distance from the gripper to the cube, weighted. It must not be negative."""
        return self.config.multiplier_dist_reward * length(self.cube - self.arm.ee)

    def score(self, achieved: Array, desired: Array, penalty: Array) -> Verdict:
        """The sparse, the simple dense or the staged reward."""
        return self.rewards.score(achieved, desired, penalty)

    def failures(self) -> Mapping[int, Failure]:
        """A cube that the arm cannot get back ends the episode."""
        lost = set(self._beyond_reach(self.cube).nonzero()[0].tolist())
        return {env: OUT_OF_REACH for env in lost if not self.arm.holds("cube")[env]}

    def steer(self, seen: Mapping[str, Array], to: Array) -> Array:
        """For an expert: the actions that send the gripper's target straight towards `to`."""
        if not (self.options.ee_action_type and self.options.delta_action):
            raise ConfigError("the scripted expert needs ee_action_type and delta_action")
        steps = (to - seen["ee_position"] - seen["target_lead"]) / self.options.delta_coeff
        steps /= self.options.loops
        scaled: Array = steps / np.maximum(abs(steps).max(axis=1, keepdims=True), 1)
        return scaled

    @staticmethod
    def way_to_goal(seen: Mapping[str, Array]) -> Array:
        """For an expert: the goal less the cube, on either kind of id."""
        if "goal_offset" in seen:
            return seen["goal_offset"]
        return seen["desired_goal"] - seen["cube_position"]

    def _beyond_reach(self, cube: Array) -> Mask:
        """On each axis, shape (n, 3)."""
        beyond: Mask = (cube < self._reach[0]) | (cube > self._reach[1])
        return beyond

    def _draw(self, rng: np.random.Generator, cube: Any, goal: Any) -> tuple[Array, Array]:
        """The cube's x, y and yaw, and the goal. Whichever is `None` is drawn."""
        config, tolerance = self.config, self.config.reach_tolerance
        low, high = config.position_goal_min.array, config.position_goal_max.array
        in_air = self.lifts and rng.random() < config.air_goal_share
        low[2], high[2] = (
            np.maximum((low[2], high[2]), self.resting_z) if in_air else [self.resting_z] * 2
        )
        area = np.array([config.cube_start_x, config.cube_start_y, (-np.pi, np.pi)]).T
        for _ in range(DRAWS):
            start = rng.uniform(*area) if cube is None else cube
            end = rng.uniform(low, high) if goal is None else goal
            points = np.array([[*start[:2], self.resting_z], end])
            drawn = points[[cube is None, goal is None]]
            far = length(points[1] - points[0]) >= max(config.goal_clearance, tolerance)
            if not len(drawn) or (far and self._can_point_down_at(drawn)):
                return start, end
        raise ConfigError(
            f"none of {DRAWS} cubes and goals were goal_clearance apart and safe to reach: check "
            "cube_start_x, cube_start_y, position_goal_min and position_goal_max against the "
            "workspace, the obstacles and the arm's reach"
        )

    def _can_point_down_at(self, points: Array) -> bool:
        arm, floor = self.arm, self.config.workspace_min.z
        values = arm.robot.tool.coordinates(self.start_pose[:1]).repeat(len(points), axis=0)
        values[:, :3] = np.maximum(points, (-np.inf, -np.inf, floor))
        poses, solved = arm.robot.tool.solve(values, self.start_pose[0], self._limits)
        return bool(
            solved.all() and arm.actions.safety.gaps(poses)[:, self._of_the_arm].min() >= -1e-6
        )

    def _checked_goal(self, given: Any) -> Array:
        config = self.config
        low, high = config.position_goal_min.array, config.position_goal_max.array
        low[2], high[2] = self.resting_z, max(high[2] * self.lifts, self.resting_z)
        return goal_within(given, low, high)
