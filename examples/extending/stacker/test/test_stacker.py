import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import armgym


@pytest.fixture
def env():
    with gymnasium.make("stacker:StackerSim-v0", backend="mujoco") as env:
        yield env


def test_it_follows_the_gymnasium_api_and_a_seed_repeats_it(env):
    check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)


def test_the_expert_builds_a_stack_that_stays(env):
    expert = armgym.Expert(env)
    for seed in range(5):
        observation, info = env.reset(seed=seed)
        assert not info["is_success"]
        for _ in range(100):
            observation, *_, info = env.step(expert(observation))
        assert info["is_success"]
        np.testing.assert_allclose(env.unwrapped.arm.poses[0, :, 2], (0.045, 0.015), atol=0.001)
