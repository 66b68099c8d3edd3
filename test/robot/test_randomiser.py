import gymnasium
import mujoco
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import armgym
from armgym.model.safety import SAFE
from armgym.sim.mujoco.spec import build_spec
from support import contact
from support.reach import GOAL, make
from support.servos import on_servos

WAIST = 8
TURN = np.array([2.0, 0, 0, 0, 0])
ALL = {"action_delay": [0, 2], "servo_lag": [0, 0.1], "joint_noise": 0.002, "joint_quantum": 0.001}
POST = {"name": "post", "position": [0.33, 0.12, 0.2], "size": [0.02, 0.02, 0.4]}
MANUAL = {
    "action_delay": [0, 1],
    "servo_lag": [0, 0.08],
    "joint_noise": 1e-3,
    "joint_quantum": 15e-4,
}


def flawed(**flaws):
    return make(GOAL, config={"randomisation": flaws})


def waist(env, actions, seed=0):
    env.reset(seed=seed)
    return np.array([env.step(action)[0]["observation"][WAIST] for action in actions])


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_a_delayed_command_arrives_that_many_periods_late_and_not_in_the_next_episode(delay):
    with flawed(action_delay=[delay, delay]) as env:
        expected = [0] * delay + [0.1] * (5 - delay)
        np.testing.assert_allclose(waist(env, [TURN] + [0 * TURN] * 4), expected, atol=1e-5)
        env.step(TURN)
        np.testing.assert_allclose(waist(env, [0 * TURN] * 5), 0, atol=1e-5)


def test_a_lagging_servo_closes_in_with_its_time_constant():
    with flawed(servo_lag=[0.2, 0.2]) as env:
        seen = waist(env, [TURN] + [0 * TURN] * 4)
    np.testing.assert_allclose(seen, 0.1 * (1 - np.exp(-np.arange(1, 6) / 2)), atol=1e-5)


def test_noise_has_its_deviation_and_does_not_move_the_arm():
    with flawed(joint_noise=0.002) as env:
        assert waist(env, [0 * TURN] * 99).std() == pytest.approx(0.002, rel=0.25)
        assert abs(env.unwrapped.arm.backend.read().position[0, 0]) < 1e-6


def test_readings_are_whole_encoder_steps():
    with flawed(joint_quantum=0.03) as env:
        np.testing.assert_allclose(waist(env, [TURN, 0 * TURN]), 0.09, atol=1e-6)


def test_flaws_follow_the_seed_and_leave_the_goals_alone():
    with flawed(**ALL) as env, flawed() as perfect:
        first, again, other = (waist(env, [TURN] * 5, seed) for seed in (1, 1, 2))
        assert first.tolist() == again.tolist() != other.tolist()
        for seed in 4, None, None:
            goals = [one.reset(seed=seed)[0]["desired_goal"].tolist() for one in (env, perfect)]
            assert goals[0] == goals[1]


def test_each_env_of_a_batch_has_the_flaws_that_it_would_have_alone():
    batch = gymnasium.make_vec(GOAL, 3, backend="mujoco", config={"randomisation": ALL})
    batch.reset(seed=0)
    together = [batch.step(np.tile(TURN, (3, 1)))[0]["observation"][:, WAIST] for _ in range(5)]
    batch.close()
    with flawed(**ALL) as env:
        alone = [waist(env, [TURN] * 5, seed) for seed in range(3)]
    np.testing.assert_allclose(np.transpose(together), alone, atol=1e-6)


def test_a_delayed_ramp_that_is_refused_is_reported_and_the_arm_then_holds():
    config = {"obstacles": [POST], "randomisation": {"action_delay": [2, 2]}}
    env, arm, servos = on_servos(config=config, delta_action=False)
    for side in 0.1, 0.1, 0.1:
        assert "failure" not in env.step([side, 0, 0, 0, 0])[4]
    arm.position = arm.position + np.eye(8)[0] * 0.7  # a reading from beyond the post
    infos = [env.step([0.8, 0, 0, 0, 0])[4]]
    infos += [env.step([0.1, 0, 0, 0, 0])[4] for _ in range(4)]
    hits = ["failure" in info and "post" in info["failure"].message for info in infos]
    assert hits == [False, False, True, False, False]
    np.testing.assert_allclose(np.array(servos.targets)[2:, 0], 0.1)


def ranges(values):
    return st.lists(values, min_size=2, max_size=2).map(sorted)


