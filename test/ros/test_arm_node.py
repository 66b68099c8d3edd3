"""Both nodes on real DDS, with embedded Gazebo behind the arm node."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing

import gymnasium
import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("armgym_ros.action")

import rclpy
from diagnostic_msgs.msg import DiagnosticArray

from armgym.errors import BackendError, DeadlineError
from armgym.ros import client
from armgym.ros.blocking_node import BlockingNode, GoalClient
from armgym_ros.action import Step
from armgym_ros.srv import Claim
from support.contract import BackendContract
from support.stacks import arm_node, change_state, listen, node_command, own_domain

pytestmark = [pytest.mark.dds, pytest.mark.gazebo]

ACTION = np.array([1, -1, 0.5, 1, 0], np.float32)


def make(id="RX200ReacherSim-v0", **arguments):
    return gymnasium.make(f"armgym:{id}", **{"attach": True, **arguments})


@pytest.fixture(scope="module", autouse=True)
def node():
    with own_domain(), arm_node() as child:
        yield child


@pytest.fixture
def ros():
    with closing(BlockingNode("test", "/rx200")) as ros:
        yield ros


@pytest.fixture
def env():
    with make() as env:
        env.reset(seed=0)
        yield env


class TestContract(BackendContract):
    arguments = {"attach": True}  # noqa: RUF012

    def start(self, setup):
        if setup.options != self.load().options:
            pytest.skip("a launched stack has one timing; the ros tier starts others")
        return super().start(setup)


def test_an_episode_over_dds_equals_one_in_process(env):
    with make(attach=False, backend="gazebo") as local:
        np.testing.assert_array_equal(env.reset(seed=3)[0], local.reset(seed=3)[0])
        for _ in range(20):
            np.testing.assert_array_equal(env.step(ACTION)[0], local.step(ACTION)[0])


def test_the_users_own_context_and_signal_handlers_are_left_alone():
    rclpy.init()
    try:
        handler = signal.getsignal(signal.SIGINT)
        with make() as env:
            env.reset()
            env.step(ACTION)
        assert rclpy.ok()
        assert signal.getsignal(signal.SIGINT) is handler
    finally:
        rclpy.shutdown()


def test_a_second_env_is_refused_until_the_first_has_closed(env):
    with make() as second:
        with pytest.raises(BackendError, match="in use by armgym_env_"):
            second.reset()
        env.close()
        assert second.reset()[0] in second.observation_space


def test_an_owner_that_was_killed_frees_the_arm():
    code = (
        "import gymnasium, os; env = gymnasium.make('armgym:RX200ReacherSim-v0', attach=True);"
        "env.reset(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -9
    with make() as env:
        assert env.reset()[0] in env.observation_space


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"realtime_mode": True}, "realtime_mode is True in the env and False in the stack"),
        ({"environment_loop_rate": 20}, "environment_loop_rate is 20.0 in the env and 10.0"),
        ({"observation_mode": "rgb"}, "does not run the env's camera"),
        ({"id": "RX200ReacherReal-v0", "allow_real_motion": True}, "this stack is a simulation"),
    ],
)
def test_an_env_that_expects_another_stack_is_refused(arguments, message):
    with make(**arguments) as env, pytest.raises(BackendError, match=message):
        env.reset()


def test_goals_that_are_not_the_owners_or_are_malformed_or_unsafe_move_nothing(env, ros):
    backend, steps = env.unwrapped.arm.backend, GoalClient(ros, Step, "arm/step")
    steps.find()
    before = backend.read().position
    good = {"client": backend.ros.node.get_name(), "expires": time.time() + 600}
    good["target"] = (before[0] + 0.01).tolist()
    for change, message in (
        ({"client": "stranger"}, "not from the arm's owner"),
        ({"expires": time.time() - 1}, "expired"),
        ({"target": [0.0]}, "needs 8 joints"),
        ({"target": [float("nan")] * 8}, "outside the joints' limits"),
        ({"target": [3.0] * 8}, "outside the joints' limits"),
        ({"target": [0.0, 1.0, *before[0, 2:]]}, "unsafe step.*outside_workspace"),
        ({"target": [0.0, 1.0, *before[0, 2:]], "on_route": True}, "unsafe step.*table_clearance"),
    ):
        goal_id = steps.send(Step.Goal(**good | change), 30)
        assert re.search(message, backend.result_of(Step, goal_id).error)
    np.testing.assert_array_equal(backend.read().position, before)


def test_a_result_outlasts_a_client_that_is_slow_to_ask(env, monkeypatch):
    expected = env.step(ACTION)[0]
    env.reset(seed=0)
    fetch = GoalClient.result
    monkeypatch.setattr(GoalClient, "result", lambda *given: time.sleep(0.3) or fetch(*given))
    np.testing.assert_array_equal(env.step(ACTION)[0], expected)


def test_nonsense_terms_are_refused(env, ros):
    answer = ros.ask(Claim, "arm/claim", Claim.Request(client="x", terms="[1"), 30)
    assert not answer.granted
    assert "version of armgym" in answer.message


def test_a_deactivated_node_refuses_goals_and_says_so_in_diagnostics(env, ros):
    reports = listen(ros, DiagnosticArray, "/diagnostics")
    assert change_state(ros, "deactivate")
    try:
        with pytest.raises(BackendError, match="ros2 lifecycle set /rx200/arm activate"):
            env.step(ACTION)
        ros.wait(lambda: reports and "not active" in reports[-1].status[0].message, 30, "a report")
    finally:
        assert change_state(ros, "activate")
    assert env.step(ACTION)[0] in env.observation_space


def test_a_node_that_hangs_is_a_deadline_error_that_names_it(node, monkeypatch):
    monkeypatch.setattr(client, "STEP_TIMEOUT", 2.0)
    with make() as env:
        env.reset()
        os.kill(node.pid, signal.SIGSTOP)
        try:
            with pytest.raises(DeadlineError, match="/rx200/arm/step"):
                env.step(ACTION)
        finally:
            time.sleep(0.1)
            os.kill(node.pid, signal.SIGCONT)
        arm = env.unwrapped.arm
        np.testing.assert_array_equal(arm.backend.read().position, arm.position)  # it had expired


def test_attaching_to_nothing_says_what_to_launch(monkeypatch):
    monkeypatch.setattr(client, "ATTACH_TIMEOUT", 0.3)
    with make(namespace="nobody") as env, pytest.raises(DeadlineError, match=r"sim\.launch\.py"):
        env.reset()


def test_a_second_node_in_the_namespace_does_not_start(env):
    command = node_command("arm_node", "/rx200", hardware="embedded")
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 1
    assert "another stack runs at /rx200" in result.stderr


def test_a_failed_transition_says_why():
    from sensor_msgs.msg import JointState

    with (
        closing(BlockingNode("driver", "/taken")) as ros,
        arm_node("/taken", autostart=False) as child,
    ):
        ros.node.create_publisher(JointState, "joint_states", 1)
        assert not change_state(ros, "configure")
        assert "could not configure: /taken/joint_states already has a publisher" in child.tail()
