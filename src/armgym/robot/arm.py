"""A batch of arms, as tasks see them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from armgym import forks
from armgym.arrays import Array, Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.errors import ConfigError, ConsentError
from armgym.model.safety import WORKSPACE_RULES, Bodies
from armgym.model.servos import STOP_MARGIN
from armgym.model.tool import DOWN
from armgym.robot.action_terms import ActionTerm
from armgym.robot.actions import Actions, Move
from armgym.robot.homing import Homing
from armgym.robot.outcome import Outcome
from armgym.robot.randomiser import Randomiser
from armgym.robot.readings import Reading
from armgym.robot.starts import refuse_unsafe_start

_CHANGING = (
    *("position", "velocity", "target", "ee", "poses", "bodies", "action", "outcome"),
    *("_ramp_left", "_sent", "_halted", "_randomiser"),
)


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
        poses: Where the scene's slots are, shape (n, slots, 7). The objects' are as measured.
        bodies: The same for the safety check, with which objects are held; `None` if no slots.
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
        self._sent = self._home.copy()
        self._from_target = self._real or setup.compliant
        self._has_scene = bool(setup.scene.slots)
        self.poses: Array = np.tile(setup.scene.poses, (self.count, 1, 1))
        self.bodies: Bodies | None = None
        if self._has_scene:
            self.bodies = setup.safety.arrange(self.position, self.poses)

        self._by_name = order = np.argsort(self.robot.joints)
        self._ee_bounds = -self.robot.reach, self.robot.reach
        self._position_bounds = self.robot.lower[order], self.robot.upper[order]
        self._velocity_bounds = -self.robot.speed[order], self.robot.speed[order]

    @property
    def origin(self) -> Array:
        """The pose that the next action counts from, shape (n, joints).

        With ideal servos that is the measured pose. Other arms trail their target, and counting
        from where they are would lose that distance in every step, so there it is the last target.
        """
        return self.target if self._from_target else self.position

    def ee_position(self) -> Reading:
        """The end effector in the base frame."""
        return Reading(self.ee, self._ee_bounds)

    def ee_pose(self) -> Reading:
        """The same, then its quaternion: x, y, z and a w that is not negative."""
        most = np.array([self._ee_bounds[1]] * 3 + [1] * 4)
        return Reading(self.robot.kinematics.ee_pose(self.position), (-most, most))

    def target_lead(self) -> Reading:
        """The end effector's last target, less its position."""
        return Reading(self.robot.kinematics.ee_position(self.target) - self.ee, self._ee_bounds)

    def finger_gap(self) -> Reading:
        """The distance between the fingers."""
        gripper = self.robot.needed_gripper
        return Reading(gripper.gap(self.position)[:, None], (0, gripper.gaps[1] + 2 * STOP_MARGIN))

    def position_of(self, name: str) -> Reading:
        """The centre of an object, an obstacle or a marker of the scene."""
        return Reading(self.poses[:, self.setup.scene.slot(name), :3], self._ee_bounds)

    def orientation_of(self, name: str) -> Reading:
        """Its quaternion: x, y, z and a w that is not negative."""
        quaternion = self.poses[:, self.setup.scene.slot(name), 3:]
        return Reading(quaternion * np.copysign(1, quaternion[:, 3:]), (-1, 1))

    def holds(self, name: str) -> Mask:
        """Whether the fingers have closed on that object, going by the joints and its pose."""
        slot = self.setup.scene.slot(name)
        if not self.bodies or slot >= len(self.setup.scene.objects):
            raise ConfigError(f"{name} is no free object, so it cannot be held")
        held: Mask = self.bodies.frame[:, slot].astype(bool)
        return held

    def pointing_down(self, position: ArrayLike, yaw: float = 0, opening: float = 1) -> Array:
        """The joint positions, shape (joints,), for a task's `start_pose`."""
        robot, limits = self.robot, np.array([self.actions.low, self.actions.high])
        pose, solved = robot.tool.solve([[*np.ravel(position), yaw, DOWN]], robot.home, limits)
        if not solved[0]:
            raise ConfigError(f"{robot.name} cannot point down at {np.ravel(position)}")
        joints: Array = (robot.gripper.at(pose, opening) if robot.gripper else pose)[0]
        return joints

    def joint_positions(self) -> Reading:
        """Every joint, in alphabetical order."""
        return Reading(self.position.take(self._by_name, axis=1), self._position_bounds)

    def joint_velocities(self) -> Reading:
        """Every joint, in alphabetical order."""
        return Reading(self.velocity.take(self._by_name, axis=1), self._velocity_bounds)

    def previous_action(self) -> Reading:
        """The clipped action last passed."""
        return Reading(self.action, (self.actions.space.low, self.actions.space.high))

    def checked(self, which: Mask, start: InitialState) -> InitialState:
        """`start` with the scene's poses, or a `ConfigError` if an episode must not begin so."""
        start = start._replace(poses=self.setup.slot_poses(start) if self._has_scene else None)
        if self._has_scene or (start.position[which] != self._home[which]).any():
            refuse_unsafe_start(self.setup, which, start)
        return start

    def reset(
        self, which: Mask, rngs: Sequence[np.random.Generator], start: InitialState | None = None
    ) -> None:
        """Bring those arms and their scenes to a `checked` start, or else home."""
        backend, start = self.start(), start or self.checked(which, InitialState(self._home))
        if self._randomiser:
            start = self._randomiser.reset(which, start, rngs)
        if self._real:
            self._is_homed, self._homing = False, self._homing or Homing(self.setup)
            state = self._homing.reset(backend, start)
        else:
            state = backend.reset(which, start)
        self._is_homed, self._halted, self._fault_count = True, None, state.fault_count
        self.target[which] = self._sent[which] = start.position[which]
        self.action[which], self._ramp_left[which] = 0, 0
        if start.poses is not None:
            self.poses[which] = start.poses[which]
        self.outcome.reset(which)
        self._measure(state, moved=False)

    def step(self, action: Array, marker: Array | None) -> None:
        """Apply an action from `actions.accept` once in each loop period of a step."""
        self.outcome.begin()
        for _ in range(self._loops):
            move = self._plan(action)
            sent = move.target
            if self._randomiser:
                move, sent = self._randomiser.command(move, self.bodies)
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

    def pace_gripper(self, target: Array) -> None:
        """Keep the fingers' part of `target` to their speed, and just past what stops them."""
        if gripper := self.robot.gripper:
            seconds = self.setup.options.move_time
            gripper.pace(target, self.target, self._sent, self.position, self.velocity, seconds)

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

    @property
    def changing(self) -> dict[str, Any]:
        """The attributes that change in an episode, by name. They are not copies."""
        return {name: getattr(self, name) for name in _CHANGING}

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
            return self.actions.plan(action, self.origin, self.target, whole, None, self)

        # A ramp that outlasts the period is sent a period at a time. It goes on for as long as
        # the same absolute target is asked for; anything else begins a new one.
        same = (action == self.action).all(axis=1, keepdims=True) & (not self.actions.relative)
        left = np.maximum(np.where(same & (self._ramp_left > 1e-9), self._ramp_left, whole), period)
        self._ramp_left = left - period
        return self.actions.plan(action, self.origin, self.target, left, period / left, self)

    def _advance(self, target: Array, marker: Array | None, on_route: bool) -> State:
        """Once every arm has a fault, nothing is sent until the next reset."""
        if self._halted:
            return self._halted
        if self._is_homed:
            state = self.start().advance(Command(target, marker, on_route, self._fault_count))
        elif not (state := self.start().read()).faults:
            raise ResetNeeded("the last reset() did not finish: call it again")
        self._sent[:] = target
        if len(state.faults) == self.count:
            self._halted = state
        self._measure(state)
        return state

    def _measure(self, state: State, moved: bool = True) -> None:
        state = self._randomiser.sense(state, moved) if self._randomiser else state
        self.position, self.velocity = state.position, state.velocity
        self.ee = self.robot.kinematics.ee_position(self.position)
        if self._has_scene:
            if state.objects is not None:
                self.poses = self.poses.copy()  # a task may have kept a reading
                self.poses[:, : state.objects.shape[1]] = state.objects
            self.bodies = self.setup.safety.arrange(self.position, self.poses)
