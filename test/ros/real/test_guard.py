"""The guard's logic over the bench's arm, on a made-up clock. None of it needs ROS."""

import numpy as np
import pytest

from armgym.bench.arm import MOUNTS
from armgym.ros.real.dynamixel.health import COOLING_TIME, LIFETIME
from armgym.ros.real.guard import Mode
from armgym.ros.real.sag import MOST_PUSH
from support.bench_loop import CYCLE, SETUP, BenchLoop, arm_on
from support.real_rig import NAMES

pytestmark = pytest.mark.usefixtures("without_moveit")

WAIST = np.eye(5)[0]


def heights(positions):
    """Of the elbow, the wrist and the end effector."""
    poses = np.c_[np.atleast_2d(positions), np.zeros((len(np.atleast_2d(positions)), 3))]
    frames = SETUP.robot.kinematics.frames(poses)[:, 3:5, 2, 3]
    return np.c_[frames, SETUP.robot.kinematics.ee_position(poses)[:, 2]]


def assert_holds(loop, kind):
    """Whatever is commanded, even with the cause gone."""
    assert (loop.guard.fault.kind, loop.guard.fault.recoverable) == (kind, False)
    loop.wire, before = lambda reading: reading, len(loop.sent)
    loop.set(blocked=())
    loop.hand_over(loop.guard.resume)
    loop.run(1, 0.2 * WAIST)
    assert (len(loop.sent), loop.guard.fault.kind) == (before, kind)


def test_nothing_is_sent_until_a_move_begins_and_a_raised_arm_does_not_dip_then():
    loop = BenchLoop([0.3, -0.2, 0.4, 0.1, 1], stiffness=0.6)
    loop.run(2)
    assert (loop.sent, loop.guard.mode) == ([], Mode.READY)
    before = loop.position
    loop.run(1, 0.2 * WAIST)
    loop.run(1.5)
    assert loop.guard.mode is Mode.MOVING
    assert abs(np.array(loop.path[-250:]) - before)[:, 1:].max() < 0.005
    assert loop.position[0] == pytest.approx(before[0] + 0.2, abs=0.005)


@pytest.mark.parametrize("command", [np.full(5, np.nan), np.zeros(5)], ids=["NaN", "zeros"])
def test_a_controller_that_does_not_hold_the_measured_pose_is_not_followed(command):
    loop = BenchLoop([0.3, 0, 0, 0, 0], resume=False)
    loop.command = command
    loop.run(0.1)
    assert "not the measured pose" in loop.guard.resume(loop.now)
    loop.run(2, 0.6 * WAIST)  # not even once it passes by
    assert (loop.sent, loop.guard.fault) == ([], None)


@pytest.mark.parametrize(
    ("change", "words"),
    [(np.nan, "waist was sent to nan"), (np.inf, "limits"), (4, "limits"), (0.3, "a move that")],
)
def test_a_bad_command_is_refused_whole(change, words):
    loop = BenchLoop()
    loop.run(0.5, 0.1 * WAIST)
    loop.command[0] += change
    loop.run(0.1)
    assert words in loop.guard.fault.message
    assert loop.sent[-1][0] == pytest.approx(0.1, abs=0.015)
    assert_holds(loop, "unsafe_command")


def test_a_steady_ramp_that_is_too_fast_is_slowed_and_then_refused():
    loop = BenchLoop()
    loop.run(1, 2 * WAIST)
    assert np.diff(np.array(loop.path)[:, 0]).max() * 0.4 / CYCLE < 1.5 * 0.25
    assert loop.sent[-1][0] < 0.2
    assert_holds(loop, "unsafe_command")


def test_an_arm_beyond_a_limit_may_come_in_but_go_no_further():
    loop, roll = BenchLoop(resume=False), np.eye(5)[4]
    loop.wire = lambda reading: reading + 3.18 * roll
    loop.run(1)
    assert loop.hand_over(loop.guard.resume) is None
    loop.run(0.1, -0.01 * roll)
    assert not loop.guard.fault
    loop.run(0.1, 0.005 * roll)
    assert_holds(loop, "unsafe_command")


def test_a_slow_command_that_the_arm_node_did_not_ask_for_never_reaches_the_motors():
    loop = BenchLoop()
    loop.run(1, 0.25 * WAIST, announced=False)
    assert not loop.sent
    assert "waist was sent where the arm node did not" in loop.guard.fault.message
    assert_holds(loop, "unsafe_command")


def test_a_target_that_comes_after_its_first_commands_is_no_fault():
    loop = BenchLoop()
    loop.run(0.2, 0.04 * WAIST, announced=False)
    loop.run(0.3, 0.06 * WAIST)
    loop.run(1.5)
    assert (loop.guard.fault, loop.position[0]) == (None, pytest.approx(0.1, abs=0.005))


