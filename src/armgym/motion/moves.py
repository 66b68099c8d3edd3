"""For scripts: move an env's end effector to a position, round whatever is in the way."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Protocol

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, length
from armgym.core import Backend, Setup, State
from armgym.errors import ActionError
from armgym.model.kernels.inverse import IK_TOLERANCE
from armgym.model.safety import Bodies
from armgym.motion.router import NoRouteError, Router

IK_STARTS = 64
"""Poses, other than the present one, from which a pose for the position is sought."""

IK_TRIES = 3
"""How many of the poses found are tried, the nearest first, before giving up."""


class Arm(Protocol):
    """As much of the robot layer's arm as a move needs."""

    setup: Setup
    backend: Backend | None
    target: Array
    bodies: Bodies | None

    def follow(self, target: Array, marker: Array | None) -> State:
        """Spend one loop period on a ramp to `target`."""


def move_to(env: gymnasium.Env[Any, Any], position: ArrayLike) -> None:
    """Move the end effector to `position`, in the base frame, and return when it is there.

    The move takes none of the episode's steps. The position must be in the workspace, though
    the way there need not be.

    Raises:
        NoRouteError: The position is out of bounds, or no safe way was found. Nothing has moved.
        FaultError: The arm has a fault, and holds.
    """
    for _ in moving_to(env, position):
        pass


def moving_to(env: gymnasium.Env[Any, Any], position: ArrayLike) -> Iterator[Array]:
    """`move_to`, one loop period at a time. Leaving the loop leaves the arm where it is.

    Yields:
        The joint targets that are still to come, shape (k, joints); none after the last period.
    """
    inner: Any = getattr(env, "unwrapped", None)
    # A proxy's attributes are copies from its worker, and are not in its `__dict__`.
    arm: Arm | None = getattr(inner, "__dict__", {}).get("arm")
    if arm is None or arm.setup.count != 1:
        raise ActionError(f"expected a single armgym env in this process, not {env!r:.80}")
    point = _point(position)
    if arm.backend is None:
        raise gymnasium.error.ResetNeeded("call reset() before moving the arm")
    now = arm.backend.read().without_fault()
    start, dof = now.route_start[0], arm.setup.robot.dof
    if arm.setup.compliant:  # fingers that were sent to where they are would let go
        start = np.concatenate([start[:dof], arm.target[0, dof:]])
    route = _route(replace(arm.setup, bodies=arm.bodies), start, point)
    for done, target in enumerate(route[:, None], 1):
        arm.follow(target, inner.task.marker).without_fault()
        yield route[done:].copy()
        if done < len(route) and (arm.backend is None or (arm.target != target).any()):
            raise NoRouteError("the env was stepped, reset or closed during a move; begin another")


def _point(position: ArrayLike) -> Array:
    with contextlib.suppress(TypeError, ValueError):
        point: Array = np.array(position, float)
        if point.shape == (3,) and np.isfinite(point).all():
            return point
    raise ActionError(f"expected a finite position [x, y, z], not {position!r:.80}")


def _route(setup: Setup, start: Array, point: Array) -> Array:
    *others, last = _poses(setup, start, point)[:IK_TRIES]
    with Router(setup) as router:
        for goal in others:
            with contextlib.suppress(NoRouteError):
                return router.route(start, goal)
        return router.route(start, last)


def _poses(setup: Setup, start: Array, point: Array) -> Array:
    """Safe poses with the end effector at `point`, the nearest to `start` first."""
    config, dof = setup.config, setup.robot.dof
    low, high = setup.robot.target_limits(config)
    least, most = config.workspace_min.array, config.workspace_max.array
    if ((point < least) | (point > most)).any():
        raise NoRouteError(f"{point} is outside the workspace, which spans {least} to {most}")
    point = np.clip(point, least + 2 * IK_TOLERANCE, most - 2 * IK_TOLERANCE)

    poses = np.tile(start, (IK_STARTS + 1, 1))
    spread = np.linspace(0, 1, len(poses))[:, None]
    anywhere = np.random.default_rng(0).uniform(low, high, (len(poses), dof))
    seeds = np.clip(start[:dof] + spread * (anywhere - start[:dof]), low, high)
    points = np.tile(point, (len(poses), 1))
    poses[:, :dof], solved = setup.robot.kinematics.solve(points, seeds, low, high)
    if not solved.any():
        raise NoRouteError(f"no pose within the joint limits reaches {point}; choose a nearer one")
    poses = poses[solved][np.argsort(length(poses[solved] - start))]
    gaps = setup.safety.gaps(poses)
    safe: Array = poses[gaps.min(axis=1) >= 0]
    if not len(safe):
        failure = setup.safety.failures[gaps[0].argmin()]
        raise NoRouteError(f"at {point}, {failure.message} ({failure.kind}); choose another place")
    return safe
