import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import armgym
from armgym.teaching.steering import towards


@pytest.fixture(params=["Vx300sReacherSim-v0", "Vx300sReacherGoalSim-v0"])
def env(request):
    with gymnasium.make(f"vx300s:{request.param}", backend="mujoco") as env:
        yield env


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_it_follows_the_gymnasium_api_and_a_seed_repeats_it(env):
    check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)


def test_the_arm_goes_straight_from_home_to_its_goals(env):
    arm, task = env.unwrapped.arm, env.unwrapped.task
    for seed in range(10):
        _, info = env.reset(seed=seed)
        while not info["is_success"]:
            *_, truncated, info = env.step(towards(arm, task.goal)[0])
            assert not truncated, f"the goal {task.goal[0]} was missed: {info}"


def test_the_expert_picks_and_places():
    with gymnasium.make("vx300s:Vx300sPnPGoalSim-v0", backend="mujoco") as env:
        expert, heights = armgym.Expert(env), []
        for seed in range(5):
            observation, info = env.reset(seed=seed)
            for _ in range(100):
                observation, *_, info = env.step(expert(observation))
            assert info["is_success"]
            heights.append(observation["achieved_goal"][2])
    assert max(heights) > 0.1
