"""The shipped launch file, as users run it."""

import subprocess
import time
from contextlib import closing

import gymnasium
import numpy as np
import pytest

pytest.importorskip("launch_pytest")

import launch_pytest
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from rcl_interfaces.srv import GetParameters
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from armgym.errors import BackendError
from armgym.paths import LAUNCH
from armgym.process import Child
from armgym.ros.blocking_node import BlockingNode
from armgym.ros.messages import nanoseconds
from armgym.ros.state_publisher import LATCHED
from armgym.teaching.steering import towards
from support.real_rig import wait_for
from support.stacks import change_state, listen, own_domain

pytestmark = pytest.mark.ros

FILE = str(LAUNCH / "reach_sim.launch.py")
COMMAND = ["ros2", "launch", "armgym_ros", "reach_sim.launch.py"]
TASK = """
import armgym
from armgym.tasks import Obstacle, Scene
from armgym.tasks.reach import Reach, ReachConfig

class PostConfig(ReachConfig):
    post_height: float = 0.2

class Post(Reach):
    config_type = PostConfig

    @classmethod
    def scene(cls, config):
        size = (0.05, 0.05, config.post_height)
        return Scene(obstacles=[Obstacle(name="post", position=(0, 0.4, 0.2), size=size)])

armgym.register("Post-v0", Post)
"""


@pytest.fixture(scope="module", autouse=True)
def domain():
    with own_domain():
        yield


def including(**arguments):
    return LaunchDescription([IncludeLaunchDescription(FILE, launch_arguments=arguments.items())])


@launch_pytest.fixture
def lock_step(domain):
    return including()


@launch_pytest.fixture
def real_time(domain):
    return including(realtime="true", namespace="live")


@launch_pytest.fixture
def mock_hardware(domain):
    return including(use_mock_hardware="true", namespace="cell/mock")


def attach(**arguments):
    return gymnasium.make("armgym:RX200ReacherSim-v0", attach=True, **arguments)


def reaches(env):
    env.reset(seed=0)
    arm, task = env.unwrapped.arm, env.unwrapped.task
    return any(env.step(towards(arm, task.goal)[0])[4]["success"] for _ in range(100))


@pytest.mark.launch(fixture=lock_step)
def test_joint_states_tf_and_the_marker_show_an_episode():
    with attach() as env, closing(BlockingNode("test", "/rx200")) as ros:
        states, frames = listen(ros, JointState, "joint_states"), listen(ros, TFMessage, "/tf")
        markers = listen(ros, Marker, "goal_marker", LATCHED)
        env.reset()
        ros.wait(lambda: states and ros.node.count_publishers("/tf"), 30, "the topics")
        assert reaches(env)
        arm, end = env.unwrapped.arm, env.unwrapped.arm.backend.stamp_ns

        def ended(headers):
            return any(nanoseconds(one.header.stamp) == end for one in headers)

        ros.wait(lambda: ended(states), 30, "the last joint state")
        ros.wait(lambda: ended(one.transforms[0] for one in frames), 30, "its frames")
        np.testing.assert_array_equal(states[-1].position, arm.position[0])
        assert ros.node.count_publishers("joint_states") == 1
        goal = env.unwrapped.task.goal[0]
        ros.wait(lambda: markers and markers[-1].pose.position.y == goal[1], 30, "the marker")


@pytest.mark.launch(fixture=lock_step)
def test_the_lifecycle_unloads_and_restores_the_controllers():
    from controller_manager_msgs.srv import ListControllers

    def controllers():
        name, request = "controller_manager/list_controllers", ListControllers.Request()
        return [one.state for one in ros.ask(ListControllers, name, request, 30).controller]

    with attach() as env, closing(BlockingNode("test", "/rx200")) as ros:
        assert reaches(env)
        pose = env.unwrapped.arm.position.copy()
        command = ["ros2", "lifecycle", "set", "--no-daemon", "--spin-time=5", "/rx200/arm"]
        subprocess.run([*command, "deactivate"], timeout=60, check=True)
        assert controllers() == ["inactive"]
        for transition, expected in (
            ("cleanup", []),
            ("configure", ["inactive"]),
            ("activate", ["active"]),
        ):
            assert change_state(ros, transition)
            assert controllers() == expected
        np.testing.assert_allclose(env.unwrapped.arm.backend.read().position, pose, atol=1e-4)
        assert reaches(env)


