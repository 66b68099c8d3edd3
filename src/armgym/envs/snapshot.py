"""Save a running episode, and go back to it."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit


class Snapshot(NamedTuple):
    """An env's state at one moment. Its fields are armgym's own business.

    Attributes:
        kind: What an env must have in common with the one that it was taken of.
        stand_ins: What takes the place of the things that were not copied, such as the robot.
        values: The copy.
        backend: From `Backend.get_state`.
        steps: The counts of the time limits that wrap the env.
    """

    kind: tuple[Any, ...]
    stand_ins: list[object]
    values: Any
    backend: Any
    steps: tuple[Any, ...] = ()


def get_state(env: Any) -> Snapshot:
    """The state of a single env or a batch, with its time limit's count of steps."""
    steps = tuple(limit._elapsed_steps for limit in _time_limits(env))
    saved: Snapshot = env.unwrapped.get_state()
    return saved._replace(steps=steps)


def set_state(env: Any, state: Snapshot) -> Any:
    """Go back to `state`, and return the unwrapped env's observation there."""
    observation = env.unwrapped.set_state(state)
    for limit, steps in zip(_time_limits(env), state.steps, strict=False):
        limit._elapsed_steps = steps
    return observation


def copied(values: Any, originals: list[Any], replacements: list[Any], rngs: list[Any]) -> Any:
    """A deep copy in which each of `originals` is replaced, and `rngs` spawn as theirs would."""
    memo = {id(old): new for old, new in zip(originals, replacements, strict=True)}
    for rng in filter(None, rngs):  # NumPy 1 would copy a generator without its seed sequence
        bits = type(rng.bit_generator)(copy.deepcopy(rng.bit_generator.seed_seq))
        bits.state = rng.bit_generator.state
        memo[id(rng)] = np.random.Generator(bits)
    return copy.deepcopy(values, memo)


def _time_limits(env: Any) -> Iterator[TimeLimit[Any, Any]]:
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, TimeLimit):
            yield env
        env = env.env