@pytest.mark.parametrize(
    ("wire", "kind"),
    [
        (lambda _: None, "stale_joint_state"),
        (lambda _: np.full(5, -np.pi), "implausible_joint_state"),
        (lambda reading: reading[:4], "implausible_joint_state"),
        (lambda reading: reading + np.array([0, 3, 0, 0, 0]), "implausible_joint_state"),
    ],
    ids=["silence", "unplugged", "a joint missing", "beyond a limit"],
)
def test_a_blind_arm_holds_at_once_and_faults_within_the_target(wire, kind):
    loop = BenchLoop()
    loop.run(0.5, 0.2 * WAIST)
    loop.wire = wire
    loop.run(0.55, 0.22 * WAIST)
    assert loop.sent[-1][0] < 0.2 + 0.4 * 0.16 + 0.015
    assert_holds(loop, kind)


@pytest.mark.parametrize("joint", range(5))
@pytest.mark.parametrize("way", [-1, 1, 0], ids=["up", "down", "shaken"])
def test_a_blocked_joint_is_named_stops_pushing_and_stays_once_it_is_freed(joint, way):
    loop = BenchLoop(None)
    arm = arm_on(loop)
    loop.run(1)
    loop.set(blocked=(NAMES[joint],))
    blocked_at = loop.position
    for step in range(5 if way else 12):
        arm.step(np.eye(5)[None, joint] * (way or (-1) ** step), None)
    assert loop.guard.fault.message.startswith(f"{NAMES[joint]} is not following")
    assert_holds(loop, "tracking_error")
    assert abs(loop.position - blocked_at).max() < 0.02
    assert (loop.position - blocked_at)[1:4].max() < 0.005  # at home, these turn downwards


@pytest.mark.parametrize("joint", range(5))
def test_nothing_winds_up_against_an_obstacle_that_is_within_the_tolerance(joint):
    loop = BenchLoop(None)
    arm_on(loop)
    loop.run(1)
    loop.set(blocked=(NAMES[joint],))
    before = np.array(loop.bench.goals[:5])
    loop.run(0.2, 0.02 * np.eye(5)[joint])
    loop.run(5)
    assert not loop.guard.fault
    assert abs(loop.sent[-1] - before)[joint] < 0.035
    assert abs(np.array(loop.sent) - before)[-50:, joint].max() < 0.1


def test_an_arm_that_sinks_under_a_load_is_a_fault_and_is_sent_no_lower():
    loop = BenchLoop(None)
    arm_on(loop)
    loop.run(1)
    before = heights(loop.bench.goals[:5])
    loop.set(payload=1.0)
    loop.run(1.5)
    assert loop.guard.fault.kind == "tracking_error"
    assert (heights(loop.bench.goals[:5]) > before - 0.002).all()


@pytest.mark.parametrize("motor", MOUNTS)
@pytest.mark.parametrize(
    ("cause", "value", "kind"),
    [
        ("alarms", "overload", "motor_error"),
        ("temperatures", 66, "overheating"),
        ("temperatures", 85, "motor_error"),
    ],
)
def test_each_motor_is_watched_and_named_and_no_goal_is_lowered(motor, cause, value, kind):
    loop = BenchLoop()
    loop.run(0.5, 0.1 * WAIST)
    before = heights(loop.bench.goals[:5])
    loop.set(**{cause: {motor: value}})
    loop.run(1, 0.2 * WAIST)
    assert f"the {motor} motor" in loop.guard.fault.message
    assert (heights(loop.bench.goals[:5]) > before - 0.002).all()
    assert_holds(loop, kind)
    if kind == "motor_error":
        assert f"the {motor} motor is in alarm" in loop.hand_over(loop.guard.recover)


def test_a_motor_in_alarm_does_not_hide_another_that_overheats():
    loop = BenchLoop()
    loop.set(alarms={"waist": "voltage"})
    loop.run(1)
    assert_holds(loop, "motor_error")
    loop.set(temperatures={"elbow": 75})
    loop.run(1)
    refusal = loop.hand_over(loop.guard.recover)
    assert "the waist motor is in alarm" in refusal
    assert "the elbow motor is at 75 °C" in refusal


def test_a_motor_that_lost_power_for_a_moment_is_limp_and_named():
    loop = BenchLoop()
    loop.set(loose_cable="gripper")
    loop.set(loose_cable=None)
    loop.run(0.5)
    assert "the gripper motor's torque is off" in loop.guard.fault.message


