"""Push and pick-and-place, on MuJoCo. test/sim/test_contact.py holds the other backends to it."""

import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env

import armgym
from armgym.errors import ConfigError
from support.contact import OUT_OF_THE_WAY, PICK, PUSH, Ticks, fumbling, make, play_expert

IDS = [
    f"RX200{camera}{task}{goal}Sim-v0"
    for camera in ("", "Zed2")
    for task in ("Push", "PnP")
    for goal in ("", "Goal")
]
UNDER_THE_GRIPPER = {"cube": [0.25, 0, 0], "goal": [0.2, 0.1, 0.015]}


@pytest.fixture(scope="module")
def pick():
    with make(PICK) as env:
        yield env


@pytest.fixture(scope="module")
def push():
    with make(PUSH) as env:
        yield env


def repeat(env, action, steps):
    return [env.step(action) for _ in range(steps)][-1]


@pytest.mark.parametrize("id", IDS)
def test_each_id_passes_gymnasiums_check_with_no_warning_and_its_expert_succeeds(id):
    with make(id) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
        assert env.action_space == gymnasium.spaces.Box(-1, 1, (4 if "PnP" in id else 3,))
        assert play_expert(env, 0)["success"]


def test_the_experts_serve_a_batch():
    for id in PUSH, PICK:
        with gymnasium.make_vec(id, 32, backend="mujoco") as envs:
            expert, (observations, _) = armgym.Expert(envs), envs.reset(seed=0)
            for _ in range(99):
                observations, *_, info = envs.step(expert(observations))
            assert info["is_success"].all()


def test_episodes_begin_as_specified(pick, push):
    for env, gap, share in (pick, 0.052, 0.7), (push, 0.008, 0):
        starts = np.array([env.reset(seed=seed)[0] for seed in range(300)])
        cubes, ways = starts[:, 7:10], starts[:, -3:]
        np.testing.assert_allclose(starts[:, :7], [[0.25, 0, 0.1, gap, 0, 0, 0]] * 300, atol=1e-6)
        np.testing.assert_allclose(cubes.min(axis=0), (0.18, -0.1, 0.015), atol=0.004)
        np.testing.assert_allclose(cubes.max(axis=0), (0.28, 0.1, 0.015), atol=0.004)
        assert (abs(cubes + ways - (0.24, 0, 0.0825)) <= np.add((0.06, 0.12, 0.0675), 1e-6)).all()
        assert np.linalg.norm(ways, axis=1).min() >= 0.04
        assert (ways[:, 2] > 1e-6).mean() == pytest.approx(share, abs=0.08)
        assert np.ptp(2 * np.arctan2(starts[:, 12], starts[:, 13])) > 6


def test_options_and_arguments_fix_the_cube_and_the_goal(pick):
    observation, _ = pick.reset(options={"cube": [0.2, 0.05, 1], "goal": [0.3, 0, 0.1]})
    expected = [0.2, 0.05, 0.015, 0, 0, np.sin(0.5), np.cos(0.5)]
    np.testing.assert_allclose(observation[7:14], expected, atol=1e-6)
    np.testing.assert_allclose(observation[-3:], (0.1, -0.05, 0.085), atol=1e-6)
    with make(PUSH, random_goal=False, random_cube_spawn=False) as env:
        np.testing.assert_array_equal(env.reset(seed=0)[0], env.reset(seed=1)[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cube": [0.2, 0]}, r"the cube should be \[x, y, yaw\]"),
        ({"cube": [0.2, np.nan, 0]}, "the cube should be"),
        ({"cube": [0.6, 0, 0]}, "out of the arm's reach"),
        ({"goal": [0.2, 0, 0.1]}, "outside the goal box"),
        ({"cbue": [0.2, 0, 0]}, "did you mean 'cube'"),
    ],
)
def test_wrong_options_are_refused(push, options, words):
    with pytest.raises(ConfigError, match=words):
        push.reset(options=options)


