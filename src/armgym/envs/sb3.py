"""The batched env as a Stable-Baselines3 `VecEnv`."""

import copy
import time
from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np

from armgym.arrays import Array, Mask
from armgym.envs.episodes import Given, Report, row
from armgym.envs.vector import ArmVectorEnv, Seeds
from armgym.errors import ConfigError, MissingDependencyError

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv
except ImportError as error:
    raise MissingDependencyError(
        "Stable-Baselines3 is not installed: run `pip install 'armgym[train]'`"
    ) from error

Which = int | Iterable[int] | None


def make_sb3_vec(id: str, n: int = 1, **kwargs: Any) -> "ArmVecEnv":
    """`n` envs for Stable-Baselines3. `kwargs` are those of `gymnasium.make`."""
    env = gymnasium.make_vec(id, n, **kwargs)
    if not isinstance(env, ArmVectorEnv):
        env.close()
        raise ConfigError(f"{id} is not one of armgym's ids; use Stable-Baselines3's make_vec_env")
    return ArmVecEnv(env)


class ArmVecEnv(VecEnv):
    """What a `DummyVecEnv` of single envs in `Monitor`s would give, from one batch.

    Attributes and methods are the batch's, so each env answers with the same one.

    Attributes:
        env: The batch.
    """

    def __init__(self, env: ArmVectorEnv) -> None:
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = {**env.metadata, **self.metadata}  # type: ignore[has-type]
        self.spec = env.spec
        self._actions: Any = None
        self._next_seeds: Seeds = None
        self._next_options: Given = None
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, int)
        self._began = time.monotonic()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next `reset`: env `i` gets `seed + i`."""
        self._next_seeds = seeds = list(super().seed(seed))
        return seeds

    def set_options(self, options: Given = None) -> None:
        """Give the next `reset` its options: for all envs, or a list with each env's."""
        self._next_options = copy.deepcopy(options)

    def reset(self) -> Any:
        """Begin an episode in every env, with any seeds and options that were set for it."""
        everyone = np.ones(self.num_envs, bool)
        self.env.seed_envs(self._next_seeds, everyone)
        self.env.restart(everyone, self._next_options)
        self._next_seeds = self._next_options = None
        return self._begun(everyone)

    def step_async(self, actions: Array) -> None:
        """Keep the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Mask, list[dict[str, Any]]]:
        """Step every env, and reset those whose episode ends."""
        report = self.env.advance(self._actions)
        observation, done = report.observation, report.terminated | report.truncated
        infos = _infos(report, {"TimeLimit.truncated": report.truncated & ~report.terminated})
        self._returns += report.reward
        self._lengths += 1
        if np.count_nonzero(done):
            elapsed = time.monotonic() - self._began
            for env in done.nonzero()[0].tolist():
                episode = {"r": self._returns.item(env), "l": self._lengths.item(env), "t": elapsed}
                infos[env].update(episode=episode, terminal_observation=row(observation, env))
            self.env.restart(done)
            observation = self._begun(done)
        return observation, report.reward.astype(np.float32), done, infos

    def close(self) -> None:
        """End all that was started."""
        self.env.close()

    def get_images(self) -> Any:
        """Every env's camera view, with `render_mode="rgb_array"`."""
        return self.env.render()

    def get_attr(self, attr_name: str, indices: Which = None) -> list[Any]:
        """The batch's attribute, once for each index."""
        return [getattr(self.env, attr_name) for _ in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Which = None) -> None:
        """Set the batch's attribute. It cannot be set for some envs alone."""
        if set(self._chosen(indices)) != set(range(self.num_envs)):
            raise ConfigError(f"the envs of a batch share {attr_name!r}: leave out `indices`")
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Which = None, **kwargs: Any
    ) -> list[Any]:
        """Call the batch's method once, and give its result for each index."""
        chosen = self._chosen(indices)
        if method_name in ("reset", "step"):
            raise ConfigError(f"env_method({method_name!r}) would act on every env of the batch")
        return [getattr(self.env, method_name)(*args, **kwargs)] * len(chosen)

    def env_is_wrapped(self, wrapper_class: type, indices: Which = None) -> list[bool]:
        """True for `Monitor`, whose `info["episode"]` this gives."""
        return [wrapper_class is Monitor for _ in self._chosen(indices)]

    def _chosen(self, indices: Which) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        return list(indices) if isinstance(indices, Iterable) else [indices]

    def _begun(self, which: Mask) -> Any:
        report = self.env.episodes.report()
        self._returns[which] = self._lengths[which] = 0
        infos = _infos(report, {})
        for env in which.nonzero()[0].tolist():
            self.reset_infos[env] = infos[env]
        return report.observation


def _infos(report: Report, more: dict[str, Any]) -> list[dict[str, Any]]:
    columns = report.info | more
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    keys = tuple(columns)
    infos = [dict(zip(keys, values)) for values in rows]  # noqa: B905 (`strict` is 10% slower)
    for env, failure in report.failures.items():
        infos[env]["failure"] = failure
    return infos
