from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, NormalizeObservation, RecordEpisodeStatistics

from armgym.envs.vector import ArmVectorEnv
from armgym.errors import ActionError, ConfigError
from armgym.tasks.reach import Reach
from support.batches import assert_same, mixed_actions
from support.reach import GOAL, PLAIN

FLAWS = {"action_delay": [0, 2], "servo_lag": [0, 0.05], "joint_noise": 0.002}


def batch(id=PLAIN, count=4, backend="mujoco", **arguments):
    return gymnasium.make_vec(id, count, backend=backend, **arguments)


def assert_like_single_envs(ours, id, mode, steps=45, **arguments):
    """Play `ours` beside Gymnasium's own vector env over single envs."""
    vector = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    rng, ends, failures = np.random.default_rng(0), set(), 0
    with ours, closing(batch(id, ours.num_envs, **vector, **arguments)) as theirs:
        assert ours.observation_space == theirs.observation_space
        assert ours.action_space == theirs.action_space
        assert_same(ours.reset(seed=3), theirs.reset(seed=3))
        for step in range(steps):
            actions = mixed_actions(ours, rng)
            assert_same(result := ours.step(actions), theirs.step(actions), f"step {step}")
            failures += "failure" in result[4]
            if (ended := result[2] | result[3]).any():
                ends.add(tuple(ended))
                if mode is AutoresetMode.DISABLED:
                    assert_same(
                        *(env.reset(options={"reset_mask": ended}) for env in (ours, theirs))
                    )
    assert len(ends) > 1
    assert failures


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("id", "arguments"),
    [
        (PLAIN, {"terminate_on_success": True, "ee_action_type": True}),
        (GOAL, {"config": {"randomisation": FLAWS}, "reward_type": "Dense"}),
        (GOAL, {"action_cycle_time": 0.2}),
    ],
)
def test_a_batch_gives_the_episodes_of_single_envs(id, arguments, mode):
    arguments = {"max_episode_steps": 20, "terminate_on_success": True, **arguments}
    assert_like_single_envs(batch(id, autoreset_mode=mode, **arguments), id, mode, **arguments)


class Restless(Reach):
    """Draws from its generator in every step."""

    def reset(self, env, rng, options):
        self.rngs = getattr(self, "rngs", {}) | {env: rng}
        super().reset(env, rng, options)

    def update(self):
        for env, rng in self.rngs.items():
            self.goal[env] += rng.normal(0, 1e-3, 3)


def test_the_step_that_an_ended_env_sits_out_draws_nothing_from_its_generator():
    arguments = {"task": Restless, "max_episode_steps": 20}
    assert_like_single_envs(batch(GOAL, **arguments), GOAL, AutoresetMode.NEXT_STEP, **arguments)


@pytest.mark.gazebo
def test_a_gazebo_batch_over_workers_gives_the_episodes_of_a_single_env(monkeypatch):
    monkeypatch.setattr("armgym.backends.cores", lambda: 2)
    rng, played = np.random.default_rng(0), []
    with batch(GOAL, 9, "gazebo", max_episode_steps=14) as envs:
        envs.reset(seed=3)
        for _ in range(40):
            actions = mixed_actions(envs, rng)
            played.append((actions, *envs.step(actions)[:4]))

    with gymnasium.make(GOAL, 14, backend="gazebo") as env:
        for i in range(9):
            env.reset(seed=3 + i)
            ended = False
            for actions, obs, *rest in played:
                single = (env.reset()[0], 0.0, False, False) if ended else env.step(actions[i])[:4]
                ours = {key: obs[key][i] for key in obs}, *(part[i].item() for part in rest)
                assert_same(ours, single, f"env {i}")
                ended = single[2] or single[3]


@pytest.mark.ros
def test_two_ros_stacks_side_by_side_each_obey_their_own_actions():
    with batch(GOAL, 2, "ros2", max_episode_steps=5) as ours, batch(GOAL, 2) as reference:
        ours.reset(seed=0), reference.reset(seed=0)
        home = ours.arm.ee.copy()
        actions = np.array([[1.0, 0, 0, 0, 0], [-1.0, 0, 0, 0, 0]])
        for _ in range(5):
            ours.step(actions), reference.step(actions)
            np.testing.assert_allclose(ours.arm.ee, reference.arm.ee, atol=0.002)
        assert ours.arm.ee[0, 1] > 0.05 > -0.05 > ours.arm.ee[1, 1]
        ours.step(actions)
        np.testing.assert_allclose(ours.arm.ee, home, atol=0.002)


def test_threads_change_no_bit(monkeypatch):
    def play(cores):
        monkeypatch.setattr("armgym.sim.mujoco.backend.cores", lambda: cores)
        with batch(count=64) as env:
            env.reset(seed=0)
            rng = np.random.default_rng(0)
            return [env.step(mixed_actions(env, rng))[0].tobytes() for _ in range(10)]

    assert play(1) == play(3)


def test_one_bad_action_is_refused_before_any_env_moves_or_resets():
    with batch(max_episode_steps=2) as env, batch(max_episode_steps=2) as undisturbed:
        env.reset(seed=0), undisturbed.reset(seed=0)
        good = np.ones(env.action_space.shape)
        bad = good.copy()
        bad[2, 1] = np.nan
        for _ in range(4):
            with pytest.raises(ActionError, match="env 2"):
                env.step(bad)
            with pytest.raises(ActionError, match="shape"):
                env.step(good[0])
            assert_same(env.step(good), undisturbed.step(good))


