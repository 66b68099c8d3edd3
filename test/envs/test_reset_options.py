import gymnasium
import numpy as np
import pytest

from armgym.envs.single import ArmEnv
from armgym.errors import ConfigError
from armgym.tasks.reach import Reach
from support.reach import CORNERS, GOAL, make, started

POINT = [0.2, 0, 0.2]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        *((key, "did you mean 'goal'") for key in ("gaol", "Goal", "goals", "gol", "goql")),
        ("reset_masks", "did you mean 'reset_mask'"),
        ("obstacles", r"config=\{'obstacles'"),
        ("obstacle", r"config=\{'obstacles'"),
        ("reach_tolerance", r"config=\{'reach_tolerance'"),
    ],
)
def test_a_key_that_would_be_ignored_by_mistake_is_refused_before_anything_starts(key, message):
    for env in make().unwrapped, gymnasium.make_vec(GOAL, 2, backend="mujoco"):
        with pytest.raises(ConfigError, match=f"no option '{key}'.*{message}"):
            env.reset(options={key: POINT})
        assert env.arm.backend is None


def test_recorders_keys_pass_and_the_options_are_left_as_they_were():
    options = dict.fromkeys(["minari_autoseed", "goal_id", "global", "episode", "task", 7], 1)
    options["goal"] = POINT
    before = dict(options)
    np.testing.assert_allclose(make(GOAL).reset(options=options)[0]["desired_goal"], POINT)
    assert options == before


@pytest.mark.parametrize("key", ["goals", "reach_tolerance"])
@pytest.mark.parametrize(
    "read",
    [
        lambda options, key: options[key],
        lambda options, key: options.get(key),
        lambda options, key: options.pop(key),
        lambda options, key: int(key in options),
        lambda options, key: {**options}[key],
        lambda options, key: options.copy()[key],
        lambda options, key: ({key: 0} | options)[key],
        lambda options, key: next(value for _, value in options.items()),
    ],
)
def test_a_key_that_a_users_task_reads_passes(key, read):
    class Mine(Reach):
        def reset(self, env, rng, options):
            super().reset(env, rng, options)
            self.seen = read(options, key)

    env = ArmEnv(Mine, backend="mujoco")
    env.reset(options={key: 1})
    assert env.task.seen == 1


def test_no_step_follows_a_reset_that_was_refused_after_the_task_drew_a_goal():
    env, _ = started()
    with pytest.raises(ConfigError):
        env.reset(options={"gaol": POINT})
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(5))
    env.reset()
    env.step(np.zeros(5))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"goal": CORNERS[:3]}, CORNERS[:3]),
        ({"goal": np.float32(CORNERS[:3])}, CORNERS[:3]),
        ([{"goal": corner} for corner in CORNERS[:3]], CORNERS[:3]),
        ({"goal": POINT}, [POINT] * 3),
        ({"goal": CORNERS[:3], "reset_mask": np.arange(3) == 1}, [POINT, CORNERS[1], POINT]),
    ],
)
def test_a_vector_env_takes_a_goal_for_each_env(options, expected):
    with gymnasium.make_vec(GOAL, 3, backend="mujoco") as envs:
        envs.reset(options={"goal": POINT})
        np.testing.assert_allclose(envs.reset(options=options)[0]["desired_goal"], expected, 1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": CORNERS[:2]}, "3 envs, but 2 goals"),
        ([{}, {}], "3 envs, but a list of 2 options"),
        ("goal", "should be a dict"),
    ],
)
def test_options_that_do_not_fit_the_batch_are_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        gymnasium.make_vec(GOAL, 3, backend="mujoco").reset(options=options)
