"""Seeded delay, lag, sag and sensor noise in simulation, to prepare a policy for a real arm."""

from collections.abc import Sequence

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import InitialState, Setup, State
from armgym.errors import ConfigError
from armgym.model.safety import SAFE, Bodies
from armgym.model.statics import Statics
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
        self._sag, self._sagged = np.zeros((count, 1)), self._sent.copy()
        self._droop = _Droop(setup) if any(self._settings.sag) else None
        self._factors = np.ones((count, 2))
        objects = len(setup.scene.objects)
        self._pose_delay, self._pose_noise = np.zeros(count, int), np.zeros((count, objects, 3))
        self._poses = np.zeros((self._settings.object_delay[1] + 1, count, objects, 7))

    def reset(
        self, which: Mask, start: InitialState, rngs: Sequence[np.random.Generator]
    ) -> InitialState:
        """Draw this episode's values, from a stream that leaves the env's own as it was."""
        settings = self._settings
        for env in np.flatnonzero(which).tolist():
            rng = self._rngs[env] = rngs[env].spawn(1)[0]
            self._delay[env] = rng.integers(*settings.action_delay, endpoint=True)
            lag = rng.uniform(*settings.servo_lag)
            self._remainder[env] = np.exp(-self._period / lag) if lag else 0
            if self._droop:
                self._sag[env] = rng.uniform(*settings.sag)
            if self._poses.size:
                self._factors[env] = (
                    rng.uniform(*settings.object_mass),
                    rng.uniform(*settings.object_friction),
                )
                self._pose_delay[env] = rng.integers(*settings.object_delay, endpoint=True)
            self._draw_noise(env)
        self._queue[:, which] = self._sent[which] = self._sagged[which] = start.position[which]
        if start.poses is None or not self._poses.size:
            return start
        self._poses[:, which] = start.poses[which, : self._poses.shape[2]]
        return start._replace(factors=self._factors.copy() if settings.of_physics else None)

    def command(self, move: Move, bodies: Bodies | None) -> tuple[Move, Array]:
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
        self._sent, refusal = self._actions.limit_ramp(self._sent, wanted, bodies)
        refused = refusal != SAFE
        if np.count_nonzero(refused):
            self._queue[:, refused] = move.target[refused] = self._sent[refused]
            move.refusal[refused] = refusal[refused]
        for env in self._rngs:
            self._draw_noise(env)
        return move, (self._with_sag(self._droop, bodies) if self._droop else self._sent).copy()

    def settle(self, target: Array) -> None:
        """Drop the queued commands: the arm was sent straight to `target`."""
        self._queue[:], self._sent, self._sagged = target, target.copy(), target.copy()

    def sense(self, state: State, moved: bool) -> State:
        """`state` as the encoders and a tracker would report it. `moved` is for a new period."""
        arm = state.position[:, : self._dof]
        arm += self._noise
        if quantum := self._settings.joint_quantum:
            arm[:] = np.round(arm / quantum) * quantum
        if state.objects is None:
            return state
        if moved:
            self._poses = np.concatenate([state.objects[None], self._poses[:-1]])
        poses = self._poses[self._pose_delay, np.arange(len(arm))]
        poses[..., :3] += self._pose_noise
        return state._replace(objects=poses)

    def _with_sag(self, droop: "_Droop", bodies: Bodies | None) -> Array:
        """The target with its sag, unless that breaks a rule, as it can at the table."""
        sagged = self._sent + self._sag * droop(self._sent)
        lower, refusal = self._actions.limit_ramp(self._sagged, sagged, bodies)
        plain, _ = self._actions.limit_ramp(self._sagged, self._sent, bodies)
        self._sagged = np.where((refusal == SAFE)[:, None], lower, plain)
        return self._sagged

    def _draw_noise(self, env: int) -> None:
        if self._settings.joint_noise:
            self._noise[env] = self._rngs[env].normal(0, self._settings.joint_noise, self._dof)
        if self._settings.object_noise:
            shape = self._pose_noise.shape[1:]
            self._pose_noise[env] = self._rngs[env].normal(0, self._settings.object_noise, shape)


class _Droop:
    """How far gravity turns each joint, for each metre that it lowers the end effector at home."""

    def __init__(self, setup: Setup) -> None:
        self._robot, self._statics, self._scale = setup.robot, Statics(setup.robot), 1.0
        home, step = setup.robot.home[None], 1e-6
        heights = setup.robot.kinematics.ee_position([home[0], home[0] + step * self(home)[0]])[
            :, 2
        ]
        if not (drop := (heights[0] - heights[1]) / step) > 1e-6:
            raise ConfigError(
                "gravity does not lower this arm at home: leave randomisation.sag at 0"
            )
        self._scale = 1 / drop

    def __call__(self, poses: Array) -> Array:
        turns = np.zeros_like(poses)
        turns[:, : self._robot.dof] = [self._statics.holding_torques(pose) for pose in poses]
        turns[:, : self._robot.dof] *= -self._scale / self._robot.efforts
        return turns
