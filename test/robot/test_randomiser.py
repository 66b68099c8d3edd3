import gymnasium
import numpy as np
import pytest

from support.reach import GOAL, make

WAIST = 8
TURN = np.array([2.0, 0, 0, 0, 0])
ALL = {"action_delay": [0, 2], "servo_lag": [0, 0.1], "joint_noise": 0.002, "joint_quantum": 0.001}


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
