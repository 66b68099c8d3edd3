import gymnasium
import numpy as np
import pytest

from armgym.core import Command
from armgym.errors import BackendError
from support.reach import PLAIN, make, random_actions


@pytest.mark.parametrize("count", [1, 64])
@pytest.mark.parametrize("wild", [np.nan, 1e5, 1e12])
def test_an_unstable_step_is_an_error_that_changes_no_state_and_leaves_no_file(
    count, wild, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with gymnasium.make_vec(PLAIN, count, backend="mujoco") as env:
        env.reset(seed=0)
        backend, before = env.arm.backend, env.arm.position
        target = before + 0.001
        target[-1, 1] = wild
        with pytest.raises(BackendError, match=f"failed in env {count - 1}"):
            backend.advance(Command(target))
        np.testing.assert_array_equal(backend.read().position, before)
        assert env.step(env.action_space.low)[0] in env.observation_space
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
