"""`sim.launch.py demo:=true`, for tasks with a scripted expert."""

import json
import sys
from contextlib import closing

import gymnasium
import numpy as np
import pytest

pytest.importorskip("launch_pytest")

import launch_pytest
from controller_manager_msgs.srv import ListControllers
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, RegisterEventHandler
from launch.event_handlers import OnProcessExit
from visualization_msgs.msg import MarkerArray

import armgym
from armgym import cli, launching
from armgym.errors import ConfigError
from armgym.paths import EXAMPLES, LAUNCH
from armgym.ros.blocking_node import BlockingNode
from support.real_rig import wait_for
from support.stacks import listen, own_domain

pytestmark = pytest.mark.ros

PICK = "RX200PnPSim-v0"
DEFAULTS = {"hardware": "gazebo", "discovery": "LOCALHOST", "demo": "true"}
DEFAULTS |= dict.fromkeys(("realtime", "gui", "rviz"), "false")


@pytest.fixture(scope="module", autouse=True)
def domain():
    with own_domain():
        yield


@pytest.fixture
def exits():
    """The exit code of each process of the launch that has ended, by name."""
    return {}


@pytest.fixture
def own_tasks(monkeypatch):
    names, registered = ("stacker", "tracker"), set(gymnasium.registry)
    for name in names:
        monkeypatch.syspath_prepend(EXAMPLES / "extending" / name / "src")
    yield
    for id in gymnasium.registry.keys() - registered:
        del gymnasium.registry[id]
    for name in names:
        sys.modules.pop(name, None)


@launch_pytest.fixture
def picking(domain, exits):
    def note(event, context):
        exits[event.process_name.rpartition("-")[0]] = event.returncode

    arguments = {"id": PICK, "demo": "true"}.items()
    return LaunchDescription(
        [
            RegisterEventHandler(OnProcessExit(on_exit=note)),
            IncludeLaunchDescription(str(LAUNCH / "sim.launch.py"), launch_arguments=arguments),
        ]
    )


@pytest.mark.launch(fixture=picking)
def test_the_expert_picks_through_ros2_control_and_the_scene_follows_the_cube(exits):
    with closing(BlockingNode("test", "/rx200")) as ros:
        scenes = listen(ros, MarkerArray, "scene")
        wait_for(lambda: exits, 200)
        assert exits == {"demo": 0}  # which it gives only if it solved every episode

        name, request = "controller_manager/list_controllers", ListControllers.Request()
        (controller,) = ros.ask(ListControllers, name, request, 30).controller
        assert controller.type == "joint_trajectory_controller/JointTrajectoryController"
        assert "left_finger/position" in controller.claimed_interfaces

        def shows(cube):
            where = [one.markers[0].pose.position for one in scenes[-1:]]
            return any(np.allclose((p.x, p.y, p.z), cube, atol=1e-4) for p in where)

        with gymnasium.make(PICK, attach=True) as env:
            expert, task = armgym.Expert(env), env.unwrapped.task
            observation, _ = env.reset(options={"cube": [0.2, -0.05, 0], "goal": [0.25, 0.1, 0.12]})
            ros.wait(lambda: shows((0.2, -0.05, 0.015)), 30, "the cube on the table")
            for _ in range(40):
                observation, *_ = env.step(expert(observation))
            assert task.cube[0, 2] > 0.1
            ros.wait(lambda: shows(task.cube[0]), 30, "the cube in the air")
        assert (scenes[-1].markers[0].ns, scenes[-1].markers[0].scale.x) == ("cube", 0.03)


def test_the_demo_of_a_users_id_takes_the_arguments_of_the_launch(own_tasks, tmp_path):
    given = {"id": "stacker:StackerSim-v0", "loop_rate": "20", "action_speed": "0.05"}
    launching.prepare(tmp_path, DEFAULTS | given | {"servos": "compliant", "rviz": "true"})
    flags = json.loads((tmp_path / "demo.yaml").read_text())
    assert {"--id=stacker:StackerSim-v0", "--loop-rate=20", "--slow"} <= set(flags)
    flags.remove("--slow")
    assert cli.main(["demo", "--backend=mujoco", "--episodes=1", "--no-render", *flags]) == 0


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"id": "tracker:TrackerSim-v0"}, "TrackerTask defines no `expert`"),
        ({"id": PICK, "hardware": "mock"}, "mock hardware moves no objects"),
        ({"id": PICK, "loop_rate": "15"}, "the scripted expert.* whole number of loop periods"),
        ({"id": "RX200ReacherSim-v0", "servos": "compliant"}, "reacher.* servos is ideal in the"),
    ],
)
def test_a_demo_that_cannot_fit_its_stack_says_why(given, why, own_tasks, tmp_path):
    with pytest.raises(ConfigError, match=f"demo:=true .*{why}"):
        launching.prepare(tmp_path, DEFAULTS | given)