@pytest.mark.parametrize(
    ("register", "value"),
    [("Torque_Enable", 0), ("Present_Temperature", 255), ("Hardware_Error_Status", 32)],
)
def test_a_late_reply_that_passes_for_a_reading_is_no_fault(register, value):
    loop = BenchLoop()
    loop.health.note(loop.now, "elbow", register, value)
    loop.run(1)
    assert loop.guard.fault is None


def test_readings_expire():
    loop = BenchLoop()
    loop.health.note = lambda *_: None
    loop.run(LIFETIME - 0.7)
    assert not loop.guard.fault
    loop.run(0.8)
    assert "the driver has given no reading of" in loop.guard.fault.message
    assert "no reading" in loop.hand_over(loop.guard.recover)


def test_a_reading_that_sticks_far_off_never_becomes_a_command():
    loop = BenchLoop([-1.5, 0, 0, 0, 0])
    loop.run(0.2, 0.02 * WAIST)
    loop.wire = lambda reading: np.where(WAIST, -np.pi, reading)
    loop.run(1)
    assert np.array(loop.sent)[:, 0].min() > -1.48 - MOST_PUSH
    assert_holds(loop, "tracking_error")


def test_one_bad_sample_is_dropped_without_a_fault():
    loop = BenchLoop()
    for bad in (np.full(5, -np.pi), -np.pi * WAIST, np.full(5, np.nan), 0.5 * WAIST):
        loop.wire = lambda _, bad=bad: bad
        loop.run(CYCLE)
        assert abs(loop.guard.states.position[:5] - loop.position).max() < 0.01
        loop.wire = lambda reading: reading
        loop.run(CYCLE)
    assert (loop.sent, loop.guard.fault) == ([], None)


def test_a_dead_controller_is_a_fault_and_stands_in_the_way_of_recovery():
    loop = BenchLoop()
    loop.command = None
    loop.run(0.45)
    assert "controller manager" in loop.guard.recover(loop.now)
    assert_holds(loop, "controller_lost")


def test_a_silent_arm_node_is_a_fault():
    loop = BenchLoop()
    loop.target = None
    loop.run(1.05)
    assert "arm node" in loop.guard.fault.message
    assert_holds(loop, "controller_lost")


def test_after_its_own_long_stall_the_guard_passes_nothing_on():
    loop = BenchLoop()
    loop.run(0.5, 0.1 * WAIST)
    loop.now += 1
    loop.run(CYCLE, 0.05 * WAIST)
    assert loop.sent[-1][0] == pytest.approx(0.1, abs=0.015)
    assert_holds(loop, "controller_lost")


def test_a_short_stall_is_no_fault_and_no_jump():
    loop = BenchLoop()
    loop.run(0.5, 0.1 * WAIST)
    loop.now += 0.3
    loop.run(CYCLE, 0.15 * WAIST)
    loop.run(0.5)
    assert not loop.guard.fault
    assert loop.sent[-1][0] == pytest.approx(0.25, abs=0.015)
    assert np.diff(np.array(loop.sent)[:, 0]).max() < 0.03


def test_the_first_fault_and_what_led_to_it_are_kept_until_recovery():
    loop = BenchLoop()
    loop.run(1, 0.2 * WAIST)
    loop.guard.stop("stopped", "by hand")
    stopped_at, sent, loop.wire = loop.now, len(loop.sent), lambda _: None
    loop.run(1)
    loop.guard.stop("another", "later")
    record = loop.guard.record()
    assert (record["kind"], len(record["states"]), len(record["commands"])) == ("stopped", 50, 50)
    assert record["states"][-1]["time"] == record["commands"][-1]["time"] == stopped_at
    assert "no joint state" in loop.hand_over(loop.guard.recover)

    loop.wire = lambda reading: reading
    loop.run(0.1)
    assert loop.hand_over(loop.guard.recover) is None
    loop.run(1)
    assert (len(loop.sent), loop.guard.fault, loop.guard.fault_count) == (sent, None, 1)
    assert loop.guard.last_fault.message == "by hand"
    loop.run(1, 0.2 * WAIST)
    assert loop.position[0] > 0.35


def test_a_hot_arm_gets_a_minute_to_park_unless_it_is_far_too_hot():
    loop = BenchLoop()
    loop.set(temperatures={"elbow": 66})
    loop.run(0.6)
    assert_holds(loop, "overheating")
    assert loop.hand_over(loop.guard.recover) is None
    loop.run(COOLING_TIME - 1)
    assert not loop.guard.fault
    loop.run(2)
    assert_holds(loop, "overheating")
    loop.set(temperatures={"elbow": 68})
    loop.run(0.6)
    assert "switch it off" in loop.hand_over(loop.guard.recover)