@pytest.mark.launch(fixture=real_time)
def test_in_real_time_steps_take_their_period_and_the_world_goes_on():
    with attach(realtime_mode=True, namespace="live") as env:
        assert reaches(env)
        backend, start = env.unwrapped.arm.backend, time.monotonic()
        for _ in range(6):
            before = env.step(np.zeros(5))[4]["overrun_count"]
        assert time.monotonic() - start >= 0.5
        stamp = backend.stamp_ns
        time.sleep(1)
        backend.read()
        assert backend.stamp_ns > stamp
        assert env.step(np.zeros(5))[4]["overrun_count"] == before + 1


@pytest.mark.launch(fixture=mock_hardware)
def test_mock_hardware_needs_no_gazebo():
    with attach(realtime_mode=True, namespace="cell/mock") as env:
        assert reaches(env)


def test_the_demo_runs_and_the_launch_says_how_to_join():
    with closing(Child("the launch", [*COMMAND, "demo:=true", "namespace:=demo"])) as launch:
        deadline = time.monotonic() + 90
        while "demo-" not in launch.tail() or "finished cleanly" not in launch.tail():
            launch.check()
            assert time.monotonic() < deadline, launch.tail()
            time.sleep(0.2)
        assert "attach=True, namespace='demo')" in launch.tail()


def test_any_id_is_launched_with_its_scene_and_its_own_keys(tmp_path, monkeypatch):
    (tmp_path / "posts.py").write_text(TASK)
    (tmp_path / "config.yaml").write_text("post_height: 0.4")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.syspath_prepend(tmp_path)
    command = [*COMMAND[:-1], "sim.launch.py", "id:=posts:Post-v0", "namespace:=own"]
    with closing(Child("the launch", [*command, f"config:={tmp_path / 'config.yaml'}"])) as launch:
        wait_for(lambda: launch.check() or "gymnasium.make('posts:Post-v0'" in launch.tail())
        with attach(namespace="own") as env, pytest.raises(BackendError, match="obstacle 'post'"):
            env.reset()
        arguments = {"attach": True, "namespace": "own", "config": {"post_height": 0.4}}
        with gymnasium.make("posts:Post-v0", **arguments) as env:
            assert reaches(env)


def test_a_real_id_is_sent_to_the_other_launch_file():
    command = [*COMMAND, "id:=RX200ReacherReal-v0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, "launch it with real.launch.py" in done.stdout) == (1, True)


@pytest.mark.launch(fixture=lock_step)
def test_a_second_simulation_leaves_the_first_its_clock():
    with attach() as first, closing(BlockingNode("test", "/")) as ros:
        first.reset()
        with (
            closing(Child("the launch", [*COMMAND, "namespace:=second"])),
            attach(namespace="second") as second,
        ):
            second.reset()
            for _ in range(50):
                second.step(np.zeros(5))
            for topic, env in (
                ("/clock", first),
                ("/rx200/clock", first),
                ("/second/clock", second),
            ):
                times = listen(ros, Clock, topic)
                ros.wait(lambda times=times: len(times) >= 5, 30, topic)
                stamp = env.unwrapped.arm.backend.stamp_ns
                assert {nanoseconds(one.clock) for one in times} == {stamp}


@pytest.mark.launch(fixture=lock_step)
def test_ros2_param_shows_the_settings():
    with attach() as env, closing(BlockingNode("test", "/rx200")) as ros:
        env.reset()
        request = GetParameters.Request(names=["environment_loop_rate", "hardware"])
        rate, hardware = ros.ask(GetParameters, "arm/get_parameters", request, 30).values
        assert (rate.double_value, hardware.string_value) == (10, "gazebo")


def test_a_bad_configuration_ends_the_launch_with_its_cause(tmp_path):
    (tmp_path / "my config.yaml").write_text("tabel_z: 0")
    command = [*COMMAND, f"config:={tmp_path / 'my config.yaml'}", "namespace:=bad"]
    output = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False).stdout
    assert "unknown key 'tabel_z'; did you mean 'table_z'?" in output
    assert "Traceback" not in output


def test_every_argument_is_described():
    shown = subprocess.check_output([*COMMAND, "--show-args"], text=True, timeout=60)
    for name in ("gui", "rviz", "realtime", "namespace", "config", "use_mock_hardware", "demo"):
        assert f"'{name}':" in shown
    assert "no description given" not in shown
