"""What the tests of armgym.motion share: scenes, random poses, and the terms of a route."""

import numpy as np

from armgym.core import Setup
from armgym.model.safety import SAFE
from armgym.settings.options import Options

POST = {"name": "the post", "position": [0.3, 0.2, 0.2], "size": [0.06, 0.06, 0.4]}


def real_setup(*obstacles, robot="rx200", **config):
    return Setup.load(Options(real=True, robot=robot, config={"obstacles": obstacles, **config}))


def posed(pose, *joints):
    """`pose`, with its first joints replaced."""
    return np.concatenate([joints, pose[len(joints) :]])


def random_poses(setup, count, safe=True):
    """Poses within the targets' limits that, if `safe`, keep every rule."""
    robot = setup.robot
    poses = np.tile(robot.home, (50 * count, 1))
    limits = robot.target_limits(setup.config)
    poses[:, : robot.dof] = np.random.default_rng(0).uniform(*limits, (len(poses), robot.dof))
    if safe:
        poses = poses[setup.safety.gaps(poses).min(axis=1) >= 0]
    assert len(poses) >= count
    return poses[:count]


def assert_route(setup, safety, start, goal, route, exempt=None):
    """Chords that end within 0.3 rad of `exempt`, the waist apart, may break self-collision."""
    robot, arm = setup.robot, slice(setup.robot.dof)
    np.testing.assert_array_equal(route[-1, arm], goal[arm])
    assert (route[:, robot.dof :] == start[robot.dof :]).all()
    assert ((route >= robot.lower) & (route <= robot.upper))[:, arm].all()

    before = np.vstack([start, route[:-1]])
    paced = setup.speed_limits.limit(before[:, arm], route[:, arm], 0.9 * setup.options.move_time)
    np.testing.assert_array_equal(paced, route[:, arm])

    broken = safety.check(before, route, workspace=False)
    for chord in np.flatnonzero(broken != SAFE):
        failure = safety.failures[broken[chord]]
        assert exempt is not None, failure
        assert abs(route[chord] - exempt)[1 : robot.dof].max() < 0.3, failure
        assert safety.pairs[broken[chord]].max() <= len(robot.collisions), failure
