import copy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from armgym.errors import ConfigError
from armgym.settings.config import Config, Point
from armgym.tasks.reach import ReachConfig
from support.reach import JAR, make, reaches

UNIROS = Path(__file__).with_name("uniros_reach_config.yaml")
RELEASED = Path(__file__).with_name("config_0.1.0.yaml")


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "my config.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return ReachConfig.load(path, "rx200", {})

    return load


def test_a_uniros_file_loads_as_it_is_and_one_line_names_what_is_unused(caplog):
    env = make(config=str(UNIROS))
    (line,) = caplog.messages
    assert all(key in line for key in ("max_steps", "min_joint_pos_grasp", "position_ee_max"))
    config = env.unwrapped.arm.setup.config
    assert (config.reach_tolerance, config.step_reward, config.workspace_min.y) == (
        0.03,
        -0.25,
        -0.4,
    )
    assert reaches(env, seed=0)


def test_its_joint_limits_can_only_narrow_the_robots():
    actions = make(config=UNIROS).unwrapped.arm.actions
    np.testing.assert_allclose(actions.low, [-1.48, -1.83, -1.74, -0.98, -3.10])
    np.testing.assert_allclose(actions.high, [1.48, 1.24, 1.18, 2.12, 3.10])


@pytest.mark.parametrize(
    ("id", "config", "expected"),
    [
        ("Sim", None, (0.03, 0.5, None)),
        ("Real", None, (0.03, 0.15, 0.25)),
        ("Sim", UNIROS, (0.01, 0.4, None)),
        ("Real", UNIROS, (0.035, 0.1, 0.25)),
        (
            "Real",
            {"safety_z_margin": 0, "max_joint_delta": 9, "max_ee_speed": 9},
            (0.03, 0.15, 0.25),
        ),
        ("Real", {"max_ee_speed": 0.1}, (0.03, 0.15, 0.1)),
    ],
)
def test_a_file_that_loosens_simulation_does_not_loosen_the_arm(id, config, expected):
    used = gymnasium.make(f"RX200Reacher{id}-v0", config=config).unwrapped.arm.setup.config
    assert (used.safety_z_margin, used.max_joint_delta, used.max_ee_speed) == expected


def test_a_mapping_overrides_only_what_it_names_and_is_left_as_it_was():
    given = {"rx200": {"workspace_min": {"z": 0.05}}, "obstacles": [JAR]}
    before = copy.deepcopy(given)
    config = ReachConfig.load(given, "rx200", {})
    assert config.workspace_min.array.tolist() == [0.1, -0.55, 0.05]
    assert given == before
    assert ReachConfig.load(None, "rx200", {}).workspace_min.z == 0.1


class Lift(Config):
    defaults = {"height": 0.1, "workspace_min": {"x": 0.13, "y": -0.2, "z": 0.02}}  # noqa: RUF012
    height: float


def test_a_tasks_defaults_lie_over_the_shared_ones_and_under_the_robots_and_the_users():
    robot, user = {"workspace_min": {"y": -0.3, "z": 0.03}}, {"workspace_min": {"z": 0.04}}
    config = Lift.load(user, "rx200", robot)
    assert config.workspace_min.array.tolist() == [0.13, -0.3, 0.04]
    assert (config.height, config.workspace_max.x) == (0.1, 0.55)
    assert Config.load(None, "rx200", {}).workspace_min.x == 0.1


def test_a_subclass_overrides_its_bases_defaults_by_a_file_or_by_a_field(tmp_path):
    (tmp_path / "mine.yaml").write_text("step_reward: -1\ntable_z: 0.01")

    class ByFile(ReachConfig):
        defaults = tmp_path / "mine.yaml"

    class ByField(ByFile):
        table_z: float = 0.02
        reach_tolerance: float = 0.05

    loaded = [kind.load(None, "rx200", {}) for kind in (ByFile, ByField)]
    values = [(one.step_reward, one.table_z, one.reach_tolerance) for one in loaded]
    assert values == [(-1, 0.01, 0.02), (-1, 0.02, 0.05)]


