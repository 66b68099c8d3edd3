import itertools
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import trimesh
from hatchling.builders.wheel import WheelBuilder
from PIL import Image

from armgym.cli import main
from armgym.model.robot import Robot
from armgym.teaching.steering import towards
from support.bench_arm import arm, block, hinge, mesh, save, tool, waist
from support.vendor import link, write_scara, write_seven_joints


@pytest.fixture
def here(tmp_path, monkeypatch):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    return folder


def new_robot(file, ee_link="tool", *more):
    return main(["new", "robot", "my_arm", "--urdf", str(file), "--ee-link", ee_link, *more])


def test_every_package_builds_and_its_tests_pass_as_they_stand_on_the_wheel(packages, tmp_path):
    for folder in packages.values():
        (wheel,) = WheelBuilder(str(folder)).build(directory=str(tmp_path), versions=["standard"])
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tmp_path / "site")
    (tmp_path / "pytest.ini").touch()
    path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", "pytest.ini", *packages.values()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout
    assert " 31 passed" in run.stdout


@pytest.mark.parametrize(("name", "lines"), [("tracker", 80), ("stacker", 100), ("avoider", 100)])
def test_an_example_task_is_short(name, lines, packages):
    files = (packages[name] / "src").rglob("*.py")
    assert 0 < sum(len(file.read_text().splitlines()) for file in files) < lines


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere")])
def test_nothing_is_overwritten(make, here, capsys):
    make(here / "my_task")
    before = (here / "my_task").lstat()
    assert main(["new", "task", "my_task"]) == 1
    assert "cannot create my_task: File exists" in capsys.readouterr().err
    assert (here / "my_task").lstat() == before


@pytest.mark.parametrize(
    "name", ["../up", "My Task", "a-b", "1st", "", "x" * 41, "class", "json", "armgym", "a\n"]
)
def test_a_name_that_could_not_be_imported_is_refused_and_nothing_is_left(name, here, capsys):
    assert main(["new", "task", name]) == 1
    assert repr(name) in capsys.readouterr().err
    assert list(here.parent.rglob("*")) == [here]


def test_a_robot_that_is_refused_leaves_nothing(here, capsys):
    file = write_scara(here.parent)
    assert new_robot(file, "tol") == 1
    assert "did you mean 'tool'?" in capsys.readouterr().err
    assert new_robot(file, "upper") == 1
    assert "the origin of upper stays at one point" in capsys.readouterr().err
    assert not list(here.iterdir())


def test_a_mesh_is_copied_with_the_files_that_it_names_and_no_others(here):
    file = write_seven_joints(here.parent / "vendor")
    meshes = file.parents[1] / "meshes"
    (meshes / "palm.obj").write_text("mtllib skin.mtl\n" + (meshes / "palm.obj").read_text())
    (meshes / "skin.mtl").write_text("newmtl skin\nmap_Kd logo.png\n")
    for name in ("logo.png", "holiday.png"):
        Image.new("RGB", (2, 2)).save(meshes / name)
    assert new_robot(file) == 0
    copied = {each.name for each in here.glob("my_arm/src/my_arm/meshes/*/*")}
    assert copied == {"drum.STL", "bar.dae", "palm.obj", "skin.mtl", "logo.png"}


def test_two_sliding_fingers_become_a_gripper(packages):
    acme, scara = (
        Robot(packages[name] / "src" / name / "robot.yaml") for name in ("acme", "scara")
    )
    assert (acme.gripper.force, acme.gripper.gaps) == (5, pytest.approx((0.01, 0.07)))
    assert scara.gripper is None


def test_fingers_that_slide_the_same_way_are_no_gripper(here):
    file = write_seven_joints(here.parent / "vendor")
    (macros,) = (here.parent / "vendor").rglob("macros.xacro")
    macros.write_text(macros.read_text().replace('xyz="0 ${side} 0"', 'xyz="0 1 0"'))
    assert new_robot(file) == 0
    assert Robot(here / "my_arm/src/my_arm/robot.yaml").gripper is None


def test_names_and_paths_stay_text(here):
    odd = "t: \"o\" & 'o' #${1+1} $(env HOME) $name ü"
    file = write_seven_joints(here.parent / "a b&c")
    escaped = odd.replace("&", "&amp;").replace('"', "&quot;").replace("${", "$${")
    escaped = escaped.replace("$(", "$$(")
    renamed = file.read_text().replace('link="tool"', f'link="{escaped}"')
    renamed = renamed.replace('<link name="tool"/>', link(escaped)).replace('"j1"', '"no"')
    file.write_text(renamed, "utf-8")
    assert new_robot(file, odd, "--xacro-arg", "tool:=0.15") == 0
    robot = Robot(here / "my_arm/src/my_arm/robot.yaml")
    assert (robot.profile.ee_link, robot.joints[0]) == (odd, "no")
    assert robot.kinematics.tree.tip[2] == pytest.approx(0.15)


