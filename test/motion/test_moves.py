import gymnasium
import numpy as np
import pytest

import armgym  # noqa: F401
from armgym.errors import ActionError, FaultError
from armgym.failure import Failure
from armgym.model.safety import WORKSPACE_RULES
from armgym.motion import NoRouteError, move_to, moving_to

POST = {"name": "the post", "position": [0.3, 0.15, 0.15], "size": [0.05, 0.05, 0.3]}
BEHIND, BEFORE = (0.2, 0.3, 0.15), (0.35, -0.1, 0.15)


def make(backend="mujoco", **config):
    return gymnasium.make(
        "RX200ReacherSim-v0", backend=backend, config={"obstacles": [POST], **config}
    )


@pytest.fixture
def env():
    with make() as env:
        env.reset(seed=0)
        yield env


@pytest.mark.parametrize("backend", ["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def test_the_arm_goes_round_a_post_and_the_next_step_goes_on_from_there(backend):
    with make(backend) as env:
        env.reset(seed=0)
        arm = env.unwrapped.arm
        move_to(env, BEFORE)
        for _ in moving_to(env, BEHIND):
            assert arm.actions.safety.gaps(arm.position)[0, WORKSPACE_RULES:].min() > -1e-3
        obs, _, _, truncated, info = env.step(np.zeros(5))
        np.testing.assert_allclose(obs[:3], BEHIND, atol=1e-3)
        assert "failure" not in info
        assert not truncated


def test_a_delayed_servo_does_not_pull_the_arm_back_afterwards():
    with make(randomisation={"action_delay": [3, 3], "servo_lag": [0.2, 0.2]}) as env:
        env.reset(seed=0)
        move_to(env, BEFORE)
        np.testing.assert_allclose(env.step(np.zeros(5))[0][:3], BEFORE, atol=1e-3)


def test_a_position_on_the_edge_of_the_workspace_is_reached(env):
    move_to(env, (0.3, -0.1, 0.1))
    np.testing.assert_allclose(env.unwrapped.arm.ee[0], (0.3, -0.1, 0.1), atol=1e-3)


@pytest.mark.parametrize(
    ("position", "error", "words"),
    [
        ((0.3, 0, 0.05), NoRouteError, "outside the workspace"),
        ((0.55, 0.55, 0.55), NoRouteError, "no pose within the joint limits"),
        (POST["position"], NoRouteError, "would hit the post"),
        ((0.3, np.nan, 0.2), ActionError, "finite position"),
        ((0.3, 0.2), ActionError, "finite position"),
        ("home", ActionError, "finite position"),
    ],
)
def test_a_bad_position_is_refused_before_anything_moves(env, position, error, words):
    arm = env.unwrapped.arm
    with pytest.raises(error, match=words):
        move_to(env, position)
    np.testing.assert_array_equal(arm.target[0], arm.robot.home)


def test_a_move_needs_a_reset_first_so_it_cannot_bypass_consent():
    with pytest.raises(gymnasium.error.ResetNeeded):
        move_to(gymnasium.make("RX200ReacherReal-v0"), BEFORE)


def test_a_fault_ends_the_move_at_once(env, monkeypatch):
    backend, sent = env.unwrapped.arm.backend, []
    advance = backend.advance

    def faulty(command):
        sent.append(command)
        faults = {0: Failure("tracking_error", "the elbow is stuck", False)}
        return advance(command)._replace(faults=faults if len(sent) >= 2 else {})

    monkeypatch.setattr(backend, "advance", faulty)
    with pytest.raises(FaultError, match=r"tracking_error.*the elbow is stuck"):
        move_to(env, BEFORE)
    assert len(sent) == 2


def test_a_move_is_not_resumed_after_something_else_moved_the_arm(env):
    move = moving_to(env, BEFORE)
    next(move)
    env.reset()
    with pytest.raises(NoRouteError, match="during a move"):
        next(move)
