"""The methods by which HER scores a step against other goals."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.tasks.base import Verdict

_ADVICE = (
    "; give the goals as the env returned them, since rewards would be wrong behind a wrapper "
    "that stacks or scales them"
)


class Relabelling:
    """A mixin for envs of a `GoalTask`. Nothing here needs a backend, or changes anything.

    Goals have shape (size,), or any leading axes. `info` is one step's dict, a list or an array of
    them, or empty. Penalties count only where it carries them. Goals of another width, or far
    outside the goals' spaces, raise `ConfigError`.
    """

    task: Any

    def compute_reward(self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any) -> Any:
        """The reward that `step` gives for these goals."""
        verdict, shape = self._score(achieved_goal, desired_goal, info)
        return _shaped(verdict.reward, shape)

    def compute_terminated(
        self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any
    ) -> Any:
        """Whether the episode ends with these goals."""
        verdict, shape = self._score(achieved_goal, desired_goal, None)
        return _shaped(verdict.terminated & ~_faulted(info, len(verdict.terminated)), shape)

    def compute_truncated(
        self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any
    ) -> Any:
        """Whether the arm had a terminal failure. This leaves out the time limit."""
        verdict, shape = self._score(achieved_goal, desired_goal, None)
        return _shaped(_faulted(info, len(verdict.terminated)), shape)

    def _score(
        self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any
    ) -> tuple[Verdict, tuple[int, ...]]:
        goals = np.broadcast_arrays(
            self._checked_goals("achieved_goal", achieved_goal, self.task.goal_spaces[0]),
            self._checked_goals("desired_goal", desired_goal, self.task.goal_spaces[1]),
        )
        achieved, desired = (goal.reshape(-1, goal.shape[-1]) for goal in goals)
        penalty = _column(info, "penalty", 0.0, len(achieved)).astype(float)
        return self.task.score(achieved, desired, penalty), goals[0].shape[:-1]

    def _checked_goals(self, name: str, given: ArrayLike, space: Any) -> Array:
        goals = np.atleast_1d(np.asarray(given, np.float32))
        if goals.shape[-1:] != space.shape:
            raise ConfigError(
                f"{name} should have a last axis of {space.shape[0]}, and has the shape "
                f"{goals.shape}{_ADVICE}"
            )
        low, high = self._plausible_goals
        inside = (goals >= low) & (goals <= high)
        if not inside.all():
            goal = goals[~inside.all(axis=-1)][0]
            raise ConfigError(f"{name} has {goal}, which is far outside its space{_ADVICE}")
        return goals

    @cached_property
    def _plausible_goals(self) -> tuple[Array, Array]:
        """The box round both goals' spaces, as HER swaps them, and half its longest side more."""
        achieved, desired = self.task.goal_spaces
        low, high = np.minimum(achieved.low, desired.low), np.maximum(achieved.high, desired.high)
        sides = high.astype(float) - low
        room = sides[np.isfinite(sides)].max(initial=0) / 2
        return low.astype(float) - room, high.astype(float) + room


def _column(info: Any, key: str, default: object, count: int) -> Any:
    if isinstance(info, Mapping):
        values = np.ravel(info.get(key, default))
    else:
        values = np.array([(one or {}).get(key, default) for one in np.ravel(info)] or [default])
    if len(values) not in (1, count):
        raise ValueError(f"{count} goals, but {len(values)} infos")
    return np.broadcast_to(values, count)


def _faulted(info: Any, count: int) -> Any:
    failures = _column(info, "failure", None, count)
    return np.array([one is not None and not one.recoverable for one in failures], bool)


def _shaped(values: Array, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else values.item()
