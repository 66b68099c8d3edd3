"""Seeded flaws for a simulated arm, so that a policy learns to cope with a real one."""

from collections.abc import Sequence

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import Setup, State


class Randomiser:
    """Delay and lag on the way to the arm; noise and quantisation on the way back."""

    def __init__(self, setup: Setup) -> None:
        self._settings, self._period = setup.config.randomisation, setup.options.period
        self._dof, count = setup.robot.dof, setup.count
        self._rngs: dict[int, np.random.Generator] = {}
        self._delay = np.zeros(count, int)
        self._remainder = np.zeros((count, 1))
        self._sent = np.tile(setup.robot.home, (count, 1))
        self._queue = np.tile(self._sent, (self._settings.action_delay[1] + 1, 1, 1))
        self._noise = np.zeros((count, self._dof))

    def reset(self, which: Mask, position: Array, rngs: Sequence[np.random.Generator]) -> None:
        """Draw this episode's flaws, from a stream that leaves the env's own as it was."""
        for env in np.flatnonzero(which).tolist():
            rng = self._rngs[env] = rngs[env].spawn(1)[0]
            self._delay[env] = rng.integers(*self._settings.action_delay, endpoint=True)
            lag = rng.uniform(*self._settings.servo_lag)
            self._remainder[env] = np.exp(-self._period / lag) if lag else 0
            self._draw_noise(env)
        self._queue[:, which] = self._sent[which] = position[which]

    def command(self, target: Array) -> Array:
        """Where a late and sluggish servo gets to in this period."""
        self._queue = np.concatenate([target[None], self._queue[:-1]])
        due = self._queue[self._delay, np.arange(len(target))]
        self._sent = due + (self._sent - due) * self._remainder
        for env in self._rngs:
            self._draw_noise(env)
        return self._sent

    def settle(self, target: Array) -> None:
        """Forget the commands on their way: the arm was sent straight to `target`."""
        self._queue[:], self._sent = target, target.copy()

    def sense(self, state: State) -> State:
        """`state` as the arm's encoders would report it."""
        arm = state.position[:, : self._dof]
        arm += self._noise
        if quantum := self._settings.joint_quantum:
            arm[:] = np.round(arm / quantum) * quantum
        return state

    def _draw_noise(self, env: int) -> None:
        if self._settings.joint_noise:
            self._noise[env] = self._rngs[env].normal(0, self._settings.joint_noise, self._dof)
