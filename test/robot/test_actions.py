"""What an action does, on a backend that goes where it is told."""

import numpy as np
import pytest

from armgym.errors import ActionError
from armgym.model.safety import SAFE
from support.reach import JAR, make, random_actions
from support.servos import on_servos

SAG = (0, 0.025, 0.02, 0.005)
REAL_PACE = {"config": {"max_ee_speed": 0.25, "max_joint_delta": 0.15}}
TIMINGS = [
    {},
    REAL_PACE,
    {"environment_loop_rate": 100},
    {"environment_loop_rate": 50, **REAL_PACE},
    {"action_speed": 0.5},
    {"action_speed": 0.01},
]


def test_the_action_boxes_are_the_published_ones():
    joints, cartesian = make().action_space, make(ee_action_type=True).action_space
    assert joints.dtype == cartesian.dtype == np.float32
    np.testing.assert_array_equal(joints.low, np.float32([-3.14, -1.85, -1.76, -1.87, -3.14]))
    np.testing.assert_array_equal(joints.high, np.float32([3.14, 1.26, 1.61, 2.23, 3.14]))
    np.testing.assert_array_equal(
        [-cartesian.low, cartesian.high], np.full((2, 3), np.float32(0.55))
    )


def test_targets_keep_a_margin_inside_both_the_box_and_the_real_joint():
    actions = make().unwrapped.arm.actions
    np.testing.assert_allclose(actions.low, [-3.12, -1.83, -1.74, np.radians(-100) + 0.02, -3.12])
    np.testing.assert_allclose(actions.high, [3.12, 1.24, 1.59, np.radians(123) - 0.02, 3.12])


@pytest.mark.parametrize("coefficient", [0.05, 0.01])
def test_a_delta_is_scaled_and_added_to_the_measured_pose(coefficient):
    env, arm, _ = on_servos(sag=(0.001,), delta_coeff=coefficient)
    action, before = np.array([1, -0.5, 0.5, 1, -2]), arm.position[0]
    env.step(action)
    np.testing.assert_allclose(arm.target[0, :5], before[:5] + coefficient * action)
    np.testing.assert_array_equal(arm.target[0, 5:], arm.robot.home[5:])


def test_an_ee_delta_moves_the_end_effector_by_just_that():
    env, arm, _ = on_servos(ee_action_type=True)
    before = arm.ee[0]
    env.step([-0.2, 0.3, -0.4])
    np.testing.assert_allclose(arm.ee[0] - before, [-0.01, 0.015, -0.02], atol=1e-6)


@pytest.mark.parametrize("action", [[0.8, -0.5, 0.3, 0.9, -2.0], [0.2, 0.1, 0.2]])
def test_an_absolute_action_is_a_target(action):
    env, arm, _ = on_servos(delta_action=False, ee_action_type=len(action) == 3)
    for _ in range(15):
        assert "failure" not in env.step(action)[4]
    reached = arm.ee if len(action) == 3 else arm.position[:, :5]
    np.testing.assert_allclose(reached[0], action, atol=1e-6)


def test_an_action_outside_the_box_is_clipped_to_it():
    env, arm, _ = on_servos()
    obs = env.step([100, 0, 0, -1e300, 0])[0]
    np.testing.assert_array_equal(obs[15:20], np.float32([3.14, 0, 0, -1.87, 0]))
    np.testing.assert_allclose(arm.target[0, :5], [0.157, 0, 0, -0.0935, 0], atol=1e-7)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ([0] * 4, r"shape \(5,\), not \(4,\)"),
        ([[0] * 5], r"shape \(5,\), not \(1, 5\)"),
        (0.0, r"shape \(5,\), not \(\)"),
        ([0, np.nan, 0, 0, 0], "should be finite"),
        ([0, 0, -np.inf, 0, 0], "should be finite"),
        (None, "expected numbers"),
        (["1"] * 5, "expected numbers"),
        ([1j] * 5, "expected numbers"),
        ([0, [1, 2], 0, 0, 0], "expected numbers"),
    ],
)
def test_a_bad_action_is_refused_before_anything_moves(action, message):
    env, _, servos = on_servos()
    with pytest.raises(ValueError, match=message) as caught:
        env.step(action)
    assert caught.type is ActionError
    assert not servos.targets
    env.step(np.ones(5))
    assert len(servos.targets) == 1


def test_the_callers_action_is_neither_changed_nor_kept():
    env, arm, _ = on_servos()
    env.step(action := np.full(5, 9.0))
    assert (action == 9).all()
    assert not np.shares_memory(action, arm.action)


@pytest.mark.parametrize(
    ("config", "factor"),
    [({}, 0.1 / 0.4), ({"max_joint_delta": 0.05}, 0.05 / 0.8)],
    ids=["the shoulder's speed", "max_joint_delta"],
)
def test_a_move_that_is_too_fast_is_scaled_down_as_a_whole(config, factor):
    env, arm, _ = on_servos(delta_action=False, config=config)
    wish = np.array([0.8, -0.4, 0.2, 0.1, -0.3])
    assert "failure" not in env.step(wish)[4]
    np.testing.assert_allclose(arm.target[0, :5], factor * wish)


