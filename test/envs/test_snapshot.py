import copy
import pickle

import gymnasium
import numpy as np
import pytest

import armgym
from armgym.errors import BackendError, ConfigError
from support.contact import PICK, fumbling, make, recorded

IN_PROCESS = ["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)]
NOISY = {"randomisation": {"action_delay": [0, 2], "joint_noise": 0.001, "object_noise": 0.001}}


def play(env, actions):
    """All that the steps return, and a single env's resets."""
    results = []
    for action in actions:
        results.append(env.step(action))
        if results[-1][3] is True:
            results.append(env.reset())
    return pickle.dumps(results)


@pytest.mark.parametrize("backend", IN_PROCESS)
def test_an_episode_goes_on_bit_for_bit_from_a_saved_state_and_so_does_the_next(backend):
    rng = np.random.default_rng(0)
    with make(PICK, backend, config=NOISY, max_episode_steps=40) as env:
        _, observations = recorded(env, fumbling(env, rng), 25)
        assert np.linalg.norm((observations[-1] - observations[0])[7:10]) > 0.005
        saved, actions = armgym.get_state(env), rng.uniform(-1, 1, (25, 4))
        first = play(env, actions)
        for _ in range(2):
            np.testing.assert_array_equal(armgym.set_state(env, saved), observations[-1])
            assert play(env, actions) == first


@pytest.mark.parametrize("backend", IN_PROCESS)
@pytest.mark.parametrize("id", [PICK, "RX200ReacherSim-v0"])
def test_a_batch_is_restored_across_its_resets(id, backend):
    with gymnasium.make_vec(id, 2, backend=backend, max_episode_steps=8) as envs:
        actions = np.random.default_rng(0).uniform(-1, 1, (20, *envs.action_space.shape))
        envs.reset(seed=0)
        play(envs, actions[:3])
        envs.reset(options={"reset_mask": np.array([False, True])})
        play(envs, actions[:3])
        saved = armgym.get_state(envs)
        first = play(envs, actions)
        armgym.set_state(envs, saved)
        assert play(envs, actions) == first


def test_a_pickled_state_serves_another_env_with_its_randomised_cube():
    config = {"randomisation": {"object_mass": [0.5, 5], "object_friction": [0.3, 2]}}
    with make(config=config) as env, make(config=config) as other:
        actions, _ = recorded(env, fumbling(env, np.random.default_rng(0)), 40)
        env.reset(seed=0)
        saved = pickle.loads(pickle.dumps(armgym.get_state(env)))
        other.reset(seed=1)
        armgym.set_state(other, saved)
        assert play(other, actions) == play(env, actions)


def test_a_state_of_another_kind_of_env_is_refused():
    with make() as env, make(config={"cube_size": 0.025}) as other:
        with pytest.raises(gymnasium.error.ResetNeeded):
            armgym.get_state(env)
        env.reset(), other.reset()
        for wrong in armgym.get_state(other), None:
            with pytest.raises(ConfigError, match="made alike"):
                armgym.set_state(env, wrong)


def test_an_env_is_copied_before_it_runs_and_then_says_what_to_use():
    with make(
        config={"obstacles": [{"position": [0.25, 0.1, 0.2], "size": [0.1, 0.01, 0.4]}]}
    ) as env:
        twin, actions = copy.deepcopy(env), [[0, 1, 0, 1]] * 5
        env.reset(seed=0), twin.reset(seed=0)
        assert play(twin, actions) == play(env, actions)
        assert twin.step(actions[0])[4]["self_collision_count"] > 0
        with pytest.raises(TypeError, match=r"armgym\.get_state"):
            copy.deepcopy(env)


def test_gazebo_says_when_an_episode_is_too_long_to_save(monkeypatch):
    from armgym.sim.gazebo import history

    monkeypatch.setattr(history, "LONGEST", 3)
    past = history.History(1)
    past.add_reset(np.ones(1, bool), armgym.core.InitialState(np.zeros((1, 8))))
    for _ in range(3):
        assert past.saved()
        past.add_step(np.zeros((1, 8)))
    with pytest.raises(BackendError, match="first 3 loop periods"):
        past.saved()
