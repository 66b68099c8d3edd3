"""What a task can bring beside its rewards: a scene, and action terms."""

import mujoco
import numpy as np
import pytest

from armgym.envs.single import ArmEnv
from armgym.sim.mujoco.spec import build_spec
from armgym.tasks import ActionTerm, JointTerm, Obstacle, PositionTerm, Scene
from armgym.tasks.reach import Reach
from support.reach import JAR, make

POST = {"name": "post", "position": [0.3, -0.15, 0.17], "size": [0.02, 0.02, 0.34]}


class AmongJars(Reach):
    @classmethod
    def scene(cls, config):
        return Scene(obstacles=[Obstacle(**JAR)])


@pytest.mark.parametrize(("turn", "name"), [(1, "jar"), (-1, "post")])
def test_the_safety_check_sees_the_tasks_obstacle_beside_the_users(turn, name):
    with ArmEnv(AmongJars, backend="mujoco", config={"obstacles": [POST]}) as env:
        env.reset(seed=0)
        infos = [env.step([turn, 0, 0, 0, 0])[4] for _ in range(12)]
    assert infos[-1]["failure"].message.endswith(f"would hit {name}")


def test_mujoco_finds_a_contact_with_the_tasks_obstacle():
    def touches(task):
        model = build_spec(ArmEnv(task).arm.setup, visible=False).compile()
        data = mujoco.MjData(model)
        data.joint("waist").qpos = np.arctan2(0.15, 0.3)
        mujoco.mj_forward(model, data)
        return bool((data.contact.dist < 0).any())

    assert (touches(AmongJars), touches(Reach)) == (True, False)


@pytest.mark.gazebo
def test_the_tasks_obstacle_deflects_an_unchecked_arm_in_gazebo():
    def deflection(task):
        with ArmEnv(task, backend="gazebo", config={"gazebo_time_step": 0.005}) as env:
            env.reset(seed=0)
            poses = env.arm.robot.home + np.linspace(0, 0.46, 20)[:, None, None] * np.eye(8)[0]
            return max(abs(env.arm.follow(pose, None).position - pose).max() for pose in poses)

    assert deflection(Reach) < 1e-6
    assert deflection(AmongJars) > 1e-4


def test_the_renderer_draws_the_tasks_obstacle_where_it_stands():
    arguments = {"observation_mode": "rgbd+state", "config": {"image_size": [160, 120]}}
    with ArmEnv(AmongJars, backend="mujoco", **arguments) as env:
        depth = env.reset(seed=0)[0]["depth_image"]
        column, row, distance = env.arm.setup.camera.project(np.array([0.34, 0.15, 0.1]))
    assert depth[round(row), round(column)] == pytest.approx(distance, abs=0.005)


@pytest.mark.parametrize("scale", [None, 0.05])
@pytest.mark.parametrize("kind", [JointTerm, PositionTerm])
def test_encode_inverts_apply(kind, scale):
    arm, rng = make().unwrapped.arm, np.random.default_rng(0)
    term = kind(arm.setup, scale)
    origin, wanted = arm.robot.home + rng.uniform(-0.3, 0.3, (2, 20, 8)) * (np.arange(8) < 5)
    action, goal = term.encode(origin, wanted), origin.copy()
    solved = term.apply(action, origin, goal)
    assert solved is None or solved.all()
    np.testing.assert_allclose(term.encode(origin, goal), action, atol=1e-4)
    tips = map(arm.robot.kinematics.ee_position, (goal, wanted))
    np.testing.assert_allclose(*tips, atol=2e-6)


class Wrist(ActionTerm):
    def __init__(self):
        super().__init__(np.array([-1.0]), np.array([1.0]), scale=None)

    def apply(self, action, origin, goal):
        goal[:, 4] = action[:, 0]

    def encode(self, origin, goal):
        return goal[:, 4:5]


def test_a_tasks_terms_make_up_the_action_in_order():
    class Turning(Reach):
        @classmethod
        def action_terms(cls, setup):
            return [PositionTerm(setup, scale=0.1), Wrist()]

    with ArmEnv(Turning, backend="mujoco") as env:
        env.reset(seed=0)
        arm, action = env.arm, [-0.1, 0.1, 0, 0.2]
        before = arm.position
        env.step(action)
    assert env.action_space.high.tolist() == pytest.approx([0.55, 0.55, 0.55, 1])
    np.testing.assert_allclose(arm.actions.encode(before, arm.position)[0], action, atol=1e-3)
