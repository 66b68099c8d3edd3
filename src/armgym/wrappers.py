"""Scale actions and observations for a learner, and mix a real arm's episodes into training."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.utils import RecordConstructorArgs
from gymnasium.wrappers import TransformAction, TransformObservation
from numpy.typing import ArrayLike

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.failure import Failure

logger = logging.getLogger(__name__)

Env = gymnasium.Env[Any, Any]

_JOINT_READINGS = ("joint_positions", "joint_velocities")


def to_box(action: ArrayLike, box: Any) -> Array:
    """An action in ±1 as one in `box`. Each side of zero is stretched by itself."""
    action = np.asarray(action)
    middle = np.where((box.low <= 0) & (box.high >= 0), 0, (box.low + box.high) / 2)
    return middle + action * np.where(action < 0, middle - box.low, box.high - middle)


class NormalizeAction(TransformAction[Any, Any, Any]):
    """Actions in ±1, where zero is still zero and so holds the arm still.

    Gymnasium's `RescaleAction` would turn zero into the middle of the box, which is a move.
    """

    def __init__(self, env: Env) -> None:
        RecordConstructorArgs.__init__(self)
        box = env.action_space
        super().__init__(env, partial(to_box, box=box), Box(-1, 1, box.shape))


def state_box(space: Any) -> Any:
    """The part of an observation space that holds the readings, or `None` for pictures alone."""
    box: Any = space.spaces.get("observation") if isinstance(space, Dict) else space
    return box if box is not None and len(box.shape) == 1 else None


def observation_gains(env: Any, units: Mapping[str, float | None]) -> Array:
    """What to multiply each value of the state by. The gripper's joints get zero.

    Args:
        env: Any of armgym's envs.
        units: By a reading's name, how much of it counts as 1, or `None` to hide it. The others
            are divided by their bounds, if they have any.
    """
    box, robot = state_box(env.observation_space), env.unwrapped.arm.robot
    if box is None:
        return np.zeros(0, np.float32)
    bound = np.maximum(np.abs(box.low), np.abs(box.high))
    gains = 1 / np.where((bound > 0) & (bound < np.inf), bound, 1)
    for name, part in env.unwrapped.episodes.observer.layout.items():
        if name in units:
            gains[part] = 1 / (units[name] or np.inf)
        # No action moves the gripper, so training shows it in one place. A real one is elsewhere.
        if name in _JOINT_READINGS and len(gains[part]) == len(robot.joints):
            gains[part] *= np.argsort(robot.joints) < robot.dof
    return gains.astype(np.float32)


def scaled(observation: Any, gains: Array) -> Any:
    """One observation, or a batch, with its state times `gains`. Goals and images are untouched."""
    if not len(gains):
        return observation
    if isinstance(observation, Mapping):
        return {**observation, "observation": observation["observation"] * gains}
    return observation * gains


def scaled_space(space: Any, gains: Array) -> Any:
    """The space of what `scaled` returns."""
    if (box := state_box(space)) is None:
        return space
    factor = np.where(gains > 0, gains, 1)
    box = Box(np.where(gains > 0, box.low * factor, -1), np.where(gains > 0, box.high * factor, 1))
    return Dict({**space.spaces, "observation": box}) if isinstance(space, Dict) else box


class ScaleObservation(TransformObservation[Any, Any, Any]):
    """The state times fixed gains, so zero stays zero. Goals stay in metres for `compute_reward`.

    Gymnasium's `NormalizeObservation` divides by a running deviation, which the gripper lacks.

    Args:
        env: Any of armgym's envs.
        gains: One for each value of the state. The default is `observation_gains(env, {})`.
    """

    def __init__(self, env: Env, gains: ArrayLike | None = None) -> None:
        RecordConstructorArgs.__init__(self, gains=gains)
        self.gains = np.asarray(observation_gains(env, {}) if gains is None else gains, np.float32)
        space = scaled_space(env.observation_space, self.gains)
        super().__init__(env, partial(scaled, gains=self.gains), space)


class SimAndReal(gymnasium.Wrapper[Any, Any, Any, Any]):
    """UniROS's joint training: each episode is drawn from simulation or from the arm.

    `info["real"]` says which. The first reset connects to the arm, so that missing consent or a
    missing stack shows at once.

    Args:
        env: The simulated env.
        real: The arm's, with the same spaces.
        real_share: The chance that an episode is the arm's.
    """

    def __init__(self, env: Env, real: Env, real_share: float) -> None:
        if not 0 <= real_share <= 1:
            raise ConfigError(f"real_share should be from 0 to 1, not {real_share}")
        if (env.observation_space, env.action_space) != (real.observation_space, real.action_space):
            raise ConfigError("the simulated and the real env should have the same spaces")
        super().__init__(env)
        self.sim, self.real, self.real_share = env, real, real_share
        self._draws = np.random.default_rng()
        self._real_episodes = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode in one of the two. A real one is announced before the arm moves."""
        self.real.get_wrapper_attr("arm").start()
        if seed is not None:
            self._draws, sim, real = np.random.default_rng(seed).spawn(3)
            self.sim.unwrapped.np_random, self.real.unwrapped.np_random = sim, real
        self.env = self.real if self._draws.random() < self.real_share else self.sim
        if self.env is self.real:
            self._real_episodes += 1
            logger.warning("armgym: the real arm moves now (real episode %d)", self._real_episodes)
        observation, info = self.env.reset(options=options)
        return observation, {**info, "real": self.env is self.real}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Take a step in the env whose episode this is."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, {**info, "real": self.env is self.real}

    def close(self) -> None:
        """Close both, the arm first."""
        try:
            self.real.close()
        finally:
            self.sim.close()


class FlattenFailure(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """The same keys in every `info`, with plain values, for recorders such as Minari.

    `failure` becomes `failure_kind` and `failure_message`, which are empty if there is none, and
    `failure_recoverable`, which is then true.
    """

    def __init__(self, env: Env) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """The env's, with the flat `info`."""
        return self._flat(*self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> Any:
        """The env's, with the flat `info`."""
        return self._flat(*self.env.step(action))

    def _flat(self, *result: Any) -> tuple[Any, ...]:
        info = dict(result[-1])
        fields = vars(info.pop("failure", Failure("", "")))
        return *result[:-1], info | {f"failure_{name}": value for name, value in fields.items()}


def __getattr__(name: str) -> Any:
    """Gymnasium's other wrappers, so that `gym.wrappers` works after `import armgym as gym`."""
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(gymnasium.wrappers, name)
