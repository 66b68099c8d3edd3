"""Check how a task wants an episode to begin."""

import numpy as np

from armgym.arrays import Mask
from armgym.core import InitialState, Setup
from armgym.errors import ConfigError
from armgym.model.safety import WORKSPACE_RULES


def refuse_unsafe_start(setup: Setup, which: Mask, start: InitialState) -> None:
    """Raise `ConfigError` unless those envs' arms are within their limits and the safety rules."""
    robot, safety, q = setup.robot, setup.safety, start.position[which]
    low, high = robot.lower - 1e-9, robot.upper + 1e-9
    low[: robot.dof], high[: robot.dof] = robot.target_limits(setup.config)
    if len(outside := np.argwhere(~((low <= q) & (q <= high)))):
        env, joint = outside[0]
        raise ConfigError(
            f"the start pose puts {robot.joints[joint]} at {q[env, joint]:g}, outside "
            f"{low[joint]:g} to {high[joint]:g}"
        )
    bodies = None
    if start.poses is not None:
        poses = start.poses[which]
        if setup.options.real and not np.allclose(poses, setup.scene.poses):
            raise ConfigError("a reset cannot move the scene round a real arm")
        bodies = safety.arrange(q, poses)
    gaps = safety.gaps(q, bodies)[:, WORKSPACE_RULES:].min(axis=0, initial=0)
    if (gaps < 0).any():
        broken = safety.failures[WORKSPACE_RULES + gaps.argmin()]
        raise ConfigError(f"the episode would not start safely: {broken.message}")
