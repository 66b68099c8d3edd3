"""The guard's logic, on a fake clock and modelled servos. None of it needs ROS."""

import numpy as np
import pytest

from armgym.core import Backend, Setup, State
from armgym.model.speed_limits import SpeedLimits
from armgym.robot.action_terms import default_terms
from armgym.robot.arm import Arm
from armgym.ros.real import motors
from armgym.ros.real.guard import COOLING_TIME, Guard
from armgym.settings.options import Options
from support.servo_model import NAMES, ServoModel

CYCLE = 0.01
SETUP = Setup.load(Options.checked({"real": True, "allow_real_motion": True}, "arguments"))
WAIST = np.eye(5)[0]


class Loop(Backend):
    """Controller, guard and servos, a cycle at a time.

    Attributes:
        command: What the controller sends, or `None` if it is dead.
        wire: Turns the encoders' reading into what the driver publishes, or `None` for silence.
        sent: What reached the servos.
    """

    def __init__(self, position=(0, 0, 0, 0, 0), resume=True):
        self.guard, self.servos = Guard(SETUP, 0.03), ServoModel(position)
        self.now, self.sent, self.wire = 100.0, [], lambda reading: reading
        self.command = np.full(5, np.nan)
        self.run(0.05)
        if resume:
            assert self.hand_over(self.guard.resume) is None

    def hand_over(self, ask):
        self.command = self.guard.senses.position[:5].copy()
        self.run(0.05)
        return ask(self.now)

    def run(self, seconds, by=0):
        """Let time pass, while the command moves evenly `by` that much."""
        cycles = round(seconds / CYCLE)
        for _ in range(cycles):
            self.now += CYCLE
            if (reading := self.wire(self.servos.run(CYCLE))) is not None:
                self.guard.see(self.now, self.now, NAMES, reading)
            if self.command is not None:
                self.command = self.command + by / cycles
                self.pass_on(self.guard.filter(self.now, NAMES, self.command))
            self.pass_on(self.guard.check(self.now))

    def pass_on(self, command):
        if command is not None:
            self.sent.append(command.copy())
            self.servos.command(command)

    def reset(self, which, start):
        self.run(0.3)
        return self.read()

    def advance(self, command):
        seconds = SpeedLimits(SETUP.robot, SETUP.config).seconds(
            self.command[None], command.target[:, :5]
        )[0]
        self.run(0.1, (command.target[0, :5] - self.command) * 0.1 / max(seconds, 0.1))
        return self.read()

    def read(self):
        senses, fault = self.guard.senses, self.guard.fault
        return State(senses.position[None], senses.velocity[None], {0: fault} if fault else {})

    def close(self):
        pass


def arm_on(loop):
    arm = Arm(SETUP, default_terms(SETUP), lambda _: loop)
    arm.reset(np.ones(1, bool), [], None)
    return arm


def assert_holds(loop, kind):
    """Whatever is commanded, even with the cause gone."""
    assert (loop.guard.fault.kind, loop.guard.fault.recoverable) == (kind, False)
    loop.wire, loop.servos.frozen[:], before = lambda reading: reading, False, len(loop.sent)
    loop.hand_over(loop.guard.resume)
    loop.run(1, 0.2 * WAIST)
    assert (len(loop.sent), loop.guard.fault.kind) == (before, kind)


def test_nothing_is_sent_until_a_move_begins_and_then_first_the_measured_pose():
    loop = Loop([0.3, -0.2, 0.4, 0.1, 1])
    loop.run(2)
    assert not loop.sent
    measured = loop.guard.senses.position[:5].copy()
    loop.run(1, 0.2 * WAIST)
    np.testing.assert_array_equal(loop.sent[0], measured)
    np.testing.assert_allclose(loop.sent[-1], measured + 0.2 * WAIST)


@pytest.mark.parametrize("command", [np.full(5, np.nan), np.zeros(5)], ids=["NaN", "zeros"])
def test_a_controller_that_does_not_hold_the_measured_pose_is_not_followed(command):
    loop = Loop([0.3, 0, 0, 0, 0], resume=False)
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
    loop = Loop()
    loop.run(0.5, 0.1 * WAIST)
    loop.command[0] += change
    loop.run(0.1)
    assert words in loop.guard.fault.message
    assert loop.sent[-1][0] == pytest.approx(0.1)
    assert_holds(loop, "unsafe_command")


def test_a_steady_ramp_that_is_too_fast_is_slowed_and_then_refused():
    loop = Loop()
    loop.run(1, 2 * WAIST)
    assert np.diff(np.array(loop.sent)[:, 0]).max() * 0.4 / CYCLE < 1.5 * 0.25
    assert loop.sent[-1][0] < 0.2
    assert_holds(loop, "unsafe_command")


