import gymnasium
import numpy as np
import pytest

from armgym.envs.single import ArmGoalEnv
from armgym.errors import ConfigError
from armgym.tasks import Reading
from armgym.tasks.reach import Reach
from support.reach import GOAL, make, random_actions, started

METHODS = ("compute_reward", "compute_terminated", "compute_truncated")
HERE, NEAR, FAR = np.array([[0.2, 0, 0.2], [0.2, 0.0199, 0.2], [0.2, 0.1, 0.2]])


@pytest.mark.parametrize(
    "arguments",
    [{}, {"reward_type": "Dense"}, {"reward_type": "Dense", "simple_dense_reward": True}],
)
def test_the_methods_give_exactly_what_step_gave_without_a_backend(arguments):
    arguments["config"] = {"reach_tolerance": 0.22}
    env, _ = started(GOAL, **arguments)
    steps = [env.unwrapped.step(a) for a in random_actions(env, 2, 15).repeat(12, axis=0)]
    observations, *results, infos = zip(*steps, strict=True)
    assert {info["success"] for info in infos} == {"failure" in i for i in infos} == {True, False}

    fresh = make(GOAL, **arguments).unwrapped
    goals = [np.array([o[key] for o in observations]) for key in ("achieved_goal", "desired_goal")]
    for name, expected in zip(METHODS, results, strict=True):
        method = getattr(fresh, name)
        for batch in list(infos), np.array(infos):
            assert method(*goals, batch).tolist() == list(expected)
        singly = list(map(method, *goals, infos))
        assert singly == list(expected)
        assert type(singly[0]) is type(expected[0])
    assert fresh.arm.backend is None


@pytest.mark.parametrize("info", [{}, None, [], np.array([]), [{}, {}], np.array([{}, None])])
def test_an_empty_info_means_no_penalty(info):
    env = make(GOAL, reward_type="Dense").unwrapped
    np.testing.assert_allclose(env.compute_reward([NEAR, FAR], [HERE, HERE], info), [20, -0.7])
    assert env.compute_truncated([NEAR, FAR], [HERE, HERE], info).tolist() == [False, False]


def test_a_penalty_stays_with_its_step_when_the_goal_changes():
    env = make(GOAL, reward_type="Dense").unwrapped
    assert env.compute_reward([HERE, HERE], HERE, [{"penalty": -5}, {}]).tolist() == [15, 20]


@pytest.mark.parametrize("shape", [(0,), (1,), (4, 2)])
def test_the_result_has_the_goals_leading_axes(shape):
    env, goals = make(GOAL).unwrapped, np.zeros((*shape, 3))
    assert {getattr(env, name)(goals, goals, {}).shape for name in METHODS} == {shape}


def test_reached_means_strictly_within_the_tolerance():
    env = make(GOAL, config={"reach_tolerance": 0.25}).unwrapped
    assert env.compute_reward([[0.25, 0, 0], [0.2499, 0, 0]], [0, 0, 0], {}).tolist() == [-1, 0]


def test_a_wrong_number_of_infos_is_refused():
    with pytest.raises(ValueError, match="3 goals, but 2 infos"):
        make(GOAL).unwrapped.compute_reward([HERE] * 3, [HERE] * 3, [{}, {}])


def test_a_plain_id_does_not_look_like_a_goal_env():
    assert not any(make().has_wrapper_attr(name) for name in METHODS)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (np.tile(HERE, (2, 3)), r"last axis of 3, and has the shape \(2, 9\)"),
        ([[0.2], [0.2]], "last axis of 3"),
        (0.2, "last axis of 3"),
        ([HERE, 100 * HERE], r"\[20. +0. 20.\], which is far outside"),
        ([0.2, np.nan, 0.2], "far outside"),
    ],
)
def test_stacked_or_scaled_goals_are_refused(name, wrong, message):
    for env in make(GOAL).unwrapped, gymnasium.make_vec(GOAL, 2):
        with pytest.raises(ConfigError, match=f"achieved_goal .*{message}"):
            getattr(env, name)(wrong, HERE, {})
        with pytest.raises(ConfigError, match=f"desired_goal .*{message}"):
            getattr(env, name)(HERE, wrong, {})


def test_any_achieved_goal_can_be_the_desired_one():
    env = make(GOAL).unwrapped
    corner = env.observation_space["achieved_goal"].low
    assert env.compute_reward(corner, corner, {}) == 0


def test_goals_that_the_observation_clips_are_scored_as_observed():
    class Narrow(Reach):
        def achieved_goal(self):
            return Reading(self.arm.ee, (-0.25, 0.25))

    arguments = {"reward_type": "dense", "simple_dense_reward": True, "goal_conditioned": True}
    with ArmGoalEnv(Narrow, backend="mujoco", **arguments) as env:
        env.reset(options={"goal": [0.25, 0, 0.2]})
        obs, reward, *_, info = env.step(np.zeros(5))
    assert reward == pytest.approx(-0.05)
    assert reward == env.compute_reward(obs["achieved_goal"], obs["desired_goal"], info)
