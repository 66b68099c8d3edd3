"""The shipped launch file over the fake driver. The tests share a stack, and leave it sound."""

import json
import os
import re
import signal
import sys
import threading
import time
from contextlib import closing, contextmanager

import gymnasium
import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("control_msgs")

from control_msgs.action import FollowJointTrajectory
from diagnostic_msgs.msg import DiagnosticArray
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectoryPoint

from armgym.cli import main
from armgym.errors import BackendError, FaultError
from armgym.motion import move_to
from armgym.ros.blocking_node import BlockingNode, GoalClient
from support.real_rig import Rig, real_env, step_until_fault, wait_for
from support.servo_model import NAMES
from support.stacks import change_state

pytestmark = [pytest.mark.ros, pytest.mark.interbotix, pytest.mark.usefixtures("without_moveit")]

TRAINER = """
import signal
from support.real_rig import real_env
signal.signal(signal.SIGINT, signal.default_int_handler)
env = real_env().unwrapped
env.reset(seed=0)
while True:
    env.step([1, 0, 0, 0, 0])
    print("target", env.arm.target[0, 0])
"""


@pytest.fixture(scope="module")
def shared():
    with Rig() as rig:
        rig.start_stack()
        assert not rig.commands().size, "launching moved the arm"
        rig.link = rig.enter_context(closing(BlockingNode("test", "/rx200")))
        rig.link.ask(Trigger, "arm/recover", Trigger.Request(), 30)
        yield rig


@pytest.fixture
def rig(shared):
    yield shared
    shared.inject()
    wait_for(lambda: shared.link.call(Trigger, "arm/recover", Trigger.Request(), 30).success, 30)


@pytest.fixture
def env(rig):
    with real_env() as env:
        env.reset(seed=0)
        yield env


def assert_latched(rig, env, kind):
    with rig.nothing_sent():
        assert env.step(np.ones(5))[4]["failure"].kind == kind
        with pytest.raises(FaultError, match=f"{kind}.*armgym recover"):
            env.reset()


@contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ({"silent": True}, "stale_joint_state", "no joint state"),
        ({"unplugged": True}, "implausible_joint_state", "cable"),
        ({"frozen": "waist"}, "tracking_error", "waist is not following"),
        ({"registers": {"Present_Temperature": 70}}, "overheating", "70 °C"),
    ],
    ids=["silent", "unplugged", "frozen", "hot"],
)
def test_a_fault_holds_the_arm_even_once_its_cause_has_gone(rig, env, fault, kind, words):
    for _ in range(3):
        env.step([-1, 0, 0, 0, 0])
    rig.inject(**fault)
    failure = step_until_fault(env)
    assert (failure.kind, failure.recoverable) == (kind, False)
    assert words in failure.message
    record = json.loads((rig.folder / failure.message.rpartition(" ")[2]).read_text())
    assert (record["kind"], len(record["states"]), len(record["commands"])) == (kind, 50, 50)
    rig.inject()
    assert_latched(rig, env, kind)
    assert abs(rig.commands()[-50:, 2:]).max() < 0.1


def test_stop_holds_until_recover_and_neither_moves_the_arm(rig, env, monkeypatch):
    monkeypatch.setattr(
        "armgym.ros.real.stop_socket.send_stop", lambda _: False
    )  # as from another machine
    assert main(["stop"]) == 0
    assert_latched(rig, env, "stopped")
    with rig.nothing_sent():
        rig.inject(unplugged=True)
        time.sleep(0.3)
        assert main(["recover"]) == 1
        rig.inject()
        assert main(["recover"]) == 0
    env.reset()
    assert "failure" not in env.step(np.ones(5))[4]


