"""Stored runs stay what they were, whatever becomes of the defaults and of the original files."""

import json
import shutil
from types import MappingProxyType

import gymnasium
import numpy as np
import pytest
from PIL import Image

pytest.importorskip("stable_baselines3")

import armgym
from armgym.errors import ConfigError
from armgym.model import camera, robot
from armgym.model.robot import Robot
from armgym.paths import CONFIG
from armgym.settings.checking import merged, read_yaml
from armgym.settings.config import Config
from armgym.tasks.reach import Reach, ReachConfig, ReachOptions
from armgym.training import Policy, evaluate, resume
from armgym.training.checkpoint import read_checkpoint
from armgym.training.model_files import ModelFiles
from support.reach import GOAL, JAR, make
from support.runs import FORMAT_1, FORMAT_2, briefly, contents

pytestmark = pytest.mark.train

REAL = "RX200ReacherGoalReal-v0"
FORMATS = pytest.mark.parametrize("runs", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])


@pytest.fixture
def change_defaults(monkeypatch, tmp_path):
    """Changes what armgym ships, as a later release might."""

    def change(**keys):
        shipped = shutil.copytree(CONFIG, tmp_path / "shipped")
        for name, old, new in (
            ("rx200.yaml", "home: {", "home: {waist: 0.3, "),
            ("rx200.urdf.xacro", 'velocity="', 'velocity="1'),
            ("cameras.yaml", "field_of_view: 57", "field_of_view: 80"),
        ):
            text = (shipped / name).read_text()
            assert old in text
            (shipped / name).write_text(text.replace(old, new))
        monkeypatch.setattr(robot, "CONFIG", shipped)
        monkeypatch.setattr(camera, "CONFIG", shipped)
        for schema in (Config, ReachConfig):
            own = {key: keys[key] for key in keys.keys() & schema.model_fields.keys()}
            monkeypatch.setattr(schema, "defaults", merged(read_yaml(schema.defaults), own))
        monkeypatch.setattr(Reach, "options_type", LaterOptions)

    return change


class LaterOptions(ReachOptions):
    __module__ = Reach.__module__
    delta_coeff: float = 0.2
    simple_dense_reward: bool = True


@pytest.fixture
def register():
    before = set(gymnasium.registry)
    yield armgym.register
    for id in gymnasium.registry.keys() - before:
        del gymnasium.registry[id]


@pytest.fixture
def mesh_robot(tmp_path):
    """The file of an RX200 with a textured mesh on its base, soft limits and an odd name."""
    folder = tmp_path / "originals"
    for name in ("meshes", "textures"):
        (folder / name).mkdir(parents=True)
    corners = "v 0 0 0\nv .03 0 0\nv 0 .03 0\nv 0 0 .03\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
    (folder / "meshes/a part.obj").write_text(f"mtllib paint.mtl\nusemtl red\n{corners}")
    (folder / "meshes/paint.mtl").write_text("newmtl red\nmap_Kd ../textures/red.png\n")
    Image.new("RGB", (2, 2), "red").save(folder / "textures/red.png")
    mesh = '<geometry><mesh filename="package://parts/meshes/a part.obj"/></geometry>'
    lost = '<material name="lost"><texture filename="absent.png"/></material>'
    part = f"<visual>{mesh}{lost}</visual><collision>{mesh}</collision></link>"
    urdf = Robot("rx200").urdf.replace("</link>", part, 1)
    soft = '<safety_controller soft_lower_limit="-1" soft_upper_limit="1.5" k_velocity="1"/>'
    urdf = urdf.replace("<limit ", f"{soft}<limit ", 1)
    (folder / "arm.urdf").write_text(urdf.replace('<robot name="', '<robot name="$${x} '))
    profile = (CONFIG / "rx200.yaml").read_text().replace("rx200.urdf.xacro", "arm.urdf")
    (folder / "arm.yaml").write_text(f"{profile}packages: {{parts: .}}\n")
    return folder / "arm.yaml"


def setup_of(env):
    return env.unwrapped.arm.setup


def episode(policy):
    with policy.make_env() as env:
        seen, _ = env.reset(seed=0)
        steps = [env.unwrapped.episodes.sensor.camera, setup_of(env).robot.speed.tolist()]
        for _ in range(15):
            seen, reward, *_ = env.step(policy(seen))
            steps.append((seen.tolist(), reward))
    return steps


@pytest.mark.parametrize("name", ["goal", "dense"])
def test_a_run_of_format_2_still_reaches(name):
    policy = Policy(FORMAT_2 / name)
    with policy.make_env(max_episode_steps=30) as env:
        assert evaluate(policy, env, 10).success_rate == 1


@FORMATS
def test_changed_defaults_do_not_change_a_stored_run(runs, change_defaults):
    before = episode(Policy(runs / "dense"))
    change_defaults(reach_tolerance=0.1, step_reward=-3, position_goal_max={"x": 0.2})
    today = setup_of(make())
    assert (today.config.step_reward, today.options.delta_coeff) == (-3, 0.2)
    assert today.robot.home[0] == 0.3
    assert episode(Policy(runs / "dense")) == before