def test_an_ended_env_is_not_stepped_when_autoreset_is_disabled():
    with batch(autoreset_mode="Disabled", max_episode_steps=1) as env:
        env.reset()
        env.step(env.action_space.sample())
        with pytest.raises(ResetNeeded, match="reset_mask"):
            env.step(env.action_space.sample())


def test_results_are_not_overwritten_by_later_steps():
    with batch() as env:
        info = env.reset(seed=0)[1]
        for _ in range(40):
            later = env.step(env.action_space.high)[4]
    counters = [key for key in info if key.endswith("_count") and key[0] != "_"]
    assert any(later[key].any() for key in counters)
    assert not any(info[key].any() for key in counters)


def test_seeds_can_be_a_list_or_an_argument_and_none_gives_each_env_its_own():
    with batch(GOAL, seed=5) as env:
        goals = env.reset()[0]["desired_goal"]
        assert (env.reset()[0]["desired_goal"] != goals).all()
        assert_same(env.reset(seed=[8, 7, 6, 5])[0]["desired_goal"], goals[::-1])
    with batch(GOAL) as env:
        assert len(np.unique(env.reset()[0]["desired_goal"], axis=0)) == 4


def test_the_spec_has_the_time_limit_and_makes_the_same_batch():
    env = batch(max_episode_steps=7, autoreset_mode=AutoresetMode.SAME_STEP)
    again = gymnasium.make_vec(env.spec)
    assert isinstance(again, ArmVectorEnv)
    assert (again.num_envs, again.spec.max_episode_steps) == (4, 7)
    assert again.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert batch().spec.max_episode_steps == 100


def test_gymnasiums_vector_wrappers_work():
    wrapped = RecordEpisodeStatistics(NormalizeObservation(batch(max_episode_steps=3)))
    with closing(DictInfoToList(wrapped)) as env:
        env.reset(seed=0)
        infos = [env.step(env.action_space.sample())[4] for _ in range(7)]
    assert [info["episode"]["l"] for info in infos[2] + infos[6]] == [3] * 8


def test_each_env_is_rendered_and_observed_with_its_own_goal():
    pictures = {"observation_mode": "rgb", "config": {"image_size": [160, 120]}}
    with batch(count=2, render_mode="rgb_array", **pictures) as env:
        obs, _ = env.reset(seed=0)
        assert_same(env.render(), tuple(obs))
    assert obs.shape == (2, 120, 160, 3)
    assert (obs[0] != obs[1]).any()


def test_only_a_goal_batch_relabels():
    assert batch(GOAL).compute_reward(np.zeros((2, 3)), np.eye(3)[:2], {}).tolist() == [-1, -1]
    assert not hasattr(batch(), "compute_reward")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 0}, "num_envs"),
        ({"count": 10**9}, "num_envs"),
        ({"count": 2.0}, "num_envs"),
        ({"max_episode_steps": 0}, "max_episode_steps"),
        ({"autoreset_mode": "never"}, "NextStep, SameStep, Disabled"),
        ({"goal_conditioned": True}, "set by the id"),
        ({"backend": "ros2", "attach": True}, "attach=True joins is one env"),
        ({"backend": "auto", "id": "RX200ReacherReal-v0"}, "a real arm is one env"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ConfigError, match=message):
        batch(**arguments)


def test_bad_resets_are_refused():
    with batch() as env:
        with pytest.raises(ResetNeeded):
            env.step(env.action_space.sample())
        with pytest.raises(ResetNeeded, match="every env"):
            env.reset(options={"reset_mask": np.arange(4) == 0})
        with pytest.raises(ConfigError, match="4 booleans"):
            env.reset(options={"reset_mask": np.arange(4)})
        for seed in -1, [1, 2], "1", 1.5:
            with pytest.raises(ConfigError, match="seed"):
                env.reset(seed=seed)


@pytest.mark.gazebo
def test_too_many_gazebo_arms_are_refused_before_any_starts():
    with pytest.raises(ConfigError, match="256 envs at most"):
        batch(count=257, backend="gazebo").reset()


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_gymnasiums_worker_processes_give_the_same_steps(method):
    theirs = batch(count=2, vectorization_mode="async", vector_kwargs={"context": method})
    with batch(count=2) as ours, closing(theirs):
        assert_same(ours.reset(seed=1), theirs.reset(seed=1))
        assert_same(ours.step(ours.action_space.high), theirs.step(ours.action_space.high))


def test_call_gives_what_gymnasiums_own_vector_env_gives():
    arguments = {"backend": "mujoco", "render_mode": "rgb_array", "config": {"image_size": [16, 8]}}
    modes = "vector_entry_point", "sync"
    ours, theirs = (gymnasium.make_vec(GOAL, 2, mode, **arguments) for mode in modes)
    for envs in ours, theirs:
        envs.reset(seed=0)
    goals = [0.2, 0, 0.2], [0.2, 0.1, 0.2], {}
    for call in ["render"], ["action_space"], ["_max_episode_steps"], ["compute_reward", *goals]:
        assert_same(ours.call(*call), theirs.call(*call))
    draws = [[rng.random() for rng in envs.get_attr("np_random")] for envs in (ours, theirs)]
    assert draws[0] == draws[1]
    with pytest.raises(ConfigError, match=r"use step\(\)"):
        ours.call("step", np.zeros(5))
    ours.close()
    theirs.close()
