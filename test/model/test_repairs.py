"""Placeholders, repeats, soft limits and names that a backend cannot take."""

import xml.etree.ElementTree as ET

import gymnasium
import numpy as np
import pytest

from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.settings.options import Options
from support.bench_arm import PARTS, arm, mesh, save, tool, waist
from support.vendor import robot_of

BALL = '<geometry><sphere radius="0.01"/></geometry>'
RED = '<color rgba="1 0 0 1"/>'


def solid(shape):
    return f"<collision><geometry>{shape}</geometry></collision>"


def soft(lower, upper):
    ends = {"soft_lower_limit": lower, "soft_upper_limit": upper, "k_velocity": 5}
    attributes = " ".join(f'{key}="{end}"' for key, end in ends.items() if end is not None)
    return arm(yaw=waist(more=f"<safety_controller {attributes}/>"))


SAME_ARM = {
    "a sphere of no size": arm(tool=tool(solid('<sphere radius="0"/>'))),
    "a box of no size": arm(tool=tool(solid('<box size="0 0 0"/>'))),
    "empty tags": arm(tool=tool("<inertial/><visual/>" + solid("") + mesh(""))),
    "an empty mesh": arm(tool=tool(mesh("empty.stl", ["collision"]))),
    "a mass of zero": arm(tool=tool('<inertial><mass value="0"/></inertial>')),
    "a link and a joint twice": arm(again=PARTS["upper"] + PARTS["lift"]),
    "a link twice, once bare": arm(again='<link name="upper"/>'),
    "an origin twice": arm(yaw=waist(more='<origin xyz="1 1 1"/>')),
    "an axis that is not a unit": arm(yaw=waist(axis="0 0 5")),
}


@pytest.mark.parametrize("name", SAME_ARM)
def test_a_placeholder_or_a_repeat_does_not_change_the_arm(name, tmp_path):
    robot = robot_of(save(tmp_path, SAME_ARM[name], {"empty.stl": bytes(84)}))
    assert robot.urdf == robot_of(save(tmp_path, arm())).urdf


@pytest.mark.parametrize("speed", ["0.0e+00", "-1", "inf", ""])
def test_an_unknown_speed_is_one_radian_a_second(speed, tmp_path):
    robot = robot_of(save(tmp_path, arm().replace('velocity="2"', f'velocity="{speed}"')))
    assert robot.speed.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("inertia", "ixx"),
    [
        ("", 2e-5),
        ('<inertia ixx="3e-6" iyy="3e-6" izz="3e-6"/>', 3e-6),
        ('<inertia ixx="nan" iyy="3e-6" izz="3e-6"/>', 2e-5),
        ('<inertia ixx="300" iyy="300" izz="300"/>', 2e-5),
    ],
)
def test_an_incomplete_inertia_is_completed_and_the_mass_is_kept(inertia, ixx, tmp_path):
    text = arm(tool=tool(f'<inertial><mass value="0.02"/>{inertia}</inertial>'))
    inertial = ET.fromstring(robot_of(save(tmp_path, text)).urdf).find(
        "link[@name='tool']/inertial"
    )
    assert float(inertial.find("mass").get("value")) == 0.02
    assert float(inertial.find("inertia").get("ixx")) == pytest.approx(ixx)


def test_a_flat_solid_is_kept_a_millimetre_thick(tmp_path):
    robot = robot_of(save(tmp_path, arm(tool=tool(solid('<box size="0.1 0.2 0"/>')))))
    assert robot.collisions[-1].size.tolist() == [0.1, 0.2, 0.001]


def test_a_link_whose_only_solid_is_empty_is_solid_where_it_is_seen(tmp_path):
    text = arm(tool=tool(f"<visual>{BALL}</visual>" + mesh("empty.stl", ["collision"])))
    ball = robot_of(save(tmp_path, text, {"empty.stl": b""})).collisions[-1]
    assert (ball.name, ball.kind) == ("tool", "sphere")


