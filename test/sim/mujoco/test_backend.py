import gymnasium
import numpy as np
import pytest

from armgym.core import Command
from support.reach import PLAIN, make, random_actions


@pytest.mark.parametrize("count", [1, 64])
@pytest.mark.parametrize("wild", [np.nan, 1e5, 1e12])
def test_an_unstable_step_is_undone_in_its_own_env_alone_and_leaves_no_file(
    count, wild, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with gymnasium.make_vec(PLAIN, count, backend="mujoco") as env:
        env.reset(seed=0)
        backend, before = env.arm.backend, env.arm.position
        target = before + 0.001
        target[-1, 1] = wild
        state = backend.advance(Command(target))
        assert {env: one.kind for env, one in state.faults.items()} == {count - 1: "physics_failed"}
        np.testing.assert_array_equal(state.position[-1], before[-1])
        np.testing.assert_allclose(state.position[:-1], target[:-1], atol=1e-4)
        assert env.step(env.action_space.low)[3].tolist() == [False] * (count - 1) + [True]
        for _ in range(2):  # the first resets it
            observation, _, _, truncated, _ = env.step(env.action_space.low)
        assert observation in env.observation_space
        assert not truncated.any()
    assert not list(tmp_path.iterdir())


@pytest.mark.gazebo
def test_over_40_open_loop_steps_the_end_effector_stays_within_2_mm_of_gazebos():
    def paths(backend):
        with make(backend=backend) as env:
            for seed in range(5):
                env.reset(seed=seed)
                yield [env.step(action)[0][:3] for action in random_actions(env, seed, 40)]

    mujoco, gazebo = (np.array(list(paths(backend))) for backend in ("mujoco", "gazebo"))
    assert np.ptp(gazebo, axis=1).max() > 0.1
    assert np.linalg.norm(mujoco - gazebo, axis=-1).max() < 0.002
