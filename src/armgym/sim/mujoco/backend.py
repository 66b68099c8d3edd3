"""Any number of arms in MuJoCo, stepped on all cores."""

import logging

import mujoco
import numpy as np
from mujoco import rollout

from armgym import forks
from armgym.arrays import Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.core.sharded import cores
from armgym.errors import BackendError
from armgym.sim.mujoco.spec import build_spec
from armgym.sim.ticks import Ticks

logger = logging.getLogger(__name__)

DEFAULT_TICK = 0.05

SERVO_GAIN = 1e4
"""Newton metres per rad/s of error: enough to outweigh inertia. Far more overflows MuJoCo."""

ARMS_PER_THREAD = 16
"""With fewer, waking a thread costs more than it saves."""

RUNAWAY = 1e3
"""A joint position or velocity this large means that the simulation has diverged."""


class _Warnings:
    """MuJoCo's warnings, which it would write to a file in the working directory."""

    def __init__(self) -> None:
        self.count, self.last = 0, ""
        self._forward = mujoco.get_mju_user_warning() or logger.warning
        mujoco.set_mju_user_warning(self._record)

    def _record(self, text: str) -> None:
        self.count, self.last = self.count + 1, text
        self._forward(text)


_warnings = _Warnings()


class MujocoBackend(Backend):
    """MuJoCo's physics with ideal servos. An arm costs one row of state, not a copy of MuJoCo."""

    survives_fork = True

    def __init__(self, setup: Setup) -> None:
        self.ticks = Ticks.of(setup.options, setup.config.gazebo_time_step or DEFAULT_TICK)
        self._rates = self.ticks.rates[:, None]
        spec = build_spec(setup, visible=False)
        spec.option.timestep = self.ticks.seconds
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_WARMSTART
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
        for body in spec.bodies[1:]:
            body.gravcomp = 1
        for name in setup.robot.joints:
            spec.joint(name).actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
            servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_velocity(kv=SERVO_GAIN)
        model = spec.compile()

        # A row of state is the time, then the positions, then the velocities.
        joints = [model.joint(name) for name in setup.robot.joints]
        self._positions = np.array([1 + joint.qposadr[0] for joint in joints])
        self._velocities = np.array([1 + model.nq + joint.dofadr[0] for joint in joints])
        size = mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        self._state = np.zeros((setup.count, size))
        self._state[:, self._positions] = setup.robot.home
        self._path = np.empty((setup.count, self.ticks.total, size))

        threads = max(1, min(cores(), setup.count // ARMS_PER_THREAD))
        self._models = [model] * setup.count
        self._scratch = [mujoco.MjData(model) for _ in range(threads)]
        self._pool = rollout.Rollout(nthread=threads if threads > 1 else 0)
        forks.watch(self)

    def after_fork(self) -> None:
        """The pool's threads stayed in the parent, so go on in the caller's thread."""
        if len(self._scratch) > 1:
            forks.abandon(self._pool)
            self._pool, self._scratch = rollout.Rollout(nthread=0), self._scratch[:1]

    def reset(self, which: Mask, start: InitialState) -> State:
        """Overwrite those arms' state."""
        rows = np.flatnonzero(which)
        self._state[rows] = 0
        self._state[rows[:, None], self._positions] = start.position[rows]
        return self.read()

    def advance(self, command: Command) -> State:
        """Run one loop period. If any arm's physics fails, no arm's state changes."""
        before = _warnings.count
        move = command.target - self._state.take(self._positions, axis=1)
        self._pool.rollout(
            self._models,
            self._scratch,
            self._state,
            move[:, None] * self._rates,
            nstep=self.ticks.total,
            state=self._path,
            skip_checks=True,
        )
        end = self._path[:, -1, 1:]  # time stays 0, so that results do not depend on it
        if _warnings.count != before or not np.maximum.reduce(abs(end), axis=None) < RUNAWAY:
            raise BackendError(self._diagnosis(_warnings.last if _warnings.count != before else ""))
        self._state[:, 1:] = end
        return self.read()

    def read(self) -> State:
        """The state at the end of the last period."""
        state = self._state
        return State(state.take(self._positions, axis=1), state.take(self._velocities, axis=1))

    def close(self) -> None:
        """End the threads."""
        self._pool.close()

    def _diagnosis(self, warning: str) -> str:
        end = self._path[:, -1]
        # A rollout stops at a warning.
        stopped = end[:, 0] < (self.ticks.total - 0.5) * self.ticks.seconds
        envs = np.flatnonzero(stopped | ~(abs(end[:, 1:]) < RUNAWAY).all(axis=1))
        where = f" in env {envs[0]}" if len(envs) else ""
        return (
            f"MuJoCo's simulation failed{where}, and the step was undone. Check the description's "
            f"inertias and the obstacles, or shorten the tick, which gazebo_time_step sets "
            f"for MuJoCo too. {warning}"
        ).strip()
