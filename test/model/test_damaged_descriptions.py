"""Random damage to random descriptions: each is refused cleanly, or else every engine loads it."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest

from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.settings.options import Options
from armgym.sim.mujoco.spec import build_spec
from support.bench_arm import save
from support.generated_arms import generate
from support.vendor import robot_of

VALUES = ["", "0", "-1", "1e-12", "0 0 0", "1e-9 1e-9 1e-9", "0 1 1", "nan", "fixed", "prismatic"]
COUNT = 36


def damaged(urdf, rng):
    robot = ET.fromstring(urdf.replace(' xmlns="urn:arms"', ""))
    for _ in range(rng.integers(1, 4)):
        family = [(parent, child) for parent in robot.iter() for child in parent]
        parent, child = family[rng.integers(len(family))]
        key = rng.choice([*child.attrib] or ["unknown"])
        match rng.integers(4):
            case 0:
                parent.remove(child)
            case 1:
                parent.append(ET.fromstring(ET.tostring(child)))
            case 2:
                child.attrib.pop(key, None)
            case 3:
                child.set(str(key), str(rng.choice(VALUES)))
    return ET.tostring(robot, encoding="unicode")


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    setups, arms = [], [generate(seed) for seed in range(6)]
    for seed in range(COUNT):
        arm = arms[seed % len(arms)]
        urdf = damaged(arm.urdf, np.random.default_rng(seed))
        try:
            robot = robot_of(save(tmp_path_factory.mktemp("arm"), urdf, arm.files), arm.ee_link)
        except ConfigError:
            continue
        setups.append(Setup.load(Options(robot=robot.path)))
    assert COUNT / 4 < len(setups) < COUNT
    return setups


def test_mujoco_loads_every_joint_of_what_is_accepted(accepted):
    for setup in accepted:
        assert build_spec(setup, visible=True).compile().njnt == len(setup.robot.joints)


@pytest.mark.gazebo
def test_gazebo_loads_every_joint_of_what_is_accepted(accepted):
    from armgym.sim.gazebo.sdf import SdfWorld

    for setup in accepted:
        (model,) = SdfWorld(setup, 0.01, visible=True).arms
        assert {joint.get("name") for joint in model.iter("joint")} >= set(setup.robot.joints)
