"""The ids, as Gymnasium sees them."""

import time
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from armgym import backends
from armgym.errors import ConfigError, ConsentError, MissingDependencyError
from armgym.requirements import package_share
from support.reach import GOAL, JAR, PLAIN, digest, make, python, random_actions, started

SIMULATORS = ["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)]
IDS = [
    f"RX200{camera}Reacher{kind}{where}-v0"
    for camera, where in (("", "Sim"), ("", "Real"), ("Zed2", "Sim"))
    for kind in ("", "Goal")
]


@pytest.mark.parametrize("backend", SIMULATORS)
@pytest.mark.parametrize("ee", [False, True])
@pytest.mark.parametrize("id", [PLAIN, GOAL])
def test_the_checker_objects_only_to_the_published_action_box(id, ee, backend):
    with warnings.catch_warnings(), make(id, backend, ee_action_type=ee) as env:
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*we recommend using a symmetric and normalized space")
        check_env(env.unwrapped, skip_render_check=True)  # the cameras' tests render


@pytest.mark.parametrize("id", IDS)
def test_an_id_is_registered_and_its_constructor_starts_nothing(id):
    env = gymnasium.make(id)
    assert (env.spec.max_episode_steps, env.spec.nondeterministic) == (100, "Real" in id)
    assert env.unwrapped.arm.backend is None
    env.close()
    env.close()


def test_a_state_env_imports_no_simulator_no_gl_and_no_ros_until_it_is_reset():
    loaded = python(
        "import sys, gymnasium\n"
        f"for id in {IDS}: gymnasium.make('armgym:' + id)\n"
        "print(*{name.partition('.')[0] for name in sys.modules})\n"
        f"gymnasium.make({PLAIN!r}, backend='mujoco').reset()\n"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    made, reset = (set(line.split()) for line in loaded.splitlines())
    never = {"gz", "sdformat14", "rclpy", "armgym_ros", "moveit", "torch", "matplotlib"}
    assert not made & {*never, "mujoco", "OpenGL", "glfw"}
    assert not reset & never


def test_an_episode_is_truncated_at_100_steps():
    env, _ = started()
    assert [env.step(np.zeros(5))[3] for _ in range(100)] == [False] * 99 + [True]


def test_a_step_before_a_reset_or_after_close_is_an_error_and_a_reset_starts_again():
    env = make().unwrapped
    for _ in range(2):
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(np.zeros(5))
        env.reset()
        env.step(np.zeros(5))
        env.close()


def test_the_seed_argument_seeds_only_a_first_reset_that_gives_none():
    env, other = make(seed=np.int64(7)), make()
    first = other.reset(seed=7)[0]
    np.testing.assert_array_equal(env.reset()[0], first)
    np.testing.assert_array_equal(env.reset()[0], other.reset()[0])
    np.testing.assert_array_equal(make(seed=1).reset(seed=7)[0], first)


def test_an_episode_depends_on_its_seed_and_actions_alone():
    env = make(action_speed=0.3, delta_action=False)
    first, other = digest(env, 0), digest(env, 1)
    assert first != other
    assert digest(env, 0) == first


@pytest.mark.parametrize("arguments", [{}, {"delta_action": False}, {"ee_action_type": True}])
def test_observations_are_fresh_and_inside_the_space_and_info_is_plain(arguments):
    env, _ = started(GOAL, **arguments)
    steps = [env.unwrapped.step(a) for a in random_actions(env, 0, 10).repeat(20, axis=0)]
    assert all(step[0] in env.observation_space for step in steps)
    arrays = [part for step in steps[-2:] for part in step[0].values()]
    assert not any(np.shares_memory(a, b) for n, a in enumerate(arrays) for b in arrays[:n])

    counters = [key for key in steps[0][4] if key.endswith("_count")]
    assert "overrun_count" not in counters
    counts = [[step[4][key] for key in counters] for step in steps]
    assert {type(n) for row in counts for n in row} == {int}
    assert np.diff(counts, axis=0).min() == 0 < max(counts[-1])
    assert [type(value) for value in steps[-1][1:]] == [float, bool, bool, dict]


@pytest.mark.parametrize("tick", [0.001, 0.007, 0.03, 1])
@pytest.mark.parametrize(
    "timing",
    [
        {},
        {"action_cycle_time": 0.5},
        {"environment_loop_rate": 30},
        {"environment_loop_rate": 2, "action_cycle_time": 0.5, "action_speed": 0.2},
        {"action_speed": 0.25},
    ],
)
def test_the_tick_does_not_change_an_episode(timing, tick):
    (env, _), (other, _) = started(**timing), started(config={"gazebo_time_step": tick}, **timing)
    for action in random_actions(env, 0, 8):
        np.testing.assert_allclose(other.step(action)[0], env.step(action)[0], atol=2e-3)


class Clock:
    """Stands in for the wall clock, so that no test depends on the machine's load."""

    now = 0.0

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(time, "sleep", clock.sleep)
    return clock


def test_real_time_keeps_its_cadence_however_long_the_policy_thinks(clock):
    env, _ = started(realtime_mode=True, action_cycle_time=0.2)
    ends = []
    for thinking in 0, 0.03, 0.09, 0, 0.06:
        clock.sleep(thinking)
        assert env.step(np.zeros(5))[4]["overrun_count"] == 0
        ends.append(clock.now)
    np.testing.assert_allclose(np.diff(ends), 0.2)


def test_an_overrun_is_counted_once_and_no_step_is_cut_short_to_catch_up(clock):
    env, _ = started(realtime_mode=True)
    env.step(np.zeros(5))
    clock.sleep(0.35)
    for _ in range(3):
        before = clock.now
        assert env.step(np.zeros(5))[4]["overrun_count"] == 1
        assert clock.now - before == pytest.approx(0.1)
    env.reset()
    clock.sleep(5)
    assert env.step(np.zeros(5))[4]["overrun_count"] == 0


def test_lock_step_never_waits(clock):
    started()[0].step(np.zeros(5))
    assert clock.now == 0


@pytest.mark.parametrize("variable", ["", "0", "true"])
def test_a_real_id_does_not_connect_without_consent(variable, monkeypatch):
    monkeypatch.setenv("ALLOW_REAL_ROBOT_MOTION", variable)
    monkeypatch.setattr(backends, "start", lambda _: pytest.fail("it connected"))
    with pytest.raises(ConsentError, match="allow_real_motion=True"):
        gymnasium.make("RX200ReacherReal-v0").reset()


def test_an_obstacle_in_the_home_pose_is_refused_before_anything_starts():
    env = make(config={"obstacles": [JAR | {"position": [0.4, 0, 0.35], "size": [0.1] * 3}]})
    with pytest.raises(ConfigError, match=r"home pose is not safe: .* would hit jar"):
        env.reset()
    assert env.unwrapped.arm.backend is None


def test_without_gazebo_its_name_is_an_error_and_auto_and_the_demo_say_they_use_mujoco(tmp_path):
    printed = python(
        "import logging, sys, gymnasium, armgym.cli\n"
        "sys.modules['gz'] = sys.modules['sdformat14'] = None\n"
        "logging.basicConfig(stream=sys.stdout)\n"
        f"try: gymnasium.make({PLAIN!r}, backend='gazebo').reset()\n"
        "except ImportError as error: print(type(error).__name__, error)\n"
        f"gymnasium.make({PLAIN!r}).reset()\n"
        "armgym.cli.main(['demo', '--episodes', '1', '--no-render'])",
        cwd=tmp_path,
    )
    assert printed.startswith(MissingDependencyError.__name__)
    advice = "apt upgrade" if package_share("gz_sim_vendor") else "conda install"
    for words in advice, "chose 'mujoco'", "Using MuJoCo", "Reached 1 of 1":
        assert words in printed
    assert not list(tmp_path.iterdir())


def test_log_internal_state_logs_each_step(caplog):
    started()[0].step(np.zeros(5))
    assert not caplog.records
    started(log_internal_state=True)[0].step(np.zeros(5))
    assert caplog.text.count("target=") == 2
