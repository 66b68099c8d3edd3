"""A sagging arm goes where it is told. The bench's true positions are the judge."""

import numpy as np
import pytest

from armgym.motion import Router
from support.bench_loop import SETUP, BenchLoop, arm_on
from support.routes import random_poses

pytestmark = pytest.mark.usefixtures("without_moveit")

ARMS = [{"stiffness": 0.6}, {}, {"stiffness": 3}, {"payload": 0.1, "friction": 1.5}]


def ee(positions):
    return SETUP.robot.kinematics.ee_position(np.atleast_2d(positions)[:, :5])


@pytest.fixture(params=ARMS, ids=str)
def loop(request):
    loop = BenchLoop(None, **request.param)
    yield loop
    assert (loop.guard.fault, loop.touched_table) == (None, False)


def test_at_rest_the_end_effector_is_within_5_mm_and_stays_there(loop):
    arm, router = arm_on(loop), Router(SETUP, moveit=False)
    for pose in random_poses(SETUP, 3):
        for target in router.route(arm.target[0], pose):
            arm.follow(target[None], None)
        loop.run(2)
        assert np.linalg.norm(ee(loop.path[-100:]) - ee(pose), axis=1).max() < 0.005


def test_ten_steps_up_or_down_move_what_was_asked(loop):
    arm = arm_on(loop)
    loop.run(1)
    for joint, size in ((1, 0.02), (2, 0.005), (2, 0.05), (3, 0.1)):
        for step in (-size, size):
            before = loop.position[joint]
            for _ in range(10):
                arm.step(np.eye(5)[None, joint] * step / SETUP.options.delta_coeff, None)
            loop.run(1)
            assert loop.position[joint] - before == pytest.approx(10 * step, rel=0.1)


def test_random_actions_and_homing_cause_no_fault(loop):
    arm, rng = arm_on(loop), np.random.default_rng(0)
    for repeat in (1, 3, 10):
        for action in rng.uniform(-3, 3, (30 // repeat, 1, 5)).repeat(repeat, axis=0):
            arm.step(action, None)
    arm.reset(np.ones(1, bool), [], None)
    assert np.linalg.norm(ee(loop.position) - ee(SETUP.robot.home)) < 0.01


@pytest.mark.parametrize("joint", [1, 2, 3])
@pytest.mark.parametrize("offset", [-0.045, 0.045])
def test_a_soft_joint_that_friction_holds_short_is_freed_before_it_counts_as_blocked(joint, offset):
    loop = BenchLoop(None, stiffness=0.6)
    arm_on(loop)
    loop.run(2)
    loop.delay(cycles=6)
    loop.guard._sag._trim[joint] += offset  # as when the fit is wrong
    loop.run(3)
    assert loop.guard.fault is None
    assert abs(loop.position).max() < 0.005


def test_random_actions_cause_no_fault_when_the_states_are_late():
    loop = BenchLoop(None)
    loop.delay(cycles=12)
    arm, rng = arm_on(loop), np.random.default_rng(0)
    for action in rng.uniform(SETUP.robot.action_low, SETUP.robot.action_high, (60, 1, 5)):
        for _ in range(rng.choice([1, 1, 3, 10])):
            arm.step(action, None)
    assert loop.guard.fault is None


def test_zero_actions_send_a_settled_arm_nothing():
    loop = BenchLoop(None)
    arm = arm_on(loop)
    loop.run(3)
    sent = len(loop.sent)
    for _ in range(100):
        arm.step(np.zeros((1, 5)), None)
    assert len(loop.sent) == sent
