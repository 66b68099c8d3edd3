import json
import shutil

import gymnasium
import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from armgym import backends
from armgym.errors import ConfigError
from armgym.training import Policy, evaluate, resume
from armgym.training.checkpoint import read_checkpoint
from armgym.training.evaluation import wilson
from support.reach import GOAL, PLAIN, make
from support.runs import FORMAT_1, briefly

pytestmark = pytest.mark.train


@pytest.mark.parametrize("name", ["goal", "dense"])
def test_a_run_of_format_1_loads_with_no_backend_and_still_reaches(name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(backends, "start", None)
        policy = Policy(FORMAT_1 / name)
    with policy.make_env(max_episode_steps=30) as env:
        result = evaluate(policy, env, 20)
    assert result.success_rate >= 0.95
    assert result.final_distance < 0.02
    assert 4 < result.steps_to_goal < 20


def test_a_run_of_format_1_resumes(tmp_path):
    shutil.copytree(FORMAT_1 / "resumable", tmp_path, dirs_exist_ok=True)
    resume(tmp_path, steps=40)
    assert read_checkpoint(tmp_path)["steps"] == 40


def test_the_gripper_and_the_velocities_do_not_change_the_action():
    policy = Policy(FORMAT_1 / "dense")
    with policy.make_env() as env:
        seen, _ = env.reset(seed=0)
    moved = seen.copy()
    moved[8:11], moved[20:] = (3, 0.037, -0.037), 1
    np.testing.assert_array_equal(policy(moved), policy(seen))
    np.testing.assert_allclose(policy(np.stack([seen, moved])), [policy(seen)] * 2, atol=1e-5)


@pytest.mark.parametrize(
    ("id", "arguments", "words"),
    [
        (PLAIN, {}, r"shape of observation: trained with \[24\], the env has \[28\]"),
        (GOAL, {"ee_action_type": True}, "ee_action_type: trained with False, the env has True"),
        (GOAL, {"action_cycle_time": 0.5}, "action_cycle_time: trained with 0.1, the env has 0.5"),
        (GOAL, {"delta_coeff": 0.1}, "delta_coeff: trained with 0.05, the env has 0.1"),
    ],
)
def test_an_env_that_does_not_fit_is_refused_with_the_difference(id, arguments, words):
    policy = Policy(FORMAT_1 / "goal")
    with pytest.raises(ConfigError, match=words):
        policy.make_env(id, **arguments)
    with make(id, **arguments) as env, pytest.raises(ConfigError, match=words):
        evaluate(policy, env)


def test_a_run_holds_its_configuration_and_can_be_moved(tmp_path):
    config = tmp_path / "mine.yaml"
    config.write_text("rx200: {reach_tolerance: 0.03, max_joint_delta: 0.2}")
    briefly(tmp_path / "old", env={"config": config, "delta_coeff": 0.04})
    config.unlink()
    folder = (tmp_path / "old").rename(tmp_path / "new")
    assert str(tmp_path) not in (folder / "run.json").read_text()
    setup = Policy(folder).make_env(config={"max_joint_delta": 0.3}).unwrapped.arm.setup
    assert (setup.config.reach_tolerance, setup.config.max_joint_delta) == (0.03, 0.3)
    assert (setup.options.delta_coeff, setup.options.backend) == (0.04, "mujoco")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("run.json", None, "is not a run"),
        ("run.json", b"[", "damaged"),
        ("run.json", json.dumps({"format": 3}).encode(), "format 3.*upgrade"),
        ("policy.npz", b"", "cannot load"),
        ("policy.npz", b"PK\3\4 cut short", "cannot load"),
        ("policy.npz", b"\x80\x04N.", "cannot load.*pickle"),
    ],
)
def test_a_damaged_or_newer_run_gets_one_clear_error(tmp_path, name, content, words):
    shutil.copytree(FORMAT_1 / "goal", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).unlink() if content is None else (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=words):
        Policy(tmp_path)


def test_success_is_judged_at_the_end_and_not_on_the_way():
    policy, distances = Policy(FORMAT_1 / "dense"), []

    def visit_then_leave(seen):
        distances.append(seen[6])
        return policy(seen) if len(distances) < 25 else np.array([3, 0, 0, 0, 0])

    with policy.make_env(max_episode_steps=30) as env:
        result = evaluate(visit_then_leave, env, 1)
    assert min(distances) < 0.02 < result.final_distance
    assert (result.successes, result.steps_to_goal) == (0, None)


def test_an_evaluation_repeats_and_never_draws_the_goals_of_a_training_with_its_seed():
    def goal_of(seed):
        evaluate(lambda _: np.zeros(5), env, 1, seed)
        return env.unwrapped.task.goal[0].tolist()

    with gymnasium.make(GOAL, 1, backend="mujoco") as env:
        trained_on = env.reset(seed=0)[0]["desired_goal"]
        assert goal_of(0) == goal_of(0) != goal_of(1)
        assert not np.allclose(goal_of(0), trained_on)


@pytest.mark.parametrize(("successes", "trials"), [(0, 20), (81, 263), (200, 200)])
def test_the_ends_of_the_interval_are_where_the_score_test_is_at_its_limit(successes, trials):
    low, high = wilson(successes, trials)
    assert 0 <= low <= successes / trials <= high <= 1
    assert low < high
    for end in low, high:
        limit = 1.959964**2 * end * (1 - end) / trials
        assert (successes / trials - end) ** 2 == pytest.approx(limit, abs=1e-8)