def test_an_action_counts_from_the_last_target_and_zero_holds(pick):
    pick.reset(options=OUT_OF_THE_WAY)
    repeat(pick, [0, -1, 0.4, 1], 2)
    observation, *_ = repeat(pick, [0, 0, 0, 1], 30)
    np.testing.assert_allclose(observation[:3], (0.25, -0.05, 0.12), atol=1e-4)


@pytest.mark.parametrize("way", [(1, -1, 1), (-1, -1, -1), (1, -1, -1), (-1, 1, 1), (0, 0, -1)])
def test_a_target_beyond_the_workspace_slides_along_its_edge(pick, way):
    pick.reset(options=OUT_OF_THE_WAY)
    observation, *_, info = repeat(pick, [*way, -1], 25)
    assert not any(count for key, count in info.items() if key.endswith("_count"))
    corner = np.clip(np.add((0.25, 0, 0.1), way), (0.13, -0.2, 0.02), (0.34, 0.2, 0.16))
    if way[0] > 0:  # the arm reaches 0.35 m at the top, and 0.40 m at the table
        assert np.hypot(*observation[:2]) == pytest.approx(0.35 if way[2] > 0 else 0.39, abs=0.01)
    else:
        np.testing.assert_allclose(observation[:3], corner, atol=1e-4)
    tool = pick.unwrapped.arm.robot.tool
    np.testing.assert_allclose(
        tool.coordinates(pick.unwrapped.arm.position)[0, 3:], (0, np.pi / 2), atol=1e-3
    )


def test_the_fingers_move_at_their_speed_and_hold_a_cube_by_friction_alone():
    def lifted(mass):
        with make(config={"cube_mass": mass, "cube_friction": 0.1}) as env:
            env.reset(options=UNDER_THE_GRIPPER)
            repeat(env, [0, 0, -1, 1], 7)
            gaps = [env.step([0, 0, 0, -1])[0][3] for _ in range(5)]
            assert gaps[0] - gaps[1] == pytest.approx(2 * 0.05 * 0.1, abs=0.001)
            assert gaps[-1] == pytest.approx(0.03, abs=0.002)
            return repeat(env, [0, 0, 0.2, -1], 15)[0][9] > 0.05

    # 13 N on each side, at a friction of 0.1, holds 265 g.
    assert (lifted(0.12), lifted(0.4)) == (True, False)


def test_the_fingers_stop_above_the_cube_and_do_not_drag_it(push):
    start, _ = push.reset(options=UNDER_THE_GRIPPER)
    observation, *_, info = repeat(push, [0, 0, -1], 10)
    assert observation[2] == pytest.approx(0.03 + 0.0156, abs=0.003)
    assert "failure" not in info
    moved, *_ = repeat(push, [0.3, 0, -1], 3)
    assert moved[0] - start[0] > 0.015
    np.testing.assert_allclose(moved[7:10], start[7:10], atol=0.001)


def test_the_target_does_not_run_ahead_of_a_blocked_arm():
    with make(PUSH, config={"cube_mass": 100}) as env:
        env.reset(options={"cube": [0.25, 0.06, 0]})
        repeat(env, [0, 0, -1], 6)
        observation, *_ = repeat(env, [0, 1, 0], 20)
    assert observation[1] < 0.035
    assert observation[5] < 0.045


def test_random_steps_bring_no_link_but_the_fingers_into_contact():
    with make() as env:
        ticks, policy = Ticks(env), fumbling(env, np.random.default_rng(0))
        for seed in range(10):
            observation, truncated = env.reset(seed=seed)[0], False
            while not truncated:
                observation, _, _, truncated, _ = env.step(policy(observation))
                ticks()
        in_table, in_fingers, in_other_links = ticks.deepest()
    assert in_table < 0.01
    assert in_fingers > 0 > in_other_links


