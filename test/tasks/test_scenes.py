"""A scene that a reset moves, as the safety check, the simulators and MoveIt see it."""

import numpy as np
import pytest

from armgym.core import Command
from armgym.envs.single import ArmEnv
from armgym.errors import ConfigError
from armgym.motion import NoRouteError, move_to
from armgym.tasks import FreeObject, GripperTerm, Marker, Obstacle, Scene, Task, ToolTerm, Verdict
from armgym.tasks.cube import CubeConfig

SHAPES = {"box": -0.1, "cylinder": 0.0, "sphere": 0.1}
AWAY = (0, 0.4, 0.1)


class Shelf(Task):
    config_type = CubeConfig

    @classmethod
    def scene(cls, config):
        objects = [
            FreeObject(name=shape, shape=shape, position=(0.25, y, 0.015), size=(0.03,) * 3)
            for shape, y in SHAPES.items()
        ]
        post = Obstacle(name="post", position=AWAY, size=(0.02, 0.02, 0.2))
        flag = Marker(name="flag", position=(0.25, 0, 0.06), size=(0.05,) * 3)
        return Scene(objects=objects, obstacles=[post], markers=[flag])

    @classmethod
    def action_terms(cls, setup):
        return [ToolTerm(setup, 0.025), GripperTerm(setup)]

    def reset(self, env, rng, options):
        self.start_pose[env] = self.arm.pointing_down(options.get("ee", (0.25, 0, 0.1)))
        self.place(env, "post", options.get("post", AWAY), options.get("rpy", (0, 0, 0)))

    def observe(self):
        return {"ee": self.arm.ee_pose(), "post": self.arm.position_of("post")}

    def judge(self):
        return Verdict(np.zeros(1), np.zeros(1, bool), np.zeros(1, bool))


@pytest.fixture(scope="module", params=["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def env(request):
    with ArmEnv(Shelf, backend=request.param) as env:
        yield env


def repeat(env, action, steps):
    return [env.step(action) for _ in range(steps)][-1][4]


def grasp(env, shape, **options):
    env.reset(options={"ee": (0.25, SHAPES[shape], 0.07), **options})
    repeat(env, [0, 0, -1, 1], 5)
    repeat(env, [0, 0, 0, -1], 5)
    repeat(env, [0, 0, 1, -1], 3)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_primitive_can_be_picked_through_a_marker(env, shape):
    grasp(env, shape)
    assert [name for name in SHAPES if env.arm.holds(name)[0]] == [shape]
    assert [name for name in SHAPES if env.arm.position_of(name).values[0, 2] > 0.05] == [shape]


def test_the_check_and_the_physics_find_an_obstacle_where_the_reset_put_it(env):
    for post, blocked in ((0.25, -0.1, 0.14), True), (AWAY, False):
        env.reset(options={"post": post})
        assert ("failure" in repeat(env, [0, -1, 0, 1], 4)) == blocked
        beyond = env.arm.pointing_down((0.25, -0.08, 0.1))[None]
        for _ in range(5):  # past the check
            state = env.arm.backend.advance(Command(beyond))
        assert (abs(state.position - beyond).max() > 0.02) == blocked


def test_a_held_object_keeps_clear_of_obstacles_that_the_arm_would_pass(env):
    bar = {"post": (0.31, 0, 0.06), "rpy": (np.pi / 2, 0, 0)}  # its top is at 0.07
    env.reset(options={"ee": (0.25, 0, 0.093), **bar})
    assert "failure" not in repeat(env, [0.5, 0, 0, -1], 6)
    grasp(env, "cylinder", **bar)
    while "failure" not in (info := env.step([0.2, 0, 0, -1])[4]) and env.arm.ee[0, 0] < 0.33:
        pass
    assert info["failure"].message == "cylinder would hit post"


def test_a_start_that_is_not_safe_is_refused_and_needs_another_reset(env):
    with pytest.raises(ConfigError, match=r"would not start safely: .* would hit post"):
        env.reset(options={"post": (0.25, 0, 0.1)})
    with pytest.raises(Exception, match="did not finish"):
        env.step([0, 0, 0, 0])
    with pytest.raises(ConfigError, match="cannot point down"):
        env.reset(options={"ee": (0.5, 0, 0.3)})
    with pytest.raises(ConfigError, match="did you mean 'post'"):
        env.task.place(0, "posts", AWAY)


def test_a_whole_move_knows_where_the_obstacle_is_now(env):
    env.reset(options={"post": (0.25, -0.15, 0.14)})
    with pytest.raises(NoRouteError, match="would hit post"):
        move_to(env, (0.25, -0.15, 0.12))
    env.reset(options={})
    move_to(env, (0.25, -0.15, 0.12))


def test_a_whole_move_keeps_hold_of_an_object(env):
    grasp(env, "box")
    move_to(env, (0.28, 0, 0.12))
    assert env.arm.holds("box")[0]
    assert env.arm.position_of("box").values[0, 2] > 0.1


@pytest.mark.moveit
def test_moveit_judges_poses_as_the_check_does_with_a_moved_obstacle_and_a_held_object():
    from dataclasses import replace

    from armgym.motion.planner import Planner

    with ArmEnv(Shelf, backend="mujoco") as env:
        grasp(env, "box", post=(0.31, 0, 0.06), rpy=(np.pi / 2, 0, 0))
        arm, setup = env.arm, replace(env.arm.setup, bodies=env.arm.bodies)
    points = np.random.default_rng(0).uniform((0.2, -0.1, 0.022), (0.33, 0.1, 0.12), (150, 3))
    poses = np.array([arm.pointing_down(point, opening=0) for point in points])
    room = setup.safety.gaps(poses).min(axis=1)
    planner = Planner(setup, setup.safety)
    try:
        free = np.array([planner.is_free(pose) for pose in poses])
    finally:
        planner.close()
    assert min((room < 0).sum(), (room > 0.008).sum()) > 10
    assert not free[room < 0].any()
    assert free[room > 0.008].all()


def test_a_scene_refuses_what_it_cannot_tell_apart_or_build():
    part = {"name": "a", "position": (0, 0, 0), "size": (0.1, 0.1, 0.2)}
    with pytest.raises(ValueError, match="two things in the scene are called 'a'"):
        Scene(objects=[FreeObject(**part)], markers=[Marker(**part)])
    with pytest.raises(ValueError, match="diameter 3 times"):
        FreeObject(**part, shape="sphere")
