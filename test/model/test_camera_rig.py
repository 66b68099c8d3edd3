"""Mounts, and several cameras together."""

import itertools

import gymnasium
import numpy as np
import pytest
import yaml

from armgym.errors import ConfigError
from armgym.model.camera import FAR, NEAR
from support.contact import PICK, make
from support.reach import PLAIN

MINE = {
    "size": [64, 48],
    "field_of_view": 60,
    "position": [0, 0, 0],
    "rpy": [0, 0, 0],
    "frame": "mine",
    "rgb_topic": "/mine/color",
    "depth_topic": "/mine/depth",
}

# An arm whose tip points along its own z, as most makers' do, and at home along the base's x
Z_AHEAD = """<robot name="boom"><link name="base"/><link name="boom"/><link name="tip"/>
<joint name="turn" type="revolute"><parent link="base"/><child link="boom"/>
  <origin xyz="0 0 0.3"/><axis xyz="0 0 1"/><limit lower="-2" upper="2" effort="1" velocity="1"/>
</joint>
<joint name="flange" type="fixed"><parent link="boom"/><child link="tip"/>
  <origin xyz="0.4 0 0" rpy="1.5707963267949 0 1.5707963267949"/></joint></robot>"""


def write(tmp_path, name="mine", **changes):
    (path := tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(MINE | changes))
    return path


def setup_of(camera, id=PLAIN, **arguments):
    return make(id, camera=camera, observation_mode="rgb", **arguments).unwrapped.arm.setup


def test_the_wrist_camera_sits_behind_and_above_the_tip_whatever_its_axes(tmp_path):
    (tmp_path / "boom.urdf").write_text(Z_AHEAD)
    (robot := tmp_path / "boom.yaml").write_text("{name: b, description: boom.urdf, ee_link: tip}")
    setup = setup_of("wrist", robot=robot)
    camera = setup.camera.at(setup.robot, np.array([np.pi / 2]))
    assert camera.position == pytest.approx((0, 0.4 - 0.065, 0.3 + 0.08))
    assert camera.rpy == pytest.approx((0, 0.52, np.pi / 2))


def test_a_camera_that_moves_projects_nothing_without_the_joints():
    with pytest.raises(ConfigError, match=r"camera\.at\("):
        setup_of("wrist").camera.project(np.zeros(3))


def test_wherever_the_cube_starts_the_wrist_camera_has_it_in_view_at_84_by_84():
    env = make(camera="wrist", observation_mode="rgb", config={"image_size": (84, 84)}).unwrapped
    setup, config = env.arm.setup, env.task.config
    corners = np.array([*itertools.product(config.cube_start_x, config.cube_start_y, [0.015])])
    pixels = setup.camera.at(setup.robot, env.task.start_pose[0]).project(corners)[:, :2]
    assert 0 < pixels.min() < pixels.max() < 83


def test_the_near_plane_cuts_nothing_from_the_wrist_cameras_view():
    """By geometry: a renderer shows no sign of what it has clipped."""
    setup = setup_of("wrist", PICK)
    robot, grid = setup.robot, np.array([*itertools.product(np.linspace(-0.5, 0.5, 15), repeat=3)])
    for opening in (-1, 1):
        joints = robot.gripper.at(robot.home[None], opening)
        camera, links = setup.camera.at(robot, joints[0]), robot.kinematics.link_poses(joints)
        for shape in robot.visuals:
            pose = links[shape.name][0] @ shape.pose
            seen = camera.project(grid * shape.size @ pose[:3, :3].T + pose[:3, 3])
            in_view = ((seen > 0) & (seen < (*camera.size, FAR))).all(axis=1)
            assert (seen[in_view, 2] > NEAR).all(), shape.name


@pytest.mark.parametrize(
    ("link", "position"),
    [
        ("base_link", (0, 0.2, 0.3)),
        ("upper_arm_link", (0, 0.2, 0.3 - 0.10457)),
        ("gripper_bar_link", (-0.358, 0.2, 0.3 - 0.30457)),  # fixed to a link that moves
    ],
)
def test_a_camera_on_a_link_sees_what_a_fixed_one_in_its_place_does(tmp_path, link, position):
    lens = {"rpy": [0.1, 0.6, -0.5]}
    fixed = write(tmp_path, "fixed", position=[0, 0.2, 0.3], **lens)
    names = {"frame": "other", "rgb_topic": "/other/color", "depth_topic": "/other/depth"}
    mounted = write(tmp_path, link=f"rx200/{link}", position=list(position), **lens, **names)
    with make(PLAIN, camera=[fixed, mounted], observation_mode="rgbd+state") as env:
        seen, _ = env.reset(seed=0)
        assert seen["mine_depth_image"] == pytest.approx(seen["depth_image"], abs=1e-3)
        seen, *_ = env.step(np.ones(5, np.float32))
        moved = abs(seen["mine_depth_image"] - seen["depth_image"]).mean() > 0.005
        assert moved == (link != "base_link")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"link": "rx200/wrist"}, "mine.yaml: unknown link .* did you mean 'rx200/wrist_link'"),
        ({"link": "rx200/wrist_link", "end_effector": True}, "not both"),
        ({"frame": "wrist_camera"}, "wrist and mine both use the TF frame wrist_camera"),
        ({"rgb_topic": "/wrist_camera/rgb/image_raw"}, "both use the topic .*/rgb/image_raw"),
        ({"rgb_topic": "/wrist_camera/rgb/other"}, "both use the topic .*/rgb/camera_info"),
    ],
)
def test_a_bad_mount_or_a_shared_ros_name_is_refused(tmp_path, changes, message):
    with pytest.raises(ConfigError, match=message):
        make(PLAIN, camera=["wrist", write(tmp_path, **changes)])


@pytest.mark.parametrize(
    ("camera", "message"),
    [
        (["wrist", "wrist"], "two cameras are called 'wrist'"),
        (["wrist", "mine/wrist.yaml"], "two cameras are called 'wrist'"),
        (["kinect", "writs"], "did you mean 'wrist'"),
        ([], "1 to 8 cameras, not 0"),
        ([f"{number}.yaml" for number in range(9)], "1 to 8 cameras, not 9"),
        (["kinect", 2], "a name, a path or a list of them"),
        ({"kinect", "wrist"}, "a name, a path or a list of them"),  # a set has no first
    ],
)
def test_a_bad_list_of_cameras_is_refused(camera, message):
    with pytest.raises(ConfigError, match=message):
        gymnasium.make(PLAIN, camera=camera)