def test_an_arm_beyond_a_limit_may_come_in_but_go_no_further():
    loop, elbow = Loop([0, 0, 1.66, 0, 0]), np.eye(5)[2]
    loop.run(0.2, -0.01 * elbow)
    assert not loop.guard.fault
    loop.run(0.2, 0.005 * elbow)
    assert_holds(loop, "unsafe_command")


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
    loop = Loop()
    loop.run(0.5, 0.2 * WAIST)
    loop.wire = wire
    loop.run(0.55, 0.22 * WAIST)
    assert loop.sent[-1][0] < 0.2 + 0.4 * 0.16
    assert_holds(loop, kind)


@pytest.mark.parametrize("joint", range(5))
@pytest.mark.parametrize("flip", [1, -1], ids=["pushed", "shaken"])
def test_a_frozen_joint_is_named_and_stops_pushing(joint, flip):
    loop = Loop()
    arm = arm_on(loop)
    loop.servos.frozen[joint] = True
    for step in range(5 if flip == 1 else 12):
        arm.step(-np.eye(5)[None, joint] * flip**step, None)
    assert loop.guard.fault.message.startswith(f"{NAMES[joint]} is not following")
    assert loop.sent[-1][joint] == loop.guard.senses.position[joint]
    assert_holds(loop, "tracking_error")


def test_a_reading_that_sticks_far_off_never_becomes_a_command():
    loop = Loop([-1.5, 0, 0, 0, 0])
    loop.run(0.2, 0.02 * WAIST)
    loop.wire = lambda reading: np.where(WAIST, -np.pi, reading)
    loop.run(1)
    assert np.array(loop.sent)[:, 0].min() > -1.51
    assert_holds(loop, "tracking_error")


def test_one_bad_sample_is_dropped_without_a_fault():
    loop = Loop()
    for bad in (np.full(5, -np.pi), -np.pi * WAIST, np.full(5, np.nan), 0.5 * WAIST):
        loop.wire = lambda _, bad=bad: bad
        loop.run(CYCLE)
        assert abs(loop.guard.senses.position[:5]).max() < 0.01
        loop.wire = lambda reading: reading
        loop.run(CYCLE)
    assert (loop.sent, loop.guard.fault) == ([], None)


def test_a_dead_controller_is_a_fault_and_stands_in_the_way_of_recovery():
    loop = Loop()
    loop.command = None
    loop.run(0.45)
    assert "controller manager" in loop.guard.recover(loop.now)
    assert_holds(loop, "controller_lost")


def test_after_its_own_long_stall_the_guard_passes_nothing_on():
    loop = Loop()
    loop.run(0.5, 0.1 * WAIST)
    loop.now += 1
    loop.run(CYCLE, 0.05 * WAIST)
    assert loop.sent[-1][0] == pytest.approx(0.1)
    assert_holds(loop, "controller_lost")


def test_a_short_stall_is_no_fault_and_no_jump():
    loop = Loop()
    loop.run(0.5, 0.1 * WAIST)
    loop.now += 0.3
    loop.run(CYCLE, 0.15 * WAIST)
    loop.run(0.5)
    assert not loop.guard.fault
    assert loop.sent[-1][0] == pytest.approx(0.25)
    assert np.diff(np.array(loop.sent)[:, 0]).max() < 0.03


def test_the_first_fault_and_what_led_to_it_are_kept_until_recovery():
    loop = Loop()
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
    assert (len(loop.sent), loop.guard.fault) == (sent, None)
    loop.run(1, 0.2 * WAIST)
    assert loop.servos.position[0] > 0.35


def test_a_hot_arm_gets_a_minute_to_park_unless_it_is_far_too_hot():
    loop = Loop()
    loop.guard.readings[motors.TEMPERATURE] = {"elbow": 66}
    loop.run(0.1)
    assert_holds(loop, "overheating")
    assert loop.hand_over(loop.guard.recover) is None
    loop.run(COOLING_TIME - 1)
    assert not loop.guard.fault
    loop.run(2)
    assert_holds(loop, "overheating")
    loop.guard.readings[motors.TEMPERATURE] = {"elbow": 68}
    assert "switch it off" in loop.hand_over(loop.guard.recover)


@pytest.mark.parametrize("repeat", [1, 2, 10])
@pytest.mark.parametrize("scale", [0.2, 1, 3])
def test_random_policies_and_homing_on_a_sagging_lagging_arm_cause_no_fault(scale, repeat):
    loop = Loop(SETUP.robot.sleep[:5])
    arm = arm_on(loop)
    actions = np.random.default_rng(0).uniform(-scale, scale, (100 // repeat, 1, 5))
    for action in actions.repeat(repeat, axis=0):
        arm.step(action, None)
    arm.reset(np.ones(1, bool), [], None)
    assert not loop.guard.fault
    assert abs(arm.position[0, :5]).max() < 0.025


def test_a_thousand_zero_actions_move_a_sagging_arm_less_than_2_mm():
    arm = arm_on(Loop([0.2, 0.1, 0.1, 0, 0]))
    start = arm.ee.copy()
    for _ in range(1000):
        arm.step(np.zeros((1, 5)), None)
    assert not arm.outcome.failures
    assert np.linalg.norm(arm.ee - start) < 0.002
