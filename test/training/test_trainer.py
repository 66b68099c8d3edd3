import json
import signal
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from stable_baselines3.common.env_checker import check_env

from armgym import backends
from armgym.errors import ArmGymError, ConfigError, ConsentError, FaultError
from armgym.failure import Failure
from armgym.settings.checking import merged
from armgym.training import Policy, evaluate, learner, resume, train
from armgym.training.checkpoint import read_checkpoint, restore
from armgym.training.progress import read_episodes
from armgym.training.run_folder import locked
from support.reach import GOAL, PLAIN, make
from support.runs import TINY, briefly, contents
from support.servos import Servos

pytestmark = pytest.mark.train

REAL = "RX200ReacherGoalReal-v0"


class CountedServos(Servos):
    """`targets` has those of episodes alone, and none of the ways home."""

    def advance(self, command):
        state = super().advance(command)
        if command.on_route:
            self.targets.pop()
        return state


@pytest.fixture
def fake_arm(monkeypatch):
    """Real ids get `Servos` for an arm, once they have consent. Returns those that started."""
    arms, start, choose = [], backends.start, backends.choose

    def start_or_fake(setup):
        if not setup.options.real:
            return start(setup)
        arms.append(CountedServos(setup.robot.home, (0,)))
        return arms[-1]

    monkeypatch.delenv("ALLOW_REAL_ROBOT_MOTION", raising=False)
    monkeypatch.setattr(backends, "start", start_or_fake)
    monkeypatch.setattr(backends, "choose", lambda s: "ros2" if s.options.real else choose(s))
    return arms


def weights(folder):
    with np.load(folder / "policy.npz") as file:
        return np.concatenate([file[name].ravel() for name in file])


@pytest.mark.parametrize("id", [PLAIN, GOAL])
@pytest.mark.filterwarnings("ignore:We recommend you to use a symmetric")
def test_the_ids_pass_the_checker_of_stable_baselines(id):
    with make(id) as env:
        check_env(env.unwrapped)


def test_her_learns_when_episodes_go_on_after_success(tmp_path):
    """The example's test shows it for episodes that end there."""
    arguments = {"backend": "mujoco", "terminate_on_success": False}
    policy = train(GOAL, tmp_path, steps=2500, env_arguments=arguments)
    with policy.make_env(max_episode_steps=30) as env:
        assert evaluate(policy, env, 20).success_rate >= 0.8


@pytest.mark.parametrize(
    ("id", "algorithm"), [(GOAL, "sac"), (GOAL, "td3"), (PLAIN, "sac"), (PLAIN, "ppo")]
)
def test_a_run_is_saved_whole_and_resumes_from_all_that_it_knew(tmp_path, id, algorithm):
    steps = 30 if algorithm == "ppo" else 35  # in the middle of an episode
    briefly(tmp_path, id, algorithm=algorithm, steps=steps)
    first, before = read_checkpoint(tmp_path), weights(tmp_path)
    names = {"run.json", "policy.npz", "checkpoint.pt", "episodes.csv", "curve.png", "tensorboard"}
    (model,) = tmp_path.glob("model-*")
    assert {path.name for path in tmp_path.iterdir()} == {*names, model.name}

    with pytest.raises(ConfigError, match=f"has had {steps} steps"):
        resume(tmp_path)
    resume(tmp_path, steps=steps + 10)
    second = read_checkpoint(tmp_path)
    assert [episode.step for episode in read_episodes(tmp_path)] == [10, 20, 30, steps + 10]
    assert 0 < np.abs(weights(tmp_path) - before).max() < 0.05
    if algorithm != "ppo":
        assert second["replay"]["actions"][:steps].equal(first["replay"]["actions"])
        assert len(second["replay"]["actions"]) == 45
        assert second["replay"]["timeouts"].nonzero()[:, 0].tolist() == [9, 19, 29, 34, 44]
    if id == GOAL:
        policy = Policy(tmp_path)
        restore(model := learner.build(policy.run, policy.make_env(), 0), second, tmp_path)
        assert model.replay_buffer.ep_length[25:45, 0].tolist() == [10] * 5 + [5] * 5 + [10] * 10


def test_the_seed_decides_the_policy(tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        briefly(tmp_path / name, seed=seed)
    assert np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert not np.array_equal(weights(tmp_path / "a"), weights(tmp_path / "c"))


def test_relabelled_steps_are_scored_as_the_env_scores_them(tmp_path):
    given = {"reward_type": "Dense", "terminate_on_success": True}
    policy = briefly(
        tmp_path, env=given, steps=10, settings={**TINY, "reward_unit": 4, "effort_cost": 1}
    )
    with policy.make_env(max_episode_steps=5) as env:
        model = learner.build(policy.run, env, 0)
        buffer = model.replay_buffer
        model.learn(10)
        buffer.penalties[:] = -5
        buffer.her_ratio = 1
        batch = buffer.sample(200)
    after = batch.next_observations
    distance = (after["achieved_goal"] - after["desired_goal"]).norm(dim=1).numpy()
    reached = distance < 0.02
    assert 0 < reached.sum() < 200
    expected = (np.where(reached, 20, -0.5 - 2 * distance) - 5) / 4
    expected -= batch.actions.square().mean(dim=1).numpy()
    np.testing.assert_allclose(batch.rewards[:, 0], expected, atol=1e-5)
    assert batch.dones[:, 0].tolist() == reached.tolist()


@pytest.mark.parametrize(("id", "mode"), [(PLAIN, "rgb"), (GOAL, "rgb"), (PLAIN, "rgbd+state")])
def test_pictures_train_a_cnn_that_loads_and_acts(tmp_path, id, mode):
    env = {"observation_mode": mode, "config": {"image_size": [48, 40]}}
    briefly(tmp_path, id, env, steps=22)
    policy = Policy(tmp_path)
    with np.load(tmp_path / "policy.npz") as file:
        assert any("cnn" in name for name in file)
    with policy.make_env(max_episode_steps=2) as env:
        assert evaluate(policy, env, 1).episodes == 1


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ConfigError, match="holds no run"):
        briefly(tmp_path, overwrite=True)
    folder = tmp_path / "run"
    briefly(folder)
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)

    with pytest.raises(ConfigError, match="already holds a run"):
        briefly(folder)
    with pytest.raises(ConfigError, match="gama"):
        briefly(folder, overwrite=True, settings={"arguments": {"gama": 1}})
    with locked(folder), pytest.raises(ConfigError, match="another process"):
        resume(folder, steps=40)
    with pytest.raises(ConfigError, match="begun with delta_coeff"):
        resume(folder, steps=40, env_arguments={"delta_coeff": 0.1})
    assert contents(folder) == before

    assert briefly(folder, seed=5, overwrite=True).run.seed == 5
    assert (folder / "notes.txt").read_text() == "mine"
    assert len(list((folder / "tensorboard").iterdir())) == 1


