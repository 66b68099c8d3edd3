"""Many envs as one batch, as `gymnasium.make_vec` returns them."""

import dataclasses
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from armgym.arrays import Array, Mask
from armgym.backends import MOST_ENVS
from armgym.envs.episodes import Episodes, Given, Report, row
from armgym.envs.relabelling import Relabelling
from armgym.envs.snapshot import Snapshot
from armgym.errors import ConfigError
from armgym.tasks.base import GoalTask, Task

MAX_ENVS = max(MOST_ENVS.values())

Seeds = int | Sequence[int | None] | None


class ArmVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` envs that share one task object and one backend. See `docs/vector.md`.

    It gives what Gymnasium's `SyncVectorEnv` would over as many single envs.

    Args:
        task: The task's class, or its `"module:Class"`.
        num_envs: How many envs.
        max_episode_steps: Where episodes are truncated. `None` or -1 is nowhere.
        autoreset_mode: An `AutoresetMode`, or its value.
        **arguments: Those of the single env.

    Attributes:
        task: The task, over the whole batch.
        arm: Its arms, likewise.
    """

    metadata = {"render_modes": ["rgb_array", "human"]}  # noqa: RUF012
    closed = True  # until there is something to close: Gymnasium 1.2 closes half-built envs too

    def __init__(
        self,
        task: str | type[Task],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        if not _whole(num_envs, 1, MAX_ENVS):
            raise ConfigError(f"num_envs should be from 1 to {MAX_ENVS}, not {num_envs!r}")
        self._limit: Any = np.inf if max_episode_steps in (None, -1) else max_episode_steps
        if self._limit != np.inf and not _whole(self._limit, 1):
            raise ConfigError(f"max_episode_steps should be 1 or more, not {max_episode_steps!r}")
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(mode.value for mode in AutoresetMode)
            raise ConfigError(f"autoreset_mode is {autoreset_mode!r}; use {modes}") from None

        self.num_envs = count = int(num_envs)
        self.episodes = Episodes(task, count, arguments, isinstance(self, Relabelling))
        self.closed = False
        self.task, self.arm = self.episodes.task, self.episodes.arm
        options = self.arm.setup.options
        self.single_action_space = self.arm.actions.space
        self.single_observation_space = self.episodes.observer.space
        self.action_space = batch_space(self.single_action_space, count)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.render_mode = options.render_mode
        self.metadata = {
            **self.metadata,
            "render_fps": 1 / options.action_cycle_time,
            "autoreset_mode": self.autoreset_mode,
        }
        self._spec: EnvSpec | None = None
        self._first_seed = options.seed
        self._rngs: list[Any] = [None] * count
        self._steps = np.zeros(count, np.int64)
        self._ended = np.zeros(count, bool)
        self._all = np.ones(count, bool)

    @property
    def spec(self) -> EnvSpec | None:
        """The registration, with this env's own time limit in place of the id's."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        limit = None if self._limit == np.inf else self._limit
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=limit)

    def reset(self, *, seed: Seeds = None, options: Given = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode in every env, or in those of `options["reset_mask"]`.

        One seed gives env `i` the seed `seed + i`. `options` can be a list with each env's, and
        `options["goal"]` can have a row for each env. The first call starts the backend.
        """
        which = self._all
        if isinstance(options, Mapping):
            options = dict(options)
            which = self._checked_mask(options.pop("reset_mask", which))
        if self.arm.backend is None and not which.all():
            raise ResetNeeded("the first reset() has to reset every env: leave out reset_mask")
        self.seed_envs(seed, which)
        self.restart(which, options)
        report = self._report()
        return report.observation, _info(report, which)

    def step(self, actions: ArrayLike) -> tuple[Any, Array, Mask, Mask, dict[str, Any]]:
        """Apply one action in each env, or refuse them all before any arm moves."""
        ended, final = self._ended.copy(), {}
        if not np.count_nonzero(ended):
            report = self.advance(actions)
        elif self.autoreset_mode is AutoresetMode.NEXT_STEP:
            self.episodes.step_others(actions, ended, self._rngs)
            self._steps += 1
            self.restart(ended)
            report = self._judged(ended)
        else:
            raise ResetNeeded(
                f"the episodes of envs {ended.nonzero()[0]} have ended, and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated})"
            )

        latest = report
        if self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(self._ended):
            ended = self._ended.copy()
            last = np.full(self.num_envs, None)
            for env in ended.nonzero()[0].tolist():
                last[env] = row(report.observation, env)
            final = {"final_obs": last, "final_info": _info(report, ended)}
            final |= {f"_{key}": ended.copy() for key in final}
            self.restart(ended)
            latest = self._report()
        info = _info(latest, self._all) | final
        return latest.observation, report.reward, report.terminated, report.truncated, info

    def get_state(self) -> Snapshot:
        """Every env's episode as it is now."""
        return self.episodes.save(self._rngs, (self._steps, self._ended))

    def set_state(self, state: Snapshot) -> Any:
        """Go back to `state`, and return the observations there."""
        self._rngs, (self._steps, self._ended) = self.episodes.restore(state)
        return self.episodes.observer.observe()

    def render(self) -> Any:
        """Every env's camera view for `"rgb_array"`. `"human"` shows the first env's."""
        frames = self.episodes.render()
        return None if frames is None else tuple(frames)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute, or its method's result, as `SyncVectorEnv.call` gives them.

        The envs share one task and one arm object, so a method runs once, for all of them.
        """
        if name in ("reset", "step", "close"):
            raise ConfigError(f"call({name!r}) would act on every env of the batch: use {name}()")
        if name == "render":
            return self.render() or (None,) * self.num_envs
        if name == "np_random":
            self.seed_envs(None, self._all)
            return tuple(self._rngs)
        if name == "_max_episode_steps":  # that of Gymnasium's `TimeLimit`, which many scripts read
            return (None if self._limit == np.inf else self._limit,) * self.num_envs
        single = name in ("action_space", "observation_space")
        found = getattr(self, f"single_{name}" if single else name)
        return (found(*args, **kwargs) if callable(found) else found,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """`call` with no arguments."""
        return self.call(name)

    def close(self, **_: Any) -> None:
        """End all that was started. A later `reset` starts it again."""
        self.episodes.close()
        self.closed = True

    def __enter__(self) -> "ArmVectorEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The parts of `reset` and `step`, for adapters to other vector interfaces

    def seed_envs(self, seed: Seeds, which: Mask) -> None:
        """Seed the generators of those envs. Without a seed, each goes on from where it is."""
        seeds = self._checked_seeds(seed)
        first = self._checked_seeds(self._first_seed)
        self._first_seed = None
        for env in which.nonzero()[0].tolist():
            if seeds[env] is not None or self._rngs[env] is None:
                chosen = first[env] if seeds[env] is None else seeds[env]
                self._rngs[env] = seeding.np_random(None if chosen is None else int(chosen))[0]
        if seeds[0] is not None:
            super().reset(seed=int(seeds[0]))

    def restart(self, which: Mask, options: Given = None) -> None:
        """Begin an episode in those envs."""
        if isinstance(options, Mapping) and "goal" in options:
            options = self._with_own_goals(options)
        self.episodes.reset(which, self._rngs, options)
        self._steps[which], self._ended[which], self.closed = 0, False, False

    def advance(self, actions: ArrayLike) -> Report:
        """Step every env and reset none. The report's `truncated` includes the time limit."""
        self.episodes.step(actions)
        self._steps += 1
        return self._judged()

    def _judged(self, fresh: Mask | None = None) -> Report:
        report = self._report()
        reward, terminated = np.array(report.reward, float), report.terminated
        if fresh is not None:
            reward[fresh], terminated = 0, terminated & ~fresh
        truncated = report.truncated | (self._steps >= self._limit)
        self._ended = terminated | truncated
        return report._replace(reward=reward, terminated=terminated.copy(), truncated=truncated)

    def _report(self) -> Report:
        if self.render_mode == "human":
            self.render()
        return self.episodes.report()

    def _with_own_goals(self, options: Mapping[str, Any]) -> Given:
        """Each env's options, if the goal has a row for each. Otherwise `options` as they are."""
        goals = np.asarray(options["goal"], object)
        size = self.task.goal_spaces[1].shape if isinstance(self.task, GoalTask) else None
        if goals.shape[1:] != size or len(goals) == 1:
            return options
        if len(goals) != self.num_envs:
            raise ConfigError(f"{self.num_envs} envs, but {len(goals)} goals")
        return [{**options, "goal": goal} for goal in options["goal"]]

    def _checked_mask(self, mask: Any) -> Mask:
        which = np.array(mask)
        if which.dtype != bool or which.shape != (self.num_envs,):
            raise ConfigError(f"reset_mask should be {self.num_envs} booleans, not {mask!r:.80}")
        return which

    def _checked_seeds(self, seed: Any) -> Sequence[Any]:
        count = self.num_envs
        if seed is None:
            return [None] * count
        if _whole(seed, 0):
            return range(int(seed), int(seed) + count)
        if np.shape(seed) == (count,) and all(one is None or _whole(one, 0) for one in seed):
            return list(seed)
        raise ConfigError(
            f"seed should be a whole number from 0, or a list of {count} of them, not {seed!r:.80}"
        )


class ArmGoalVectorEnv(Relabelling, ArmVectorEnv):
    """The same with dict observations, and the methods that HER calls."""


def _whole(value: Any, least: int, most: float = np.inf) -> bool:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    return whole and least <= int(value) <= most


def _info(report: Report, which: Mask) -> dict[str, Any]:
    """Gymnasium's form: an array for each key, and under `_key` which envs have it."""
    info: dict[str, Any] = {}
    for key, values in report.info.items():
        info[key], info[f"_{key}"] = np.array(values), which.copy()
    if report.failures:
        count, envs = len(report.failures), np.fromiter(report.failures, int)
        failures, failed = np.full(len(which), None), np.zeros(len(which), bool)
        failures[envs], failed[envs] = np.fromiter(report.failures.values(), object, count), True
        failed &= which
        if np.count_nonzero(failed):
            failures[~failed] = None
            info["failure"], info["_failure"] = failures, failed
    return info