@settings(max_examples=12, derandomize=True, database=None, deadline=None)
@example(MANUAL, {"delta_action": False}, {}, None)
@example(MANUAL, {"ee_action_type": True}, {}, None)
@example({"joint_noise": 0.2}, {}, {}, 0.25)
@given(
    st.fixed_dictionaries(
        {
            "action_delay": ranges(st.integers(0, 6)),
            "servo_lag": ranges(st.sampled_from([0, 0.02, 0.3])),
            "joint_noise": st.sampled_from([0.001, 0.05, 0]),
            "joint_quantum": st.sampled_from([0, 0.0015, 0.2]),
        }
    ),
    st.fixed_dictionaries({"delta_action": st.booleans(), "ee_action_type": st.booleans()}),
    st.sampled_from([{}, {"action_speed": 0.05}, {"action_speed": 0.3, "action_cycle_time": 0.2}]),
    st.sampled_from([None, 0.25]),
)
def test_no_randomisation_makes_an_arm_touch_anything_or_go_too_fast(flaws, mode, timing, ee_speed):
    config = {"obstacles": [POST], "randomisation": flaws, "max_ee_speed": ee_speed}
    envs = gymnasium.make_vec(
        GOAL, 8, backend="mujoco", max_episode_steps=-1, config=config, **mode, **timing
    )
    envs.reset(seed=0)
    arm, path, rng = envs.arm, [], np.random.default_rng(0)
    advance = arm.backend.advance

    def record(command):
        path.append((arm.backend.read().position, command.target.copy()))
        return advance(command)

    arm.backend.advance = record
    action = np.zeros(envs.action_space.shape)
    for _ in range(80):
        new = rng.random((8, 1)) < 0.3
        action = np.where(new, rng.uniform(envs.action_space.low, envs.action_space.high), action)
        envs.advance(action)
    envs.close()

    robot, seconds = arm.robot, arm.setup.options.move_time
    true, sent = np.transpose(path, (1, 0, 2, 3))
    starts, ends = (part.reshape(-1, len(robot.joints)) for part in (sent[:-1], sent[1:]))
    assert (arm.actions.safety.check(starts, ends) == SAFE).all()
    assert (abs(sent - true) <= robot.speed * seconds + 1e-4).all()
    assert (ends[:, :5] == ends[:, :5].clip(arm.actions.low - 1e-9, arm.actions.high + 1e-9)).all()
    poses = np.linspace(true[:-1], true[1:], 5)
    tips = robot.kinematics.ee_position(poses.reshape(-1, len(robot.joints))).reshape(5, -1, 3)
    fastest = np.linalg.norm(np.diff(tips, axis=0), axis=2).max() * 4 / seconds
    assert fastest < (ee_speed or np.inf) * 1.01

    model = build_spec(arm.setup, visible=False).compile()
    data, joints = mujoco.MjData(model), [model.joint(name).qposadr[0] for name in robot.joints]
    for pose in poses[1:].reshape(-1, len(joints)):
        data.qpos[joints] = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        assert not (data.contact.dist < 0).any()


def test_the_cubes_pose_is_late_and_noisy_but_the_cube_is_not():
    with contact.make() as env:
        actions, true = contact.recorded(env, armgym.Expert(env), 40)
    for keys, late, noise in (
        ({"object_delay": [2, 2]}, 2, 0),
        ({"object_noise": 3e-4}, 0, 3e-4),
    ):
        with contact.make(config={"randomisation": keys}) as env:
            seen = contact.replayed(env, actions)
        error = seen[late:, 7:10] - true[: len(true) - late, 7:10]
        assert error.std() == pytest.approx(noise, rel=0.3, abs=1e-5)


def test_a_sagging_arm_hangs_that_far_below_its_target():
    with contact.make(
        "RX200ReacherSim-v0", config={"randomisation": {"sag": [0.004, 0.004]}}
    ) as env:
        heights = contact.replayed(env, np.zeros((20, 5)))[:, 2]
    np.testing.assert_allclose(heights[0] - heights[1:], 0.004, atol=1e-4)


def test_the_cubes_mass_and_friction_decide_whether_it_is_held():
    def held(mass, friction):
        keys = {"object_mass": [mass] * 2, "object_friction": [friction] * 2}
        with contact.make(config={"randomisation": keys}) as env:
            options = {"cube": [0.25, 0, 0], "goal": [0.25, 0, 0.1]}
            return contact.play_expert(env, 0, 40, options=options)["success"]

    assert (held(10, 1), held(1, 0.15), held(10, 0.15)) == (True, True, False)
