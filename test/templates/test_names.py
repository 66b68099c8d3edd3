"""An arm whose links and joints have the names that armgym and its backends use themselves."""

import gymnasium
import numpy as np
import pytest

from armgym.core import Setup
from armgym.motion import Router
from armgym.settings.options import Options
from armgym.teaching.steering import towards
from support.bench_arm import arm, new_robot, save

NAMES = {
    "foot": "/base",
    "turret": "world",
    "upper": "marker",
    "fore": "marker#3",
    "hand": "head_mount_kinect2",
    "tool": "table#-1",
    "yaw": "world",
    "lift": "y",
    "bend": "1e3",
    "tilt": "anchor",
    "mount": "&lt;it's&gt;",
}


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    folder, urdf = tmp_path_factory.mktemp("names"), arm()
    for old, new in NAMES.items():
        urdf = urdf.replace(f'"{old}"', f'"{new}"')
    file = new_robot(folder, save(folder, urdf), NAMES["tool"])
    assert file
    return file


@pytest.mark.parametrize(
    "backend",
    [
        "mujoco",
        pytest.param("gazebo", marks=pytest.mark.gazebo),
        pytest.param("ros2", marks=pytest.mark.ros),
    ],
)
def test_it_reaches_and_renders(robot, backend):
    arguments = {"robot": robot, "backend": backend, "render_mode": "rgb_array"}
    with gymnasium.make("RX200ReacherSim-v0", **arguments) as env:
        env.reset(seed=0)
        before = env.render()
        for _ in range(15):
            *_, info = env.step(towards(env.unwrapped.arm, env.unwrapped.task.goal)[0])
        assert info["is_success"]
        assert (env.render() != before).any()


@pytest.mark.moveit
def test_moveit_loads_it_with_the_same_links(robot):
    setup = Setup.load(Options(robot=robot))
    home = setup.robot.home[None]
    with Router(setup) as router:
        assert router.planner.is_free(home[0])
        for link, ours in setup.robot.kinematics.link_poses(home).items():
            np.testing.assert_allclose(router.planner.link_poses(link, home), ours, atol=1e-9)
