"""Links near the table that only an upright waist, or another level joint, moves."""

import numpy as np
import pytest

from armgym.model.safety import SAFE, Safety
from armgym.model.scene import Scene
from armgym.settings.config import Config
from support.bench_arm import arm, block, hinge, save, waist
from support.chains import Reference
from support.vendor import link, robot_of

CONFIG = Config.load(None, "", {})
SIDEWAYS = link("turret", "0.04 0.06 0.04", "0 0.03 0")
RAIL = hinge("rail", "floor", "foot", "0 0 0.001", most=0.3).replace("revolute", "prismatic")

LOW_WAISTS = {
    "upright": arm(yaw=waist("0 0 0.02")),
    "upside down": arm(
        yaw=waist("0 0 0.08", rpy="3.14 0 0"),
        lift=hinge("lift", "turret", "upper", "0 0 -0.02", rpy="3.14 0 0"),
    ),
    "on its side": arm(
        turret=SIDEWAYS,
        yaw=waist("0 0 0.02", "0 1 0", rpy="1.5708 0 0"),
        lift=hinge("lift", "turret", "upper", "0 0.08 0", rpy="-1.5708 0 0"),
    ),
    "on a rail": arm(yaw=waist("0 0 0.02"), floor='<link name="floor"/>', rail=RAIL),
}


def checked(folder, urdf):
    robot = robot_of(save(folder, urdf))
    return robot, Safety(robot, CONFIG, Scene())


@pytest.mark.parametrize("name", LOW_WAISTS)
def test_a_low_link_may_turn_however_its_frame_is_written(name, tmp_path):
    robot, safety = checked(tmp_path, LOW_WAISTS[name])
    turned = robot.home + 2.0 * (np.array(robot.joints) == "yaw")
    assert robot.kinematics.has_upright_waist == (name != "on a rail")
    assert safety.gaps([robot.home, turned])[:, 6:].min() > 0
    assert safety.check([robot.home], [turned], workspace=False) == SAFE


@pytest.mark.parametrize(("tilt", "height"), [(0.009, 0.001), (0.3, 0.05)])
def test_a_tilted_waist_cannot_dip_its_own_link_into_the_table(tilt, height, tmp_path):
    boom = link("turret", "0.3 0.02 0.02", "0.15 0 0.01")
    urdf = arm(turret=boom, yaw=waist(f"0 0 {height}", rpy=f"0 {-tilt} 0"))
    robot, safety = checked(tmp_path, urdf)
    turned = np.array([[3.0, 0, 0, 0]])
    assert (Reference(urdf, robot.joints).pose("turret", turned) @ (0.3, 0, 0, 1))[0, 2] < -0.001
    (verdict,) = safety.check([robot.home], turned, workspace=False)
    assert safety.failures[verdict].message.startswith("turret would come within")


def test_a_dip_half_way_through_a_turn_of_a_nearly_upright_waist_is_seen(tmp_path):
    urdf = arm(yaw=waist(rpy="0 0.009 0"), hand=block("hand", 0.05, 0.06, 0.01))
    robot, safety = checked(tmp_path, urdf)
    assert robot.kinematics.has_upright_waist
    lifts = np.linspace(1.7, 1.9, 400)[:, None] * (0, 1, 0, 0)
    middle = lifts[(safety.gaps(lifts)[:, 6:].min(axis=1) < -0.002).argmax()]
    start, end = middle + np.outer((-2.5, 2.5), (1, 0, 0, 0))
    assert safety.gaps([start, end])[:, 6:].min() > 0
    (verdict,) = safety.check([start], [end], workspace=False)
    assert safety.failures[verdict].kind == "table_clearance"
