"""Seeded delay, lag and sensor noise for a simulated arm, to prepare a policy for a real one."""

from collections.abc import Sequence

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import Setup, State
from armgym.model.safety import SAFE
from armgym.robot.actions import Actions, Move


class Randomiser:
    """Delays and smooths the commands, and adds noise and quantisation to the readings."""

    def __init__(self, setup: Setup, actions: Actions) -> None:
        self._actions = actions
        self._settings, self._period = setup.config.randomisation, setup.options.period
        self._dof, count = setup.robot.dof, setup.count
        self._rngs: dict[int, np.random.Generator] = {}
        self._delay = np.zeros(count, int)
        self._remainder = np.zeros((count, 1))
        self._sent = np.tile(setup.robot.home, (count, 1))
        self._queue = np.tile(self._sent, (self._settings.action_delay[1] + 1, 1, 1))
        self._noise = np.zeros((count, self._dof))

    def reset(self, which: Mask, position: Array, rngs: Sequence[np.random.Generator]) -> None:
        """Draw this episode's delay and lag, from a stream that leaves the env's own as it was."""
        for env in np.flatnonzero(which).tolist():
            rng = self._rngs[env] = rngs[env].spawn(1)[0]
            self._delay[env] = rng.integers(*self._settings.action_delay, endpoint=True)
            lag = rng.uniform(*self._settings.servo_lag)
            self._remainder[env] = np.exp(-self._period / lag) if lag else 0
            self._draw_noise(env)
        self._queue[:, which] = self._sent[which] = position[which]

    def command(self, move: Move) -> tuple[Move, Array]:
        """Queue `move`, and work out where the late and sluggish servos get to in this period.

        That ramp is not the one that was planned: it starts at the last target sent, and not at an
        older, noisy reading. So it is limited and checked too. If it is refused, the arm holds
        and its queued commands are dropped.

        Returns:
            `move` with any such refusal, and the target to send.
        """
        self._queue = np.concatenate([move.target[None], self._queue[:-1]])
        due = self._queue[self._delay, np.arange(len(self._delay))]
        wanted = due + (self._sent - due) * self._remainder
        self._sent, refusal = self._actions.limit_ramp(self._sent, wanted)
        refused = refusal != SAFE
        if np.count_nonzero(refused):
            self._queue[:, refused] = move.target[refused] = self._sent[refused]
            move.refusal[refused] = refusal[refused]
        for env in self._rngs:
            self._draw_noise(env)
        return move, self._sent.copy()

    def settle(self, target: Array) -> None:
        """Drop the queued commands: the arm was sent straight to `target`."""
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
