import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import armgym


@pytest.fixture
def env():
    with gymnasium.make("avoider:AvoiderSim-v0", backend="mujoco") as env:
        yield env


def play(env, policy, seed):
    observation, done = env.reset(seed=seed)[0], False
    while not done:
        observation, _, terminated, truncated, info = env.step(policy(observation))
        done = terminated or truncated
    return info


def test_it_follows_the_gymnasium_api_and_a_seed_repeats_it(env):
    check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)


def test_the_expert_gets_past_a_wall_that_stops_a_straight_move(env):
    walls = set()
    for seed in range(5):
        info = play(env, armgym.Expert(env), seed)
        assert (info["is_success"], info["self_collision_count"]) == (True, 0)
        info = play(env, lambda observation: 5 * (observation[3:6] - observation[:3]), seed)
        assert not info["is_success"]
        assert "would hit wall" in info["failure"].message
        walls.add(tuple(env.unwrapped.arm.position_of("wall").values[0]))
    assert len(walls) == 5