@pytest.mark.parametrize("arguments", [{}, {"delta_action": False}, {"ee_action_type": True}])
def test_the_end_effector_never_exceeds_max_ee_speed(arguments):
    env, arm, _ = on_servos(config={"max_ee_speed": 0.25}, **arguments)
    speeds = []
    for action in random_actions(env, 0, 100):
        before = arm.position[0]
        env.step(action)
        path = arm.robot.kinematics.ee_position(np.linspace(before, arm.position[0], 51))
        speeds.append(np.linalg.norm(np.diff(path, axis=0), axis=1).max() / 0.002)
    assert 0.24 < max(speeds) < 0.25 * 1.01


def test_the_action_is_applied_once_in_each_loop_period():
    env, arm, servos = on_servos(action_cycle_time=0.5)
    env.step([1, 0, 0, 0, 0])
    np.testing.assert_allclose(np.array(servos.targets)[:, 0], [0.05, 0.1, 0.15, 0.2, 0.25])
    assert arm.setup.options.move_time == 0.1


def test_a_long_action_speed_is_one_straight_ramp_across_steps():
    env, _, servos = on_servos(delta_action=False, action_speed=0.4)
    for _ in range(6):
        env.step([0.4, 0, 0, 0, 0])
    np.testing.assert_allclose(np.array(servos.targets)[:, 0], [0.1, 0.2, 0.3, 0.4, 0.4, 0.4])


def test_a_long_ramp_is_refused_for_what_lies_at_its_far_end():
    env, arm, _ = on_servos(delta_action=False, action_speed=2, config={"obstacles": [JAR]})
    assert env.step([0.45, 0, 0, 0, 0])[4]["failure"].kind == "self_collision"
    np.testing.assert_array_equal(arm.target[0], arm.robot.home)


@pytest.mark.parametrize("ee", [False, True])
@pytest.mark.parametrize("timing", TIMINGS)
def test_a_zero_delta_holds_a_sagging_arm_exactly(timing, ee):
    env, arm, servos = on_servos(sag=SAG, ee_action_type=ee, **timing)
    for _ in range(10):
        assert "failure" not in env.step(np.zeros(env.action_space.shape))[4]
    assert (np.array(servos.targets) == arm.robot.home).all()


@pytest.mark.parametrize("ee", [False, True])
@pytest.mark.parametrize("timing", TIMINGS)
def test_tiny_deltas_do_not_walk_a_sagging_arm_down(timing, ee):
    env, arm, _ = on_servos(sag=SAG, ee_action_type=ee, **timing)
    for step in range(20):
        env.step(np.full(env.action_space.shape, 0.01 * (-1) ** step))
    np.testing.assert_allclose(arm.target[0], arm.robot.home, atol=1e-3)


@pytest.mark.parametrize("delta", [True, False])
@pytest.mark.parametrize("timing", TIMINGS)
def test_a_joint_that_is_left_alone_does_not_sink_while_another_hurries(timing, delta):
    env, arm, _ = on_servos(sag=SAG, delta_action=delta, **timing)
    for _ in range(5):
        env.step([3, 0, 0, 0, 0])
    assert arm.target[0, 0] > 0.1
    np.testing.assert_array_equal(arm.target[0, 1:], arm.robot.home[1:])


def test_tiny_deltas_cannot_wind_up_a_stuck_joint():
    env, arm, servos = on_servos(sag=(0.02,), config={"max_joint_delta": 0.15})
    servos.stuck = True
    for _ in range(100):
        env.step([-0.2, 0, 0, 0, 0])
        assert abs(arm.target - arm.position).max() <= 0.15 + 1e-12


def test_a_sagging_arm_cannot_sink_through_a_boundary_a_step_at_a_time():
    env, arm, _ = on_servos(sag=(0, 0.02, 0.02))
    for step in range(100):
        # Each move ends a little higher than the sagged pose, yet below the last target.
        env.step([0, -0.5, 0.5, 0, 0] if step % 2 else [0, 0.41, -0.6, 0, 0])
        assert arm.actions.safety.gaps(arm.target).min() > -1e-6
    assert arm.outcome.counts["outside_workspace_count"] > 0


@pytest.mark.parametrize("arguments", [{}, {"delta_action": False}, {"ee_action_type": True}])
def test_every_target_that_is_sent_passes_the_check(arguments):
    env, arm, servos = on_servos(config={"obstacles": [JAR]}, action_speed=0.2, **arguments)
    for action in random_actions(env, 1, 10).repeat(30, axis=0):
        env.unwrapped.step(action)
    sent = np.array(servos.targets)
    assert (arm.actions.safety.check(sent[:-1], sent[1:]) == SAFE).all()
    assert (sent[:, :5] == sent[:, :5].clip(arm.actions.low, arm.actions.high)).all()
    assert sum(arm.outcome.counts.values()) > 0
