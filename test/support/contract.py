"""What every `Backend` promises. Subclass `BackendContract` as `Test...` to hold one to it."""

from contextlib import closing

import numpy as np
import pytest

from armgym import backends
from armgym.core import Command, InitialState, Setup
from armgym.settings.options import Options

ONE = np.ones(1, bool)
NUDGE = np.array([0.1, -0.06, -0.08, 0.12, 0.15])
"""A safe move of the RX200's arm from home, within one period's reach and different per joint."""


class BackendContract:
    """The checks. They share one backend, and each begins with a reset.

    Attributes:
        arguments: The env's keyword arguments that choose the backend.
        tolerance: Radians by which a joint may miss its target.
    """

    arguments: dict
    tolerance = 1e-4

    def start(self, setup):
        """Override this for a backend that `backends.start` does not know."""
        return backends.start(setup)

    def load(self, **arguments):
        return Setup.load(Options(**self.arguments, **arguments))

    @pytest.fixture(scope="class")
    @classmethod
    def running(cls):
        setup = cls().load()
        with closing(cls().start(setup)) as backend:
            yield backend, setup.robot

    @pytest.fixture
    def home(self, running):
        return running[1].home[None].copy()

    @pytest.fixture
    def backend(self, running, home):
        running[0].reset(ONE, InitialState(home))
        return running[0]

    @staticmethod
    def nudged(home, times=1.0):
        return home + times * np.pad(NUDGE, (0, home.shape[1] - len(NUDGE)))

    def assert_at_rest(self, state, position):
        np.testing.assert_allclose(state.position, position, atol=self.tolerance)
        np.testing.assert_allclose(state.velocity, 0, atol=20 * self.tolerance)
        assert state.velocity.shape == state.position.shape == position.shape
        assert not state.faults

    def test_a_reset_in_mid_motion_leaves_the_arm_at_rest_at_home(self, backend, home):
        backend.advance(Command(self.nudged(home)))
        self.assert_at_rest(backend.reset(ONE, InitialState(home)), home)
        self.assert_at_rest(backend.advance(Command(home)), home)

    def test_a_reset_goes_to_the_pose_that_is_asked_for(self, backend, home):
        pose = self.nudged(home, 2)
        self.assert_at_rest(backend.reset(ONE, InitialState(pose)), pose)
        self.assert_at_rest(backend.advance(Command(pose)), pose)

    def test_each_joint_is_at_its_target_after_one_period(self, backend, home):
        for times in 1, 2, 1, 0, -0.5:
            state = backend.advance(Command(target := self.nudged(home, times)))
            np.testing.assert_allclose(state.position, target, atol=self.tolerance)

    def test_the_velocity_is_that_of_a_straight_ramp(self, backend, home):
        target = self.nudged(home)
        velocity = backend.advance(Command(target)).velocity
        ramp = (target - home) / 0.1
        np.testing.assert_allclose(velocity, ramp, 0.01, 20 * self.tolerance)

    def test_a_repeated_target_holds_the_arm_against_gravity(self, backend, home):
        for _ in range(50):
            state = backend.advance(Command(self.nudged(home)))
        self.assert_at_rest(state, self.nudged(home))

    def test_reading_moves_nothing(self, backend, home):
        state = backend.advance(Command(self.nudged(home)))
        for _ in range(3):
            np.testing.assert_allclose(backend.read().position, state.position, atol=self.tolerance)

    def test_no_array_is_shared_with_the_caller(self, backend, home):
        target = self.nudged(home)
        state = backend.advance(Command(target))
        np.testing.assert_array_equal(target, self.nudged(home))
        target[:] = state.position[:] = state.velocity[:] = np.nan
        kept = backend.read().position
        backend.advance(Command(home))
        np.testing.assert_allclose(kept, self.nudged(home), atol=self.tolerance)

    def test_the_marker_is_no_obstacle(self, backend, home, running):
        in_the_gripper = running[1].kinematics.ee_position(home)
        backend.reset(ONE, InitialState(home, in_the_gripper))
        self.assert_at_rest(backend.advance(Command(home, in_the_gripper)), home)

    def test_the_same_targets_give_the_same_bits_whatever_came_before(self, backend, home):
        def play(seed):
            states = [backend.reset(ONE, InitialState(home))]
            sizes = np.random.default_rng(seed).uniform(0, 1, 10 + seed)
            states += [backend.advance(Command(self.nudged(home, size))) for size in sizes]
            return np.array([(state.position, state.velocity) for state in states]).tobytes()

        first = play(0)
        for history in range(1, 4):
            assert play(history) != first
            assert play(0) == first

    def test_a_short_action_speed_ends_the_period_at_rest_and_close_can_repeat(self):
        setup = self.load(action_speed=0.07)
        home = setup.robot.home[None]
        with closing(self.start(setup)) as backend:
            backend.reset(ONE, InitialState(home))
            self.assert_at_rest(backend.advance(Command(self.nudged(home))), self.nudged(home))
            backend.close()
