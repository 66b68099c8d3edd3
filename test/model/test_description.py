import shutil
import xml.etree.ElementTree as ET

import gymnasium
import numpy as np
import pytest

from armgym.errors import ConfigError
from armgym.model.description import file_of
from support.vendor import joint, link, robot_of, write_scara, write_seven_joints, write_urdf

ARM = (link("base"), joint("a", "base", "upper"), link("upper"), joint("b", "upper", "tool"))
TOOL = link("tool")


@pytest.fixture
def acme(tmp_path):
    return write_seven_joints(tmp_path)


def finger(name, mimic=""):
    return link(f"{name}_tip") + joint(name, "tool", f"{name}_tip", more=mimic)


def with_mesh(address):
    mesh = f'<geometry><mesh filename="{address}"/></geometry>'
    return f'<link name="tool"><collision>{mesh}</collision></link>'


def test_an_unbuilt_checkout_gives_an_arm_that_stands_on_its_own_base(acme, capfd):
    robot = robot_of(acme, xacro_arguments={"tool": "0.2"})
    assert robot.joints == ("j1", "j2", "j3", "j4", "j5", "j6", "j7", "left", "right")
    assert (robot.dof, robot.kinematics.base_link) == (7, "base")
    assert robot.mimics == {"right": ("left", 1, 0)}
    np.testing.assert_allclose(
        robot.kinematics.ee_position(np.zeros((1, 7))), [(0, 0, 1.08)], atol=1e-12
    )
    assert capfd.readouterr().err == ""


def test_the_urdf_has_no_vendors_tags_and_only_addresses_that_need_no_ros(acme):
    urdf = ET.fromstring(robot_of(acme).urdf)
    assert {element.tag for element in urdf} == {"link", "joint"}
    assert urdf.find("link/collision/geometry/mesh") is None
    addresses = [mesh.get("filename") for mesh in urdf.iter("mesh")]
    assert len(addresses) == 4
    assert all(each.startswith("file:///") and file_of(each).is_file() for each in addresses)


def test_a_package_is_found_where_it_is_installed_or_where_it_is_given(acme, tmp_path, monkeypatch):
    installed = shutil.move(tmp_path / "macros", tmp_path / "install/share/acme_macros")
    with pytest.raises(ConfigError, match="cannot find the package 'acme_macros'"):
        robot_of(acme)
    assert robot_of(acme, packages={"acme_macros": str(installed)}).dof == 7
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert robot_of(acme).dof == 7


def test_a_urdf_that_was_expanded_on_another_machine_finds_its_meshes_here(acme):
    stale = with_mesh("file:///their_ws/install/share/acme_description/meshes/palm.obj")
    robot = robot_of(write_urdf(acme.parent, *ARM, stale))
    np.testing.assert_allclose(robot.collisions[-1].size, (0.04, 0.08, 0.06))


def test_a_world_that_hangs_the_arm_upside_down_stays_the_base_frame(tmp_path):
    mount = joint("mount", "world", "base", "0 0 1", "fixed").replace(
        'xyz="0 0 1"/><axis', 'xyz="0 0 1" quat_xyzw="1 0 0 0"/><axis'
    )
    robot = robot_of(write_urdf(tmp_path, '<link name="world"/>', mount, *ARM, TOOL))
    assert robot.kinematics.base_link == "world_link"
    np.testing.assert_allclose(robot.kinematics.ee_position([(0, 0)]), [(0, 0, 0.8)], atol=1e-12)


def test_links_that_are_only_seen_are_solid_too(tmp_path):
    robot = robot_of(write_scara(tmp_path))
    assert [solid.name for solid in robot.collisions] == ["base", "upper", "fore", "quill", "tool"]


def test_a_joint_whose_limits_leave_out_zero_starts_inside_them_and_moves_both_ways(tmp_path):
    file = write_urdf(tmp_path, *ARM[:3], joint("b", "upper", "tool", limits=(-3, -0.1)), TOOL)
    robot = robot_of(file)
    assert robot.home[1] == pytest.approx(-0.14)
    assert (robot.action_low[1], robot.action_high[1]) == (-3, 3)
    with pytest.raises(ConfigError, match="both sides of zero"):
        robot_of(file, action_range={"b": (-3, -0.1)})


def test_a_mimic_of_a_mimic_follows_the_free_joint(tmp_path):
    third = finger("third", '<mimic joint="second" multiplier="-1" offset="0.5"/>')
    second = finger("second", '<mimic joint="first" multiplier="2" offset="0.1"/>')
    file = write_urdf(tmp_path, *ARM, TOOL, third, second, finger("first"))
    robot = robot_of(file, home={"first": 0.3})
    np.testing.assert_allclose(robot.home[2:], (-0.2, 0.7, 0.3))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ((TOOL, finger("rod", '<mimic joint="a"/>')), "rod mimics a, .* not supported"),
        ((TOOL, finger("f", '<mimic joint="nobody"/>')), "unknown moving joint 'nobody'"),
        ((TOOL, finger("f", '<mimic joint="g"/>'), finger("g", '<mimic joint="f"/>')), "circle"),
        ((TOOL, link("x"), joint("puck", "tool", "x", kind="planar")), "puck is planar"),
        ((TOOL, link("x"), joint("stiff", "tool", "x", limits=(0, 0))), "stiff needs a <limit>"),
        ((TOOL, link("adrift")), "one root link"),
        ((TOOL, joint("dangling", "tool", "absent")), "dangling .* 'absent'"),
        ((TOOL, joint("loop", "base", "tool")), "tool is the child of two joints"),
        ((TOOL, link("tool", "1 1 1")), "two different links are called 'tool'"),
        ((with_mesh("absent.stl"),), "absent.stl does not exist"),
        ((with_mesh("arm.urdf"),), "arm.urdf should be one of .dae, .obj, .stl"),
        ((TOOL.replace("box size", "capsule size"),), "capsule"),
        ((TOOL.replace("<origin", '<origin quat_xyzw="0 0 0 0"'),), "quaternion .* length 0"),
        ((TOOL, "<link"), "arm.urdf"),
        ((TOOL, " " * (4 << 20)), "4 MiB"),
    ],
)
def test_what_cannot_be_supported_is_refused_by_name(parts, message, tmp_path):
    with pytest.raises(ConfigError, match=message):
        robot_of(write_urdf(tmp_path, *ARM, *parts))


def test_a_mimic_joint_on_the_way_to_the_end_effector_is_refused(tmp_path):
    file = write_urdf(tmp_path, *ARM, TOOL, finger("f"), finger("g", '<mimic joint="f"/>'))
    with pytest.raises(ConfigError, match="g mimics f, and one of them moves ee_link"):
        robot_of(file, "g_tip")


def test_a_home_in_which_the_arm_hits_itself_is_refused_unless_those_links_never_collide(tmp_path):
    file = write_scara(tmp_path)
    file.write_text(file.read_text().replace("2.4", "3.2"))

    def reset(**keys):
        path = robot_of(file, home={"elbow": 3.1}, **keys).path
        with gymnasium.make("RX200ReacherSim-v0", robot=path, backend="mujoco") as env:
            env.unwrapped.arm.start()

    with pytest.raises(ConfigError, match=r"home pose is not safe: \w+ would hit base"):
        reset()
    reset(never_collide=[("base", other) for other in ("fore", "quill", "tool")])
    with pytest.raises(ConfigError, match="unknown link 'bass'"):
        reset(never_collide=[("bass", "fore")])
