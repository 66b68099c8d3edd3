"""Any number of arms in MuJoCo, stepped on all cores."""

import copy
import logging
from typing import Any

import mujoco
import numpy as np
from mujoco import rollout

from armgym import forks
from armgym.arrays import Array, Indices, Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.core.sharded import cores
from armgym.failure import Failure
from armgym.model.servos import moving_joints
from armgym.sim.divergence import RUNAWAY, diverged
from armgym.sim.mujoco.servos import CompliantServos, IdealServos
from armgym.sim.mujoco.spec import build_spec, slot_name
from armgym.sim.ticks import Ticks

logger = logging.getLogger(__name__)

DEFAULT_TICK = 0.05

TICKS_PER_THREAD = 32
"""With fewer, waking a thread costs more than it saves."""

_WXYZ = [0, 1, 2, 6, 3, 4, 5]
"""A pose in MuJoCo's order."""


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
    """An env costs one row of state, not a copy of MuJoCo.

    Attributes:
        model: The `MjModel`, before any randomisation.
        path: The last period's `mjSTATE_FULLPHYSICS` after each tick, shape (n, ticks, size).
    """

    survives_fork = True

    def __init__(self, setup: Setup) -> None:
        self._setup, robot, count = setup, setup.robot, setup.count
        self.ticks = Ticks.of_setup(setup, DEFAULT_TICK)
        spec = build_spec(setup, visible=False, compliant=setup.compliant)
        spec.option.timestep = self.ticks.seconds
        for feature in "WARMSTART", "AUTORESET", "SENSOR":
            spec.option.disableflags |= getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature}")
        self._servos = (CompliantServos if setup.compliant else IdealServos)(
            spec, setup, self.ticks
        )
        self.model = model = spec.compile()

        # A row of state is the time, then the positions, then the velocities. A joint that is fixed
        # reads the time, which stays 0 so that results do not depend on it.
        self._positions, self._velocities = np.zeros((2, len(robot.joints)), int)
        for index in (moving := moving_joints(robot, setup.compliant)):
            joint = model.joint(robot.joints[index])
            self._positions[index] = 1 + joint.qposadr[0]
            self._velocities[index] = 1 + model.nq + joint.dofadr[0]
        fixed = robot.home.copy()
        fixed[moving] = 0
        self._fixed = fixed if fixed.any() else None
        rotors = len(self._servos.rotors)  # their bodies come last
        self._rotors = slice(1 + model.nq - rotors, 1 + model.nq)
        self._slots = [slot_name(setup, slot) for slot in range(len(setup.scene.objects))]
        starts = [1 + model.jnt_qposadr[model.body(name).jntadr[0]] for name in self._slots]
        self._objects = np.array(starts, int)[:, None] + np.argsort(_WXYZ)

        size = mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        self._state, self._target = np.zeros((count, size)), np.tile(robot.home, (count, 1))
        self._obstacles, self._factors = np.zeros((count, 7 * model.nmocap)), np.ones((count, 2))
        self._faults: dict[int, Failure] = {}
        self.path = np.empty((count, self.ticks.total, size))
        states = mujoco.mjtState
        self._controls = int(
            states.mjSTATE_CTRL | states.mjSTATE_MOCAP_POS | states.mjSTATE_MOCAP_QUAT
        )

        threads = max(1, min(cores(), count * self.ticks.total // TICKS_PER_THREAD))
        self._models = [model] * count
        self._scratch = [mujoco.MjData(model) for _ in range(threads)]
        self._pool = rollout.Rollout(nthread=threads if threads > 1 else 0)
        self.reset(np.ones(count, bool), InitialState(self._target))
        forks.watch(self)

    def after_fork(self) -> None:
        """The pool's threads stayed in the parent, so go on in the caller's thread."""
        if len(self._scratch) > 1:
            forks.abandon(self._pool)
            self._pool, self._scratch = rollout.Rollout(nthread=0), self._scratch[:1]

    def reset(self, which: Mask, start: InitialState) -> State:
        """Overwrite those envs' state."""
        rows = np.flatnonzero(which)
        self._state[rows] = 0
        self._state[rows[:, None], self._positions] = self._target[rows] = start.position[rows]
        self._state[rows, 0] = 0
        if self._setup.scene.slots and len(rows):
            self._place(rows, self._setup.slot_poses(start)[rows])
        if start.factors is not None:
            self._scale(start.factors, rows)
        self._faults = {env: fault for env, fault in self._faults.items() if not which[env]}
        return self.read()

    def advance(self, command: Command) -> State:
        """Run one loop period. An env whose physics fails stays as it was, until its reset."""
        before, state = _warnings.count, self._state
        position = state.take(self._positions, axis=1)
        controls = self._servos.controls(position, self._target, command.target)
        state[:, self._rotors] = position[:, : len(self._servos.rotors)]
        if self._obstacles.size:
            controls = np.dstack([controls, self._obstacles[:, None].repeat(self.ticks.total, 1)])
        self._pool.rollout(
            self._models,
            self._scratch,
            state,
            controls,
            control_spec=self._controls,
            nstep=self.ticks.total,
            state=self.path,
            skip_checks=True,
        )
        end = self.path[:, -1, 1:]
        if _warnings.count != before or not np.maximum.reduce(abs(end), axis=None) < RUNAWAY:
            self._note_faults(_warnings.last if _warnings.count != before else "")
        if self._faults:
            end[[*self._faults]] = state[[*self._faults], 1:]
        state[:, 1:], self._target[:] = end, command.target
        return self.read()

    def read(self) -> State:
        """The state at the end of the last period."""
        state, position = self._state, self._state.take(self._positions, axis=1)
        return State(
            position if self._fixed is None else position + self._fixed,
            state.take(self._velocities, axis=1),
            dict(self._faults),
            objects=state.take(self._objects, axis=1) if self._slots else None,
        )

    def get_state(self) -> Any:
        """Copies of a few arrays."""
        return copy.deepcopy(
            (self._state, self._target, self._obstacles, self._factors, self._faults)
        )

    def set_state(self, saved: Any) -> None:
        """See `Backend`."""
        self._state[:], self._target[:], self._obstacles[:], factors, faults = saved
        self._faults = dict(faults)
        self._scale(factors, np.flatnonzero((factors != self._factors).any(axis=1)))

    def close(self) -> None:
        """End the threads."""
        self._pool.close()

    def _place(self, rows: Indices, poses: Array) -> None:
        objects = len(self._slots)
        self._state[rows[:, None, None], self._objects] = poses[:, :objects]
        obstacles = poses[:, objects : objects + self.model.nmocap, _WXYZ]
        parts = np.split(obstacles, [3], axis=2)  # all the positions, then all the quaternions
        self._obstacles[rows] = np.hstack([part.reshape(len(rows), -1) for part in parts])

    def _scale(self, factors: Array, rows: Indices) -> None:
        """Give each of those envs a model of its own, with its objects' mass and friction."""
        for env in rows.tolist():
            model = self._models[env] = copy.copy(self.model)
            mass, friction = self._factors[env] = factors[env]
            for name in self._slots:
                model.body(name).mass *= mass
                model.body(name).inertia *= mass
                model.geom(name).friction[0] *= friction
            mujoco.mj_setConst(model, self._scratch[0])

    def _note_faults(self, warning: str) -> None:
        end = self.path[:, -1]
        # A rollout stops at a warning.
        stopped = end[:, 0] < (self.ticks.total - 0.5) * self.ticks.seconds
        for env in np.flatnonzero(stopped | ~(abs(end[:, 1:]) < RUNAWAY).all(axis=1)).tolist():
            self._faults.setdefault(env, diverged("MuJoCo", warning))