@pytest.mark.parametrize(
    ("visual", "shared"),
    [
        (f'{BALL}<material name="m"/>', f'<material name="m">{RED}</material>' * 2),
        (f'{BALL}<material name="">{RED}<texture filename=""/></material>', ""),
        (f'{BALL}<material>{RED}<texture filename="package://absent/a.png"/></material>', ""),
        (f'{BALL}<material name="m"><color rgba="255 0 0"/></material>', '<material name="m"/>'),
        (BALL.replace("</geo", f'<material name="m">{RED}</material></geo'), ""),
        (BALL + RED, ""),
    ],
)
def test_a_colour_is_found_wherever_it_is_written(visual, shared, tmp_path):
    robot = robot_of(save(tmp_path, arm(tool=tool(f"<visual>{visual}</visual>"), more=shared)))
    assert robot.visuals[-1].colour == (1, 0, 0, 1)


def test_a_shape_with_no_colour_is_given_the_same_grey_for_every_renderer(tmp_path):
    urdf = ET.fromstring(robot_of(save(tmp_path, arm())).urdf)
    assert [colour.get("rgba") for colour in urdf.iter("color")] == ["0.5 0.5 0.5 1.0"] * 5


@pytest.mark.parametrize(
    ("lower", "upper", "travel"),
    [(-0.8, 0.8, (-0.78, 0.78)), (0.5, None, (0.52, 2.98)), (0, 0, (-2.98, 2.98))],
)
def test_the_arm_stays_inside_its_soft_limits(lower, upper, travel, tmp_path):
    path = robot_of(save(tmp_path, soft(lower, upper)), home={"lift": 0.3, "bend": 1.6}).path
    anywhere = {f"workspace_{end}": dict.fromkeys("xyz", x) for end, x in (("min", -1), ("max", 1))}
    with gymnasium.make("RX200ReacherSim-v0", robot=path, backend="mujoco", config=anywhere) as env:
        env.reset(seed=0)
        for sign, end in zip((-1, 1), travel, strict=True):
            for _ in range(45):
                env.step(np.array([3 * sign, 0, 0, 0], np.float32))
            assert env.unwrapped.arm.position[0, 0] == pytest.approx(end, abs=1e-3)


def test_a_stored_robot_loads_as_the_same_robot_with_its_soft_limits(tmp_path):
    robot = robot_of(save(tmp_path, soft(-0.8, None)))
    again = robot_of(save(tmp_path, ET.tostring(robot.to_store(), encoding="unicode")))
    assert again.urdf == robot.urdf
    assert (again.soft_lower[0], again.soft_upper[0]) == (-0.8, 3)


def test_soft_limits_that_leave_no_travel_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="<safety_controller> of yaw leaves it no travel"):
        robot_of(save(tmp_path, soft(4, 5)))


def test_only_names_that_a_backend_cannot_take_change_and_the_robots_file_may_use_the_old(tmp_path):
    text = arm()
    for old, new in {"yaw": "world", "lift": "a::b", "bend": "a_b_joint", "tilt": "4"}.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    robot_of(file := save(tmp_path, text.replace('"tool"', '"/tool"')), "/tool")
    with (path := file.with_name("robot.yaml")).open("w") as yaml:
        yaml.write("{name: a, description: arm.urdf, ee_link: /tool, home: {'a::b': 0.2, 4: 0.4}}")
    robot = Setup.load(Options(robot=path)).robot
    assert robot.joints == ("world_joint", "a_b_joint_2", "a_b_joint", "4")
    assert (robot.profile.ee_link, robot.home.tolist()) == ("tool_link", [0, 0.2, 0, 0.4])


def test_the_cameras_tf_frames_give_way_to_a_link_of_the_same_name(tmp_path):
    text = arm().replace('"hand"', '"head_mount_kinect2_optical_frame"')
    setup = Setup.load(Options(robot=robot_of(save(tmp_path, text)).path, use_kinect=True))
    assert setup.camera.optical_frame == "armgym_head_mount_kinect2_optical_frame"