def test_a_cube_out_of_reach_ends_the_episode_and_is_scored_as_step_does():
    with make("RX200PushGoalSim-v0") as env:
        env.reset(options={"cube": [0.25, 0.17, 0], "goal": [0.2, 0, 0.015]})
        repeat(env, [0, 0, -1], 6)
        for _ in range(30):
            observation, reward, terminated, truncated, info = env.step([0, 0.5, 0])
            if truncated:
                break
        assert (info["failure"].kind, terminated) == ("object_out_of_reach", False)
        goals = observation["achieved_goal"], observation["desired_goal"]
        assert env.unwrapped.compute_reward(*goals, info) == reward == -1
        assert env.unwrapped.compute_truncated(*goals, info)


def test_a_cube_that_has_left_the_table_is_scored_as_step_does():
    with make("RX200PnPGoalSim-v0", reward_type="Dense") as env:
        env.reset(seed=0)
        arm, task = env.unwrapped.arm, env.unwrapped.task
        task.place(0, "cube", (0.9, 0, -0.7))
        arm.reset(np.ones(1, bool), [], armgym.core.InitialState(task.start_pose, None, task.poses))
        observation, reward, _, truncated, info = env.step([0, 0, 0, 1])
        assert truncated
        assert observation in env.observation_space
        goals = observation["achieved_goal"], observation["desired_goal"]
        assert env.unwrapped.compute_reward(*goals, info) == reward


def test_the_dense_reward_rises_by_stages_and_finishing_pays_most(pick):
    expert, (observation, _) = (
        armgym.Expert(pick),
        pick.reset(options={"cube": [0.2, 0.1, 0], "goal": [0.3, -0.1, 0.1]}),
    )
    stages = {}
    for _ in range(99):
        observation, reward, terminated, _, info = pick.step(expert(observation))
        held = bool(pick.unwrapped.arm.holds("cube")[0])
        stages.setdefault((held, info["success"]), []).append(reward)
        assert not terminated
    approach, carry, done = stages.values()
    assert approach[0] < approach[-1] < min(carry) < max(carry) < 0 < min(done)


def test_terminate_on_success_ends_the_episode_at_the_goal():
    with make("RX200PnPGoalSim-v0", terminate_on_success=True) as env:
        expert, (observation, _) = armgym.Expert(env), env.reset(seed=0)
        for _ in range(100):
            observation, reward, terminated, *_ = env.step(expert(observation))
            if terminated:
                break
    assert (terminated, reward) == (True, 0)


def test_joint_actions_are_reachs_with_the_opening_last():
    with make(ee_action_type=False) as env:
        env.reset(seed=0)
        before = env.unwrapped.arm.target.copy()
        assert env.action_space.high.tolist() == pytest.approx([3.14, 1.26, 1.61, 2.23, 3.14, 1])
        repeat(env, [1, 0, 0, 0, 0, -1], 6)
        moved = (env.unwrapped.arm.target - before)[0]
    np.testing.assert_allclose(moved, [0.3, 0, 0, 0, 0, 0, -0.022, 0.022], atol=1e-9)


@pytest.mark.parametrize(("id", "name"), [(PUSH, "push"), (PICK, "pnp")])
def test_uniross_file_loads_but_for_its_floor_above_the_cube(id, name):
    path = Path(__file__).with_name(f"uniros_{name}_config.yaml")
    with pytest.raises(ConfigError, match=r"workspace_min\.z"):
        make(id, config=path)
    config = yaml.safe_load(path.read_text())
    config["rx200"]["workspace_min"]["z"] = 0.02
    config["rx200"]["gazebo_time_step"] = 0.01
    with make(id, config=config) as env:
        assert play_expert(env, 0)["success"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"servos": "ideal"}, "servos='compliant'"),
        ({"real": True}, "cannot see this task's objects"),
        ({"config": {"cube_start_x": [0.1, 0.2]}}, "cube_start_x"),
        ({"config": {"ee_start": [0.25, 0, 0.3]}}, "ee_start"),
        ({"config": {"cube_size": 0.06}}, "cube_size"),
        ({"config": {"cube_mass": 0}}, "cube_mass"),
    ],
)
def test_an_impossible_task_is_refused_by_its_key(arguments, words):
    with pytest.raises(ConfigError, match=words):
        gymnasium.make(PICK, **arguments)
