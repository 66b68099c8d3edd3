"""What an env and a stack have to agree on, and what is said when ROS is missing."""

import pytest

from armgym import requirements
from armgym.core import Setup
from armgym.ros.stack_spec import StackSpec
from armgym.settings.options import Options

JAR = {"obstacles": [{"name": "jar", "position": [0.3, 0.3, 0.1], "size": [0.1, 0.1, 0.2]}]}


def offer(**arguments):
    return StackSpec.of(Setup.load(Options(**arguments)))


def disagreement(env, stack):
    return stack.refusal(StackSpec.model_validate_json(env.model_dump_json()))


def test_a_sim_id_is_refused_by_a_real_arm():
    assert "this stack is a real arm" in disagreement(offer(), offer(real=True))


def test_an_env_has_to_know_the_stacks_obstacles_and_may_know_more():
    assert "obstacle 'jar'" in disagreement(offer(), offer(config=JAR))
    assert disagreement(offer(config=JAR), offer()) is None


@pytest.mark.parametrize(
    ("strict", "key"),
    [
        ({"table_z": 0.01}, "table_z"),
        ({"obstacle_margin_strict": 0.05}, "obstacle_margin"),
        ({"max_ee_speed_strict": 0.1}, "max_ee_speed"),
        ({"workspace_max": {"x": 0.5}}, "workspace_max"),
        ({"min_joint_pos": [-1] * 5}, "min_joint_pos"),
    ],
)
def test_a_real_env_may_be_stricter_than_its_stack_but_not_looser(strict, key):
    tight, loose = offer(real=True, config=strict), offer(real=True)
    assert disagreement(tight, loose) is None
    assert key in disagreement(loose, tight)


@pytest.mark.parametrize(
    ("modules", "packages", "advice"),
    [
        ("", [], "source /opt/ros/jazzy/setup.bash"),
        ("rclpy", [], "colcon build"),
        ("rclpy", ["armgym_ros"], "ros-jazzy-gz-ros2-control"),
        ("rclpy", ["armgym_ros", "gz_sim_vendor", *requirements.STACK_PACKAGES], "0.0.13 or later"),
    ],
)
def test_each_missing_part_gets_one_line(modules, packages, advice, tmp_path, monkeypatch):
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    for name in packages:
        (index / name).touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.setattr(requirements, "find_spec", lambda name: name == modules)
    message = requirements.missing_for_stack()
    assert advice in message
    assert "\n" not in message
