"""What is believed of a driver's states and registers. None of it needs ROS."""

import numpy as np
import pytest

from armgym.model.robot import Robot
from armgym.ros.real import motors
from armgym.ros.real.joint_state_filter import JointStateFilter
from support.servo_model import NAMES

ROBOT = Robot("rx200")


def test_joints_are_found_by_name_and_absent_fingers_stay_at_home():
    senses = JointStateFilter(ROBOT)
    assert senses.see(1, 1, ["stranger", *NAMES[::-1]], [9, 0.5, 0.4, 0.3, 0.2, 0.1])
    np.testing.assert_array_equal(senses.position, [0.1, 0.2, 0.3, 0.4, 0.5, *ROBOT.home[5:]])


def test_velocity_comes_from_the_positions_and_survives_a_clock_set_back():
    senses = JointStateFilter(ROBOT)
    for tick in range(30):
        stamp = (1000 if tick < 15 else 500) + tick / 100
        assert senses.see(tick / 100, stamp, NAMES, [0.005 * tick, 0, 0, 0, 0])
        assert senses.velocity[0] == pytest.approx(0.5 * (tick > 0))


def test_a_repeated_stamp_is_silence():
    senses = JointStateFilter(ROBOT)
    assert [senses.see(now, 7, NAMES, np.zeros(5)) for now in (1, 2)] == [True, False]
    assert senses.believed_at == 1


def test_an_unplugged_arm_is_not_believed_even_as_the_first_sample():
    senses = JointStateFilter(ROBOT)
    assert not senses.see(1, 1, NAMES, np.full(5, -np.pi))
    assert (senses.believed_at, "cable" in senses.doubt) == (None, True)


@pytest.mark.parametrize(
    ("register", "value", "kind", "words"),
    [
        (motors.ERRORS, 0x24, "motor_error", "elbow motor reports overheating, overload"),
        (motors.ERRORS, 0x80, "motor_error", "0x80"),
        (motors.TORQUE, 0, "motor_error", "torque is off"),
        (motors.TEMPERATURE, 65, "overheating", "armgym park"),
        (motors.TEMPERATURE, 68, "overheating", "switch it off"),
    ],
)
def test_a_register_in_trouble_names_its_motor_and_what_to_do(register, value, kind, words):
    healthy = {motors.ERRORS: {"elbow": 0}, motors.TORQUE: {"elbow": 1}}
    assert not motors.trouble(healthy | {motors.TEMPERATURE: {"elbow": 64}})
    failure = motors.trouble(healthy | {register: {"elbow": value}})
    assert (failure.kind, failure.recoverable) == (kind, False)
    assert words in failure.message


def test_only_a_profile_that_keeps_up_with_the_steps_is_fit():
    assert not motors.unfit_profile("position", "velocity", [131] * 5, 0.1)
    assert not motors.unfit_profile("position", "time", [100] * 5, 0.1)
    assert "2000 ms" in motors.unfit_profile("position", "time", [2000] * 5, 0.1)
    assert "could not be read" in motors.unfit_profile("position", "time", [], 0.1)
    assert "'pwm' mode" in motors.unfit_profile("pwm", "velocity", [0] * 5, 0.1)