HUGE = trimesh.creation.box([40, 40, 40]).export(file_type="stl")
REFUSED = {
    "a tip on the last axis": (arm(), "fore", "the origin of fore moves only on a surface"),
    "millimetres": (arm().replace("0 0 0.2", "0 0 200"), "tool", "lengths must be in metres"),
    "a mesh in millimetres": (arm(tool=tool(mesh("huge.stl"))), "tool", "tool is 40 m long"),
    "a link in the table": (arm(yaw=waist("0 0 -0.02")), "tool", "turret is at least 0.020 m in"),
    "a damaged visual": (
        arm(tool=tool(mesh("cut.stl", ["visual"]) + mesh("huge.stl", ["collision"]))),
        "tool",
        "export/cut.stl: it is cut short",
    ),
    "stiff joints": (
        re.sub(r'(lower="-|upper=")[\d.]+', r"\g<1>0.05", arm()),
        "tool",
        "within the limits of yaw (-0.05 to 0.05)",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_robot_is_refused_in_one_line_by_its_real_cause(name, here, capfd):
    urdf, ee_link, cause = REFUSED[name]
    file = save(here.parent / "export", urdf, {"huge.stl": HUGE, "cut.stl": HUGE[:-9]})
    assert new_robot(file, ee_link) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
    assert not list(here.iterdir())


def test_colours_in_other_folders_are_copied_and_drawn(here):
    ball = trimesh.creation.icosphere(1, 0.03).export(file_type="obj")
    files = {
        "meshes/ball.obj": f"mtllib ../skins/ball.mtl\nusemtl skin\n{ball}".encode(),
        "skins/ball.mtl": b"newmtl skin\nKd 0 1 0\nmap_Kd -s 1 1 1 images\\logo.png\n",
        "skins/images/logo.png": b"image",
    }
    export = here.parent / "export"
    assert new_robot(save(export, arm(tool=tool(mesh("meshes/ball.obj"))), files)) == 0
    shutil.rmtree(export)
    assert list(here.glob("my_arm/src/my_arm/meshes/*/skins/images/logo.png"))
    robot = here / "my_arm/src/my_arm/robot.yaml"
    with gymnasium.make(
        "RX200ReacherSim-v0", robot=robot, backend="mujoco", render_mode="rgb_array"
    ) as env:
        env.reset(seed=0)
        red, green, blue = env.render().astype(int).transpose(2, 0, 1)
    assert np.count_nonzero(green > red + blue + 50) > 100


def test_the_generated_figures_keep_to_soft_limits(here):
    soft = '<safety_controller soft_lower_limit="-0.3" soft_upper_limit="0.2"/>'
    assert new_robot(save(here.parent, arm(yaw=waist(more=soft)))) == 0
    robot = Robot(here / "my_arm/src/my_arm/robot.yaml")
    assert (robot.soft_lower[0], robot.soft_upper[0]) == (-0.3, 0.2)
    corner = robot.profile.config["position_goal_max"]
    assert np.arctan2(corner["y"], corner["x"]) < 0.2


def test_on_a_palm_sized_arm_an_agent_that_ignores_the_goal_fails(here):
    palm = arm(
        foot=block("foot", 0.015, 0.03, 0.05),
        turret=block("turret", 0.01, 0.02, 0.03),
        upper=block("upper", 0.06, 0.08, 0.045),
        fore=block("fore", 0.02, 0.04, 0.03),
        hand=block("hand", 0.04, 0.08, 0.045),
        yaw=waist("0 0.08 0.04"),
        lift=hinge("lift", "turret", "upper", "0 0 0.015", most=3),
        bend=hinge("bend", "upper", "fore", "0 0 0.11", most=3),
        tilt=hinge("tilt", "fore", "hand", "0 0 0.04", "0 0 1", 3),
    )
    assert new_robot(save(here.parent, palm), "hand") == 0
    robot = here / "my_arm/src/my_arm/robot.yaml"
    with gymnasium.make("RX200ReacherSim-v0", robot=robot, backend="mujoco") as env:
        task, wins = env.unwrapped.task, {"blind": 0, "seeing": 0}
        for seed, agent in itertools.product(range(20), wins):
            env.reset(seed=seed)
            point = task.goal if agent == "seeing" else np.mean(task.box, axis=0)
            for _ in range(20):
                *_, info = env.step(towards(env.unwrapped.arm, point)[0])
            wins[agent] += info["is_success"]
    assert wins["seeing"] == 20
    assert wins["blind"] <= 3