def test_any_task_gets_the_goal_box_by_declaring_it():
    class Boxed(Config):
        position_goal_min: Point

    assert Boxed.load(None, "rx200", {}).position_goal_min.array.tolist() == [0.15, -0.15, 0.15]


@pytest.mark.parametrize("kind", [ReachConfig, Config])
def test_a_copy_of_the_released_file_gives_the_defaults(kind):
    assert kind.load(RELEASED, "rx200", {}) == kind.load(None, "rx200", {})


def test_numpy_values_are_numbers():
    given = {"obstacles": [JAR | {"size": np.ones(3)}], "table_z": np.float32(0.5)}
    config = ReachConfig.load(given, "rx200", {})
    assert (config.obstacles[0].size, config.table_z) == ((1, 1, 1), 0.5)


@pytest.mark.parametrize(
    ("text", "value"),
    [("5e-2", 0.05), ("5.0e-2", 0.05), ("'0.05'", 0.05), ("-.5", -0.5), ("020", 20), ("+1", 1)],
)
def test_a_number_is_read_as_its_writer_meant_it(load, text, value):
    assert load(f"step_reward: {text}").step_reward == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load("# café\r\ntable_z: 0.01\r\n".encode(encoding)).table_z == 0.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reach_tolerence: 0.1", "did you mean 'reach_tolerance'"),
        ("rx200:\n  workspace_min: {w: 0}", "workspace_min: unknown key 'w'; the choices are x, y"),
        ("reach_tolerance: 0,02", "reach_tolerance should be a valid number.* not '0,02'"),
        ("reach_tolerance: 1:30", "not '1:30'"),
        ("reach_tolerance: 2024-13-45", "not '2024-13-45'"),
        ("reach_tolerance: on", "should be a number, not True"),
        ("reach_tolerance:", "should be a valid number, not None"),
        ("safety_z_margin: -0.01", "greater than or equal to 0"),
        ("table_z: .nan", "finite"),
        ("workspace_min: [0.1, 0, 0.1]", "workspace_min should hold `key: value` pairs"),
        ("workspace_min: {x: 0.9}", r"workspace_min \(x=0.9 .*\) exceeds workspace_max"),
        ("obstacles: [{position: [0, 0, 0]}]", "obstacles.0.size is missing"),
        ("obstacles: {position: [0, 0, 0]}", "obstacles should be a list"),
        ("table_z: 0\ntable_z: 1", "'table_z' is given twice\n.*line 2"),
        ("table_z: 0\nrx200: {table_z: 1}", "both under rx200 and outside it"),
        ("rx200: 0", "rx200 should hold keys"),
        ("- table_z", "should hold `key: value` lines"),
        ("rx200:\n\ttable_z: 0", "(?s)not valid YAML.*line 2"),
        ("table_z: !!python/name:math.pi", "not valid YAML"),
        ("\n", "is empty"),
        ("# café".encode("latin-1"), "not UTF-8"),
        pytest.param("#" * 300_000, "larger than the limit of 256 KiB", id="huge"),
    ],
)
def test_a_bad_file_is_one_error_that_names_the_file_and_the_cause(load, text, message):
    with pytest.raises(ConfigError, match=message) as caught:
        load(text)
    assert "my config.yaml" in str(caught.value)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("absent.yaml", "cannot read absent.yaml: No such file"),
        (".", "Is a directory"),
        ({"min_joint_pos": [-1, -1]}, "one value for each of waist, shoulder"),
        ({"min_joint_pos": [0.5] * 5}, "waist starts at 0, outside its limits"),
    ],
)
def test_the_constructor_refuses_a_configuration_that_cannot_work(config, message):
    with pytest.raises(ConfigError, match=message):
        make(config=config)
