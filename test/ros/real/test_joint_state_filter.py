"""Which of a driver's joint states are accepted. None of it needs ROS."""

import numpy as np
import pytest

from armgym.model.robot import Robot
from armgym.ros.real.dynamixel.health import DynamixelHealth
from armgym.ros.real.joint_state_filter import JointStateFilter
from support.real_rig import NAMES

ROBOT = Robot("rx200")


def test_joints_are_found_by_name_and_absent_fingers_stay_at_home():
    states = JointStateFilter(ROBOT)
    assert states.update(1, 1, ["stranger", *NAMES[::-1]], [9, 0.5, 0.4, 0.3, 0.2, 0.1])
    np.testing.assert_array_equal(states.position, [0.1, 0.2, 0.3, 0.4, 0.5, *ROBOT.home[5:]])


def test_velocity_comes_from_the_positions_and_survives_a_clock_set_back():
    states = JointStateFilter(ROBOT)
    for tick in range(30):
        stamp = (1000 if tick < 15 else 500) + tick / 100
        assert states.update(tick / 100, stamp, NAMES, [0.005 * tick, 0, 0, 0, 0])
        assert states.velocity[0] == pytest.approx(0.5 * (tick > 0))


def test_a_repeated_stamp_is_silence():
    states = JointStateFilter(ROBOT)
    assert [states.update(now, 7, NAMES, np.zeros(5)) for now in (1, 2)] == [True, False]
    assert states.accepted_at == 1


def test_the_drivers_sign_of_a_failed_read_is_dropped_even_as_the_first_sample():
    states = JointStateFilter(ROBOT, DynamixelHealth([]).failed_read)
    assert not states.update(1, 1, NAMES, np.full(5, -np.pi))
    assert (states.stamp, "cable" in states.rejection) == (0, True)