def test_a_replay_buffer_that_has_wrapped_round_resumes_with_its_newest_steps(tmp_path):
    briefly(tmp_path, steps=35, settings=merged(TINY, {"sac": {"arguments": {"buffer_size": 24}}}))
    first = read_checkpoint(tmp_path)["replay"]["actions"]
    resume(tmp_path, steps=40)
    second = read_checkpoint(tmp_path)["replay"]["actions"]
    assert second[5:].equal(first.roll(-11, 0)[5:])
    assert not second[:5].equal(first[11:16])


def test_a_kill_in_the_middle_of_a_save_leaves_the_last_checkpoint(tmp_path):
    briefly(tmp_path)
    before = (tmp_path / "checkpoint.pt").read_bytes()
    script = """
import os, sys, torch
from armgym.training import resume
def save(state, file):
    file.write(b"half"); file.flush(); os.kill(os.getpid(), 9)
torch.save = save
resume(sys.argv[1], steps=40)
"""
    killed = subprocess.run([sys.executable, "-c", script, tmp_path], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert (tmp_path / "checkpoint.pt").read_bytes() == before
    resume(tmp_path, steps=40)
    assert read_checkpoint(tmp_path)["steps"] == 40


def test_a_fault_of_the_arm_saves_first_and_consent_is_asked_for_again(
    tmp_path, fake_arm, monkeypatch
):
    advance = Servos.advance

    def advance_until_a_fault(self, command):
        if len(self.targets) == 24 and not command.on_route:
            self.faults = {0: Failure("stale_state", "no joint states", recoverable=False)}
        return advance(self, command)

    monkeypatch.setattr(Servos, "advance", advance_until_a_fault)
    consent = {"backend": "auto", "allow_real_motion": True}
    with pytest.raises(FaultError):
        briefly(tmp_path, REAL, consent)
    assert read_checkpoint(tmp_path)["steps"] == 24
    assert "allow_real_motion" not in (tmp_path / "run.json").read_text()

    manifest = json.loads((tmp_path / "run.json").read_text())
    manifest["arguments"]["allow_real_motion"] = manifest["resolved"]["allow_real_motion"] = True
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(ConsentError):
        resume(tmp_path)
    policy = Policy(tmp_path)
    with policy.make_env() as env, pytest.raises(ConsentError):
        evaluate(policy, env)
    assert len(fake_arm) == 1

    with policy.make_env(allow_real_motion=True) as env:
        result = evaluate(policy, env, 5)
    assert (result.episodes, result.successes) == (1, 0)
    assert result.failures["stale_state"] == 1
    assert result.stopped.startswith("the arm holds after a fault, stale_state")
    resume(tmp_path, env_arguments=consent)
    assert read_checkpoint(tmp_path)["steps"] == 30


def test_joint_training_needs_consent_and_announces_each_real_episode(tmp_path, fake_arm, caplog):
    joint = {"real_id": REAL, "real_share": 0.5, "steps": 85}
    with pytest.raises(ConsentError):
        briefly(tmp_path, **joint)
    assert not fake_arm
    assert not contents(tmp_path)

    briefly(tmp_path, env={"allow_real_motion": True}, **joint)
    real = sum(episode.real for episode in read_episodes(tmp_path))
    assert 0 < real < 8
    assert len(fake_arm[0].targets) in (10 * real, 10 * real + 5)
    assert caplog.text.count("the real arm moves now") == -(-len(fake_arm[0].targets) // 10)
    assert len(read_checkpoint(tmp_path)["replay"]["actions"]) == 85


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"id": "RX200ReacherSim"}, "did you mean 'RX200ReacherSim-v0'"),
        ({"id": "Pendulum-v1"}, "unknown id"),
        ({"id": "absent_module:Reach-v0"}, "cannot import 'absent_module'"),
        ({"algorithm": "dqn"}, "ppo, sac, td3"),
        ({"steps": 0}, "steps"),
        ({"seed": -1}, "seed"),
        ({"settings": {"netwrk": []}}, "did you mean 'network'"),
        ({"settings": {"units": {"joint_position": 1}}}, "did you mean 'joint_positions'"),
        ({"env": {"real": True}}, "set by the id"),
        ({"env": {"observation_mode": "rgb"}}, "image_size"),
        ({"real_id": GOAL}, "a simulated id and a real one"),
        ({"real_id": "RX200ReacherReal-v0"}, "does not fit"),
        ({"real_id": REAL, "real_share": 2}, "real_share"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, options, words):
    with pytest.raises(ArmGymError, match=words):
        briefly(tmp_path, **options)
    assert not contents(tmp_path)
