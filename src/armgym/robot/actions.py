"""From an action to a joint target that is safe to send."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from armgym.arrays import Array, Indices, Mask
from armgym.core import Setup
from armgym.errors import ActionError
from armgym.failure import Failure
from armgym.model.safety import SAFE, Bodies, Safety
from armgym.robot.action_terms import POSITION_FIRST, ActionTerm

SMALL_CHANGE = 0.03
"""Radians up to which a change may count from the last target instead of the measured pose."""

JOINT_LIMIT = Failure("joint_limit", "the target was clipped at a joint limit")
UNREACHABLE = Failure("ik_unreachable", "no pose within the joint limits reaches the target")


class Move(NamedTuple):
    """What each arm is told to do for one loop period.

    Attributes:
        target: Shape (n, joints).
        clipped: Whether the target was clipped at a joint limit.
        refusal: Why the arm holds instead, as an index in `Actions.failures`, or `SAFE`.
    """

    target: Array
    clipped: Mask
    refusal: Indices


class Surroundings(Protocol):
    """As much of the arm's present state as a move depends on."""

    position: Array
    bodies: Bodies | None

    def pace_gripper(self, target: Array) -> None:
        """Keep the fingers' part of a target to what they can do in a period."""


class Actions:
    """The action space, which is the terms' bounds in order, and what an action in it means.

    Attributes:
        low, high: The limits of the arm's joint targets, shape (dof,).
        relative: Whether an action is an increment, and not a target.
    """

    def __init__(self, setup: Setup, terms: Sequence[ActionTerm]) -> None:
        self._setup = setup
        self.low, self.high = setup.robot.target_limits(setup.config)
        self.relative = any(term.scale is not None for term in terms)
        edges = np.cumsum([0, *(len(term.low) for term in terms)]).tolist()
        parts = itertools.starmap(slice, itertools.pairwise(edges))
        self._terms = list(zip(terms, parts, strict=True))
        self.space = Box(
            np.concatenate([term.low for term in terms], dtype=np.float32),
            np.concatenate([term.high for term in terms], dtype=np.float32),
        )
        # With a batch axis, a single env's arithmetic needs no broadcasting, which is quicker.
        self._least, self._most = np.array([[self.space.low], [self.space.high]], float)
        self._lowest, self._highest = self.low[None], self.high[None]
        self._shape = (setup.count, edges[-1])
        # A compliant arm trails its target, so it takes a short cut between two moves.
        self._cuts_corners = setup.compliant and bool(setup.scene.obstacles or setup.scene.fixed)
        self._none = np.zeros(setup.count, bool)

    @property
    def safety(self) -> Safety:
        """The check that every move has to pass."""
        return self._setup.safety

    @cached_property
    def failures(self) -> list[Failure]:
        """Every reason to refuse a move."""
        return [*self.safety.failures, UNREACHABLE]

    def accept(self, actions: ArrayLike, batched: bool) -> Array:
        """`actions` clipped to the space, shape (n, size), or else an `ActionError`."""
        expected = self._shape if batched else self._shape[1:]
        try:
            values = np.asarray(actions).astype(float, casting="same_kind")
        except (TypeError, ValueError):
            raise ActionError(
                f"expected numbers of shape {expected}, not {actions!r:.80}"
            ) from None
        if values.shape != expected:
            raise ActionError(f"expected an action of shape {expected}, not {values.shape}")
        values = values.reshape(self._shape)
        if np.count_nonzero(np.isfinite(values)) != values.size:
            env = np.isfinite(values).all(axis=1).argmin()
            whose = f"the action of env {env}" if batched else "the action"
            raise ActionError(f"{whose} should be finite, not {values[env]}")
        return np.minimum(np.maximum(values, self._least), self._most)

    def plan(
        self,
        action: Array,
        origin: Array,
        held: Array,
        seconds: Array | float,
        share: Array | None = None,
        state: Surroundings | None = None,
    ) -> Move:
        """The move that an accepted action asks for, limited and checked.

        Args:
            action: Shape (n, size).
            origin: The pose that the action counts from, shape (n, joints).
            held: The last target.
            seconds: The time that the move is given, for all arms or shape (n, 1).
            share: How much of it to make now, shape (n, 1), if not all.
            state: For an arm with compliant servos or a scene that moves.
        """
        setup, dof = self._setup, self._setup.robot.dof
        trailing = state if setup.compliant else None
        target, solved = held.copy(), None
        for term, part in self._terms:
            if trailing:
                found = term.apply_ahead(action[:, part], origin, trailing.position, target)
            else:
                found = term.apply(action[:, part], origin, target)
            if found is not None:
                solved = found if solved is None else solved & found
        if trailing:
            trailing.pace_gripper(target)
        start, wanted = origin[:, :dof], target[:, :dof]
        if origin is not held:
            start, wanted = self._start_and_end(start, held[:, :dof], wanted)
        allowed = np.minimum(np.maximum(wanted, self._lowest), self._highest)
        clipped = np.logical_or.reduce(allowed != wanted, axis=1) if solved is None else self._none
        target[:, :dof] = end = setup.speed_limits.limit(start, allowed, seconds)
        if state and state.bodies and setup.scene.objects:
            end = self._spare_objects(origin, target, state.bodies, seconds)
        refusal = self._check(origin, target, held, state)
        if share is not None:
            target[:, :dof] = start + (end - start) * share
            partway = self._check(origin, target, held, state)
            refusal = np.where(refusal == SAFE, partway, refusal)

        if solved is not None and np.count_nonzero(solved) < len(solved):
            refusal[~solved] = len(self.failures) - 1
        refused = refusal != SAFE
        if np.count_nonzero(refused):
            target[refused] = held[refused]
        return Move(target, clipped, refusal)

    def limit_ramp(self, start: Array, end: Array, bodies: Bodies | None) -> tuple[Array, Indices]:
        """One period's ramp, kept within the joint and speed limits and then checked.

        Returns:
            Where it ends, which is `start` if it is refused, and the refusal as in `Move`.
        """
        setup, dof = self._setup, self._setup.robot.dof
        here, target = start[:, :dof], end.copy()
        allowed = end[:, :dof].clip(np.minimum(self.low, here), np.maximum(self.high, here))
        target[:, :dof] = setup.speed_limits.limit(here, allowed, setup.options.move_time)
        refusal = setup.safety.check(start, target, bodies=bodies)
        return np.where((refusal == SAFE)[:, None], target, start), refusal

    def encode(self, origin: Array, goal: Array) -> Array:
        """The action that asks arms at `origin` for `goal`. It may lie outside the space."""
        return np.hstack([term.encode(origin, goal) for term, _ in self._terms])

    def reachable(self, points: Array, poses: Array | None = None) -> Mask:
        """Which points, shape (n, 3), the end effector can stand at without breaking a rule.

        Args:
            poses: Where the scene's slots are, shape (slots, 7), if not as they are declared.
        """
        robot = self._setup.robot
        q = np.tile(robot.home, (len(points), 1))
        q[:, : robot.dof], solved = robot.kinematics.solve(
            points, q[:, : robot.dof], self.low, self.high
        )
        bodies = None if poses is None else self.safety.arrange(robot.home[None], poses[None])
        safe: Mask = solved & (self.safety.gaps(q, bodies).min(axis=1) >= 0)
        return safe

    def _spare_objects(
        self, origin: Array, target: Array, bodies: Bodies, seconds: Array | float
    ) -> Array:
        """Raise each `target` that would press an object down, and return its arm's joints."""
        kinematics, dof = self._setup.robot.kinematics, self._setup.robot.dof
        lifts = self._setup.safety.lifts(origin, target, bodies)
        if len(rows := lifts.nonzero()[0]):
            poses, limits = kinematics.ee_pose(target[rows]), (self.low, self.high)
            poses[:, 2] += lifts[rows]
            raised, _ = kinematics.solve_pose(poses, target[rows, :dof], *limits, POSITION_FIRST)
            seconds = np.broadcast_to(seconds, (len(target), 1))[rows]
            target[rows, :dof] = self._setup.speed_limits.limit(origin[rows, :dof], raised, seconds)
        return target[:, :dof]

    def _check(
        self, origin: Array, target: Array, held: Array, state: Surroundings | None
    ) -> Indices:
        safety, bodies = self._setup.safety, state.bodies if state else None
        refusal = safety.check(origin, target, held=held, bodies=bodies)
        if state and self._cuts_corners:
            inner = safety.check(state.position, target, False, held, bodies)
            refusal = np.where(refusal == SAFE, inner, refusal)
        return refusal

    def _start_and_end(self, origin: Array, held: Array, wanted: Array) -> tuple[Array, Array]:
        """Where the arm's joints move from, and to.

        A measured joint differs a little from its target, by noise or lag. A change smaller than
        that, and zero above all, counts from the target, or else the arm would drift. Such changes
        add up to `max_joint_delta` at most, in case the joint is stuck.
        """
        error = np.abs(held - origin)
        room = np.maximum(self._setup.config.max_joint_delta - error, 0)
        change = wanted - (origin if self.relative else held)
        small = np.abs(change) <= np.minimum(np.minimum(error, SMALL_CHANGE), room)
        start = np.where(small, held, origin)
        return start, start + change if self.relative else wanted
