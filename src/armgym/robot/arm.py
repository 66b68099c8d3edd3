"""A batch of arms, as tasks see them."""

from collections.abc import Callable, Sequence

import numpy as np
from gymnasium.error import ResetNeeded

from armgym import forks
from armgym.arrays import Array, Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.errors import ConfigError, ConsentError
from armgym.model.safety import WORKSPACE_RULES
from armgym.robot.action_terms import ActionTerm
from armgym.robot.actions import Actions, Move
from armgym.robot.homing import Homing
from armgym.robot.outcome import Outcome
from armgym.robot.randomiser import Randomiser
from armgym.robot.readings import Reading


class Arm:
    """`setup.count` arms on one backend, which the first `reset` starts.

    Args:
        terms: What an action means.
        start_backend: Starts a backend for a setup, or connects to one.

    Attributes:
        actions: The action space, its limits and the safety check.
        outcome: Whether the last step's actions were clipped, refused or faulted.
        position, velocity: As measured, shape (n, joints), in the order of `robot.joints`.
        target: Where the joints were last told to be, shape (n, joints).
        ee: The end effector's position, shape (n, 3).
        action: The clipped action last passed, or zeros after a reset.
        backend: `None` until the first reset, after `close`, and in a forked child that cannot
            use its parent's.
        left_in_parent: Whether that is why it is `None`.
    """

    def __init__(
        self, setup: Setup, terms: Sequence[ActionTerm], start_backend: Callable[[Setup], Backend]
    ) -> None:
        self.setup, self.robot, self.count = setup, setup.robot, setup.count
        self.actions = Actions(setup, terms)
        self.outcome = Outcome(self.actions, setup.count, setup.options.realtime_mode)
        self.backend: Backend | None = None
        self.left_in_parent = False
        self._start_backend, self._real = start_backend, setup.options.real
        self._loops, self._period = setup.options.loops, setup.options.period
        self._ramp_time = setup.options.ramp_time
        randomised = setup.config.randomisation.enabled and not self._real
        self._randomiser = Randomiser(setup, self.actions) if randomised else None
        self._homing: Homing | None = None
        self._is_homed = True
        self._fault_count = 0
        self._halted: State | None = None

        self._home = np.tile(self.robot.home, (self.count, 1))
        self.position: Array = self._home.copy()
        self.target: Array = self._home.copy()
        self.velocity = np.zeros_like(self._home)
        self.ee: Array = np.zeros((self.count, 3))
        self.action: Array = np.zeros((self.count, *self.actions.space.shape))
        self._ramp_left = np.zeros((self.count, 1))

        self._by_name = order = np.argsort(self.robot.joints)
        self._ee_bounds = -self.robot.reach, self.robot.reach
        self._position_bounds = self.robot.lower[order], self.robot.upper[order]
        self._velocity_bounds = -self.robot.speed[order], self.robot.speed[order]

    @property
    def origin(self) -> Array:
        """The pose that the next action counts from, shape (n, joints).

        In simulation that is the measured pose. A real arm trails its target, and counting from
        where it is would lose that distance in every step, so there it is the last target.
        """
        return self.target if self._real else self.position

    def ee_position(self) -> Reading:
        """The end effector in the base frame."""
        return Reading(self.ee, self._ee_bounds)

    def joint_positions(self) -> Reading:
        """Every joint, in alphabetical order."""
        return Reading(self.position.take(self._by_name, axis=1), self._position_bounds)

    def joint_velocities(self) -> Reading:
        """Every joint, in alphabetical order."""
        return Reading(self.velocity.take(self._by_name, axis=1), self._velocity_bounds)

    def previous_action(self) -> Reading:
        """The clipped action last passed."""
        return Reading(self.action, (self.actions.space.low, self.actions.space.high))

    def reset(self, which: Mask, rngs: Sequence[np.random.Generator], marker: Array | None) -> None:
        """Bring those arms home."""
        backend, start = self.start(), InitialState(self._home, marker)
        if self._real:
            self._is_homed, self._homing = False, self._homing or Homing(self.setup)
            state = self._homing.reset(backend, start)
        else:
            state = backend.reset(which, start)
        self._is_homed, self._halted, self._fault_count = True, None, state.fault_count
        if self._randomiser:
            self._randomiser.reset(which, self._home, rngs)
        self.target[which], self.action[which], self._ramp_left[which] = self._home[which], 0, 0
        self.outcome.reset(which)
        self._measure(state)

    def step(self, action: Array, marker: Array | None) -> None:
        """Apply an action from `actions.accept` once in each loop period of a step."""
        self.outcome.begin()
        for _ in range(self._loops):
            move = self._plan(action)
            move, sent = self._randomiser.command(move) if self._randomiser else (move, move.target)
            self.action, self.target = action, move.target
            self.outcome.record(move, self._advance(sent, marker, on_route=False))
            if self._halted:
                break

    def follow(self, target: Array, marker: Array | None) -> State:
        """Spend one loop period on a ramp to `target`, shape (n, joints), which is not checked.

        This is for routes from `armgym.motion`. The next `step` goes on from there.
        """
        state = self._advance(target, marker, on_route=True)
        if self._randomiser:
            self._randomiser.settle(target)
        self.target, self.action = target.copy(), np.zeros_like(self.action)
        self._ramp_left[:] = 0
        return state

    def start(self) -> Backend:
        """The backend, started if it was not yet. Starting moves nothing."""
        if self.backend is None:
            if self._real and not self.setup.options.consents:
                raise ConsentError(
                    "this env moves a real arm: clear the space round it, keep its power switch "
                    "in reach, and pass allow_real_motion=True (or set ALLOW_REAL_ROBOT_MOTION=1)"
                )
            gaps = self.actions.safety.gaps(self._home[:1])[0, WORKSPACE_RULES:]
            if (gaps < 0).any():
                broken = self.actions.failures[WORKSPACE_RULES + gaps.argmin()]
                raise ConfigError(f"the home pose is not safe: {broken.message}")
            self.backend, self.left_in_parent = self._start_backend(self.setup), False
            forks.watch(self)
        return self.backend

    def after_fork(self) -> None:
        """Leave the backend to the parent. A `reset` in this process starts another."""
        if self.backend and not self.backend.survives_fork:
            forks.abandon(self.backend, self._homing)
            self.backend, self._homing, self.left_in_parent = None, None, True

    def close(self) -> None:
        """End the backend. A later `reset` starts another."""
        backend, self.backend = self.backend, None
        homing, self._homing = self._homing, None
        if homing:
            homing.close()
        if backend:
            backend.close()

    def _plan(self, action: Array) -> Move:
        period, whole = self._period, self._ramp_time
        if whole <= period:
            return self.actions.plan(action, self.origin, self.target, whole)

        # A ramp that outlasts the period is sent a period at a time. It goes on for as long as
        # the same absolute target is asked for; anything else begins a new one.
        same = (action == self.action).all(axis=1, keepdims=True) & (not self.actions.relative)
        left = np.maximum(np.where(same & (self._ramp_left > 1e-9), self._ramp_left, whole), period)
        self._ramp_left = left - period
        return self.actions.plan(action, self.origin, self.target, left, period / left)

    def _advance(self, target: Array, marker: Array | None, on_route: bool) -> State:
        """Once every arm has a fault, nothing is sent until the next reset."""
        if self._halted:
            return self._halted
        if self._is_homed:
            state = self.start().advance(Command(target, marker, on_route, self._fault_count))
        elif not (state := self.start().read()).faults:
            raise ResetNeeded("the last reset() did not finish: call it again")
        if len(state.faults) == self.count:
            self._halted = state
        self._measure(state)
        return state

    def _measure(self, state: State) -> None:
        state = self._randomiser.sense(state) if self._randomiser else state
        self.position, self.velocity = state.position, state.velocity
        self.ee = self.robot.kinematics.ee_position(self.position)