@FORMATS
def test_a_stored_run_resumes_the_same_after_the_defaults_change(runs, change_defaults, tmp_path):
    first, second = (shutil.copytree(runs / "resumable", tmp_path / name) for name in "ab")
    resume(first, steps=40)
    change_defaults(reach_tolerance=0.1, position_goal_max={"x": 0.2})
    resume(second, steps=40)
    assert read_checkpoint(second)["steps"] == 40
    for name in ("run.json", "policy.npz", "episodes.csv"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
    stored = json.loads((second / "run.json").read_text())
    assert (stored["format"], stored["resolved"]["config"]["reach_tolerance"]) == (2, 0.02)
    assert setup_of(Policy(second).make_env()).robot.path.is_relative_to(second)


@FORMATS
def test_a_key_that_is_added_later_takes_its_default(runs, monkeypatch):
    class LaterConfig(ReachConfig):
        defaults = MappingProxyType({"new_margin": 0.07})
        new_margin: float

    monkeypatch.setattr(Reach, "config_type", LaterConfig)
    for id in (GOAL, REAL):
        assert setup_of(Policy(runs / "goal").make_env(id)).config.new_margin == 0.07


@FORMATS
def test_a_real_id_takes_the_stricter_of_the_stored_and_the_present_limits(runs, change_defaults):
    change_defaults(max_ee_speed_strict=0.1, max_joint_delta_strict=1, safety_z_margin_strict=0.05)
    limits = setup_of(Policy(runs / "goal").make_env(REAL)).config
    assert (limits.max_ee_speed, limits.max_joint_delta) == (0.1, 0.15)
    assert limits.safety_z_margin == 0.05


def test_the_obstacles_that_an_id_is_registered_with_are_never_lost(register, tmp_path):
    for id, real in ("LabSim-v0", False), ("LabReal-v0", True):
        register(id, Reach, goal_conditioned=True, real=real, config={"obstacles": [JAR]})
    trained = briefly(tmp_path, "LabSim-v0", {"config": {"reach_tolerance": 0.03}}, steps=1)
    for env in trained.make_env(), Policy(FORMAT_2 / "goal").make_env("LabReal-v0"):
        assert [box.name for box in setup_of(env).config.obstacles] == ["jar"]


def test_format_1_keeps_the_defaults_of_a_users_own_task(register, tmp_path):
    class WideConfig(ReachConfig):
        reach_tolerance: float = 0.04

    register("Wide-v0", type("Wide", (Reach,), {"config_type": WideConfig}), goal_conditioned=True)
    manifest = shutil.copytree(FORMAT_1 / "goal", tmp_path / "run") / "run.json"
    manifest.write_text(manifest.read_text().replace("RX200ReacherGoalSim-v0", "Wide-v0"))
    assert setup_of(Policy(tmp_path / "run").make_env()).config.reach_tolerance == 0.04


@pytest.mark.parametrize("backend", ["mujoco", pytest.param("ros2", marks=pytest.mark.ros)])
def test_a_moved_run_needs_neither_the_robots_files_nor_the_cameras(mesh_robot, tmp_path, backend):
    lens = mesh_robot.with_name("side.yaml")
    lens.write_bytes(ModelFiles.of({"robot": "rx200", "camera": "zed2"}).files["camera/zed2.yaml"])
    given = {"robot": mesh_robot, "camera": str(lens)}
    original = setup_of(make(GOAL, **given)).robot
    briefly(tmp_path / "old", env=given, steps=1)
    resume(tmp_path / "old", steps=2, env_arguments=given)
    with pytest.raises(ConfigError, match="another robot"):
        resume(tmp_path / "old", steps=3, env_arguments={"robot": "rx200"})
    shutil.rmtree(mesh_robot.parent)
    folder = (tmp_path / "old").rename(tmp_path / "new run")

    assert not any(str(tmp_path).encode() in data for data in contents(folder).values())
    (mesh,) = folder.rglob("a part.obj")
    assert mesh.with_name("paint.mtl").is_file()
    assert (mesh.parent / "../textures/red.png").is_file()
    policy = resume(folder, steps=3)
    with policy.make_env(backend=backend, max_episode_steps=2) as env:
        assert evaluate(policy, env, 1).stopped is None
        assert env.unwrapped.episodes.sensor.camera.field_of_view == 101
        copy = setup_of(env).robot
        assert (copy.soft_lower[0], copy.soft_upper[0]) == (-1, 1.5)
        assert copy.urdf.partition(">")[0] == original.urdf.partition(">")[0]
        for ours, theirs in zip(copy.collisions, original.collisions, strict=True):
            np.testing.assert_array_equal(ours.pose, theirs.pose)
            np.testing.assert_array_equal(ours.size, theirs.size)


def test_a_loaded_policy_outlives_its_folder(tmp_path):
    policy = Policy(shutil.copytree(FORMAT_2 / "goal", tmp_path / "run"))
    shutil.rmtree(tmp_path / "run")
    with policy.make_env(use_kinect=True) as env:
        assert evaluate(policy, env, 1).successes == 1