def test_bad_samples_shuffled_names_and_wild_actions_cause_no_fault(rig, env):
    rig.inject(glitch=7, scrambled=True)
    before, arm = len(rig.commands()), env.unwrapped.arm
    for step in range(12):
        assert not env.step(env.action_space.high * (-1) ** (step // 2))[3]
        assert abs(arm.position[0, :5]).max() < 0.6
    assert abs(arm.velocity).max() > 0
    assert abs(rig.commands()[before:, 1:]).max() < 0.6


@pytest.mark.parametrize("process", ["guard_node", "ros2_control_node", "arm_node"])
def test_a_process_that_was_paused_latches_a_fault(rig, env, process):
    env.unwrapped.arm.backend._timeout = 1.5
    with paused(rig.pid(process)):
        failure = step_until_fault(env)
        sent = len(rig.commands())
    assert failure.kind == "controller_lost"
    assert_latched(rig, env, "controller_lost")
    assert len(rig.commands()) == sent


def test_deactivating_and_activating_moves_nothing(rig, env):
    with rig.nothing_sent():
        assert change_state(rig.link, "deactivate")
        assert change_state(rig.link, "activate")
    for _ in range(4):
        assert "failure" not in env.step([1, 0, 0, 0, 0])[4]
    assert env.unwrapped.arm.position[0, 0] > 0.02


@pytest.mark.parametrize("seconds", [0, 6], ids=["a jump", "slow"])
def test_a_goal_sent_straight_to_the_controller_is_stopped(rig, env, seconds):
    goal, point = FollowJointTrajectory.Goal(), JointTrajectoryPoint(positions=[1.5, 0, 0, 0, 0])
    point.time_from_start.sec = seconds
    goal.trajectory.joint_names, goal.trajectory.points = NAMES, [point]
    goals = GoalClient(
        rig.link, FollowJointTrajectory, "real/arm_controller/follow_joint_trajectory"
    )
    goals.find()
    goals.send(goal, 10)
    assert wait_for(lambda: env.unwrapped.arm.backend.read().faults)[0].kind == "unsafe_command"
    assert rig.commands()[-1, 1] < (0.6 if seconds else 0.01)


@pytest.mark.parametrize("name", ["SIGSTOP", "SIGKILL", "SIGINT"])
def test_without_its_trainer_the_arm_ends_at_the_last_target(rig, name):
    with closing(rig.start(sys.executable, "-c", TRAINER)) as trainer:
        wait_for(lambda: trainer.check() or trainer.tail().count("target") >= 3)
        time.sleep(0.03)
        os.kill(trainer.pid, signal.Signals[name])
        with rig.nothing_sent(linger=0.5):
            finished = float(re.findall(r"(?m)^target (.+)$", trainer.tail())[-1])
        assert finished - 1e-6 <= rig.commands()[-1, 1] <= finished + 0.05 + 0.002
        if name == "SIGINT":
            wait_for(lambda: "armgym park" in trainer.tail())
        if name == "SIGSTOP":
            os.kill(trainer.pid, signal.SIGKILL)


def test_a_second_env_is_refused_and_the_first_goes_on(rig, env):
    with real_env() as second, pytest.raises(BackendError, match="in use"):
        second.reset()
    assert "failure" not in env.step(np.ones(5))[4]


def test_simulations_looser_envs_and_second_launches_send_the_driver_nothing(rig):
    with rig.nothing_sent():
        sim = gymnasium.make("armgym:RX200ReacherSim-v0", attach=True)
        with sim, pytest.raises(BackendError, match="this stack is a real arm"):
            sim.reset()
        loose = real_env(config={"table_z": -0.1})
        with loose, pytest.raises(BackendError, match=r"table_z.* looser"):
            loose.reset()
        for launch in (rig.launch(file="reach_sim"), rig.launch("join_driver:=true")):
            wait_for(lambda launch=launch: launch.poll() is not None)
            assert "another stack runs" in launch.tail()


def test_a_real_id_reads_the_cameras_driver(rig):
    rig.inject(camera=77)
    with real_env(observation_mode="rgb", config={"image_size": [64, 48]}) as env:
        env.reset(seed=0)
        np.testing.assert_array_equal(env.step(np.zeros(5))[0], np.full((48, 64, 3), 77))


def test_the_doctor_and_the_diagnostics_show_the_motors(rig, capsys):
    reports = []
    listener = rig.link.node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda report: reports.append(str(report)), 10
    )
    with rig.nothing_sent():
        main(["doctor", "--port", os.devnull])
        assert "ok     motors  no errors, torque on, 35 °C" in capsys.readouterr().out
        rig.inject(registers={"Hardware_Error_Status": 0x20})
        assert main(["doctor", "--port", os.devnull]) == 1
        assert "FAILED motors  the waist motor reports overload" in capsys.readouterr().out
    # The arm node and the controller manager report on the same topic.
    words = "overload", "key='elbow Present_Temperature', value='35'"
    rig.link.wait(
        lambda: any(all(word in report for word in words) for report in reports),
        30,
        "the guard's diagnostics",
    )
    rig.link.node.destroy_subscription(listener)


def test_move_to_arrives_and_a_stop_ends_the_way_home(rig, env):
    move_to(env, [0.25, 0.3, 0.25])
    time.sleep(0.4)
    arm = env.unwrapped.arm
    reached = arm.robot.kinematics.ee_position(arm.backend.read().position)[0]
    np.testing.assert_allclose(reached, [0.25, 0.3, 0.25], atol=0.025)  # it sags

    sent = len(rig.commands())
    stopper = threading.Thread(
        target=lambda: wait_for(lambda: len(rig.commands()) > sent) and main(["stop"])
    )
    stopper.start()
    with pytest.raises(FaultError, match="stopped"):
        env.reset()
    stopper.join()
    assert_latched(rig, env, "stopped")
    assert rig.commands()[-1, 1] > 0


def test_park_knows_the_last_envs_obstacles_and_ends_in_the_sleep_pose(rig, capsys, monkeypatch):
    monkeypatch.setattr("armgym.motion.router.missing_moveit", lambda: "not in this test")
    cup = {"name": "cup", "position": [0.13, 0, 0.08], "size": [0.05] * 3}
    for obstacles, code in (([cup], 1), ([], 0)):
        with real_env(config={"obstacles": obstacles}) as env:
            env.unwrapped.arm.start()
        assert main(["park"]) == code
    assert "would hit cup" in capsys.readouterr().err
    np.testing.assert_allclose(rig.commands()[-1, 1:], [0, -1.8, 1.55, 0.8, 0], atol=1e-6)
