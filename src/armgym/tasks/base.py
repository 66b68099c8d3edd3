"""The base classes of tasks. Everything is NumPy over a leading batch axis of `n` envs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from armgym.arrays import Array, Mask
from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.failure import Failure
from armgym.model.rotations import from_matrices
from armgym.model.scene import Scene
from armgym.model.shapes import pose
from armgym.robot.action_terms import ActionTerm, default_terms
from armgym.robot.arm import Arm
from armgym.robot.readings import Reading, box_of, clipped
from armgym.settings.checking import Source, numbers
from armgym.settings.config import Config
from armgym.settings.options import Options


class Verdict(NamedTuple):
    """How a step went. Every array has shape (n,).

    Attributes:
        reward: The step's reward.
        success: Whether the task is being done, now.
        terminated: Whether the episode is over.
        info: Further entries for `info`.
    """

    reward: Array
    success: Mask
    terminated: Mask
    info: Mapping[str, Any] = MappingProxyType({})


class Task(ABC):
    """One task for one env or a thousand, in simulation or on a real arm.

    The constructor, and one call of `observe` that finds the spaces, run before anything starts.

    Attributes:
        config_type: The configuration's keys and defaults. Subclass `Config` to add your own.
        options_type: The keyword arguments of `gymnasium.make`. Subclass `Options` to add some.
        training_recipe: Overrides part of `config/training.yaml`: a YAML file's path, or a mapping.
        marker: Where to show the marker, shape (n, 3), or `None` for nowhere.
        start_pose: Where each arm's next episode begins, shape (n, joints). At first that is home.
        poses: Where it begins for the scene's slots, shape (n, slots, 7). `place` sets them.
    """

    config_type: ClassVar[type[Config]] = Config
    options_type: ClassVar[type[Options]] = Options
    training_recipe: ClassVar[Source | None] = None

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.config: Any = arm.setup.config
        self.options: Any = arm.setup.options
        self.marker: Array | None = None
        self.start_pose: Array = np.tile(arm.robot.home, (arm.count, 1))
        self.poses: Array = arm.poses.copy()

    @classmethod
    def scene(cls, config: Any) -> Scene:
        """What the task puts on the table. The configuration's obstacles are added to it."""
        return Scene()

    @classmethod
    def action_terms(cls, setup: Setup) -> Sequence[ActionTerm]:
        """The parts of an action, in order. By default the env's arguments choose them."""
        return default_terms(setup)

    def recipe_sections(self) -> Mapping[str, bool]:
        """The task's own sections in training settings, each with whether it applies here."""
        return {}

    @abstractmethod
    def reset(self, env: int, rng: np.random.Generator, options: Mapping[str, Any]) -> None:
        """Set up one env's episode, before its arm goes to the start. Draw from `rng` alone."""

    def place(self, env: int, name: str, position: ArrayLike, rpy: ArrayLike = (0, 0, 0)) -> None:
        """In `reset`: begin that env's episodes with a part of the scene at rest at this pose."""
        where = numbers(position, f"the position of {name}", "x, y, z")
        turn = numbers(rpy, f"the orientation of {name}", "roll, pitch, yaw")
        slot = self.arm.setup.scene.slot(name)
        self.poses[env, slot] = from_matrices(pose(where.tolist(), turn.tolist()))

    def update(self) -> None:  # noqa: B027
        """Move whatever moves by itself, once a step, before the arms do."""

    @abstractmethod
    def observe(self) -> dict[str, Reading]:
        """The parts of the observation by name, in order. They are clipped to their bounds."""

    @abstractmethod
    def judge(self) -> Verdict:
        """The reward, success and termination for the present state. It changes nothing."""

    def failures(self) -> Mapping[int, Failure]:
        """The task's own failures in the last step, by env. A terminal one ends its episode."""
        return {}

    def expert(self, seen: Mapping[str, Array]) -> Array:
        """A script's actions, shape (n, size), from the observation alone.

        Args:
            seen: The readings of `observe` by name, and on a goal id the two goals as well.
        """
        raise ConfigError(f"{type(self).__name__} has no scripted expert")


class GoalTask(Task):
    """A task whose verdict follows from two goals, so that HER can relabel them.

    It serves both a plain id and a goal id. On a goal id, `options.goal_conditioned` is true and
    `observe` should leave out whatever depends on the desired goal.
    """

    @abstractmethod
    def achieved_goal(self) -> Reading:
        """The goal that the present state would satisfy."""

    @abstractmethod
    def desired_goal(self) -> Reading:
        """The goal to satisfy."""

    @abstractmethod
    def score(self, achieved: Array, desired: Array, penalty: Array) -> Verdict:
        """The verdict on float32 goals of shape (m, size), for any m, from the arguments alone."""

    def penalty(self) -> Array:
        """The part of the step's reward that is the same whatever the goal, shape (n,)."""
        return np.zeros(self.arm.count)

    @cached_property
    def goal_spaces(self) -> tuple[Box, Box]:
        """The spaces of the achieved and the desired goal, from their first bounds."""
        return box_of(self.achieved_goal()), box_of(self.desired_goal())

    def observed_goals(self) -> tuple[Array, Array]:
        """The achieved and the desired goal as float32. A goal id clips them to their spaces."""
        achieved = self.achieved_goal().values.astype(np.float32)
        desired = self.desired_goal().values.astype(np.float32)
        if not self.options.goal_conditioned:
            return achieved, desired
        return clipped(achieved, self.goal_spaces[0]), clipped(desired, self.goal_spaces[1])

    def judge(self) -> Verdict:
        """`score` the goals just as the observation reports them."""
        penalty = self.penalty()
        verdict = self.score(*self.observed_goals(), penalty)
        return Verdict(*verdict[:3], {**verdict.info, "penalty": penalty})
