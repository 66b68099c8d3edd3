"""Faults on the shipped launch file. The tests of each class share a stack, and leave it sound.

The same scenarios run on a stock ros2_control node with mock hardware, which needs no Interbotix
package, and on the vendor's C++ driver over the bench.
"""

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
from controller_manager_msgs.srv import SwitchController
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectoryPoint

from armgym.cli import main
from armgym.core import Command
from armgym.errors import BackendError, FaultError
from armgym.motion import move_to
from armgym.ros.blocking_node import GoalClient
from armgym.ros.client import Client
from support.real_rig import NAMES, Rig, real_env, step_until_fault, wait_for
from support.stacks import change_state, listen

pytestmark = [pytest.mark.ros, pytest.mark.usefixtures("without_moveit")]

TRAINER = """
import signal
import armgym.motion
from support.real_rig import real_env
armgym.motion.Router.warm = lambda _: None
signal.signal(signal.SIGINT, signal.default_int_handler)
env = real_env().unwrapped
env.reset(seed=0)
while True:
    env.step([1, 0, 0, 0, 0])
    print("target", env.arm.target[0, 0])
"""


def recover(rig):
    return rig.ros.call(Trigger, "arm/recover", Trigger.Request(), 30)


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


class AnyDriver:
    """What holds whatever the driver."""

    @pytest.fixture(scope="class")
    @classmethod
    def shared(cls):
        with Rig() as rig:
            rig.start_stack(cls.way)
            with rig.nothing_sent():
                rig.ros.ask(Trigger, "arm/recover", Trigger.Request(), 30)
            yield rig

    @pytest.fixture
    def rig(self, shared):
        yield shared
        self.repair(shared)
        wait_for(lambda: recover(shared).success, 30)

    @pytest.fixture
    def env(self, rig):
        with real_env() as env:
            env.reset(seed=0)
            yield env

    def test_a_silent_driver_holds_the_arm_even_once_it_is_back(self, rig, env):
        with paused(rig.driver_pid):
            failure = step_until_fault(env)
        assert (failure.kind, failure.recoverable) == ("stale_joint_state", False)
        record = json.loads((rig.folder / failure.message.rpartition(" ")[2]).read_text())
        assert (len(record["states"]), len(record["commands"])) == (50, 50)
        assert_latched(rig, env, "stale_joint_state")

    def test_a_joint_that_does_not_follow_is_named_and_stops_pushing(self, rig, env):
        self.block_waist(rig)
        assert "waist is not following" in step_until_fault(env).message
        assert_latched(rig, env, "tracking_error")
        assert rig.goals[0] == pytest.approx(env.unwrapped.arm.position[0, 0], abs=0.03)

    def test_after_a_stop_and_a_recovery_no_step_moves_until_the_env_has_reset(self, rig, env):
        env.step([1, 0, 0, 0, 0])
        assert main(["stop"]) == main(["recover"]) == 0
        backend = env.unwrapped.arm.backend
        with rig.nothing_sent():
            for _ in range(3):
                *_, truncated, info = env.step([1, 0, 0, 0, 0])
                assert (truncated, info["failure"].kind) == (True, "stopped")
            # Nor can a client go on by only repeating the new count.
            state = backend.read()
            step = Command(state.target + 0.01, fault_count=state.fault_count)
            assert (state.faults, backend.advance(step).faults[0].kind) == ({}, "stopped")
        env.reset()
        assert "failure" not in env.step(np.ones(5))[4]

    @pytest.mark.parametrize("seconds", [0, 6], ids=["a jump", "slow"])
    def test_a_goal_sent_straight_to_the_controller_moves_nothing(self, rig, env, seconds):
        goal, point = (
            FollowJointTrajectory.Goal(),
            JointTrajectoryPoint(positions=[1.5, 0, 0, 0, 0]),
        )
        point.time_from_start.sec = seconds
        goal.trajectory.joint_names, goal.trajectory.points = NAMES, [point]
        action = "real/arm_controller/follow_joint_trajectory"
        goals = GoalClient(rig.ros, FollowJointTrajectory, action)
        goals.find()
        goals.send(goal, 10)
        arm = env.unwrapped.arm
        assert wait_for(lambda: arm.backend.read().faults)[0].kind == "unsafe_command"
        time.sleep(0.3)
        assert abs(arm.backend.read().position[0, 0]) < 0.01

    def test_move_to_arrives_and_a_stop_ends_the_way_home(self, rig, env):
        move_to(env, [0.25, 0.3, 0.25])
        time.sleep(1.5)
        arm = env.unwrapped.arm
        reached = arm.robot.kinematics.ee_position(arm.backend.read().position)[0]
        assert np.linalg.norm(reached - [0.25, 0.3, 0.25]) < 0.005

        threading.Timer(0.5, main, [["stop"]]).start()
        with pytest.raises(FaultError, match="stopped"):
            env.reset()
        assert_latched(rig, env, "stopped")
        assert rig.goals[0] > 0.1

    def test_park_knows_the_last_envs_obstacles_and_ends_in_the_sleep_pose(
        self, rig, env, capsys, monkeypatch
    ):
        monkeypatch.setattr("armgym.motion.router.missing_moveit", lambda: "not in this test")
        env.close()
        cup = {"name": "cup", "position": [0.13, 0, 0.08], "size": [0.05] * 3}
        for obstacles, code in (([cup], 1), ([], 0)):
            with real_env(config={"obstacles": obstacles}) as env:
                env.unwrapped.arm.start()
            assert main(["park"]) == code
        assert "would hit cup" in capsys.readouterr().err
        time.sleep(1)
        position = rig.bench.position if rig.bench else rig.goals
        np.testing.assert_allclose(position, [0, -1.8, 1.55, 0.8, 0], atol=0.01)


class TestMockHardware(AnyDriver):
    """Also the faults of the stack's own processes, which are the same over any driver."""

    way = "use_mock_hardware"

    @staticmethod
    def switch(rig, **controllers):
        request = SwitchController.Request(strictness=1, **controllers)
        rig.ros.ask(SwitchController, "driver/controller_manager/switch_controller", request, 30)

    def block_waist(self, rig):
        self.switch(rig, deactivate_controllers=["position_controller"])

    def repair(self, rig):
        self.switch(rig, activate_controllers=["position_controller"])

    def test_a_stop_from_another_machine_holds_until_recover(self, rig, env, monkeypatch):
        monkeypatch.setattr("armgym.ros.real.stop_socket.send_stop", lambda _: False)
        assert main(["stop"]) == 0
        assert_latched(rig, env, "stopped")

    @pytest.mark.parametrize("process", ["guard_node", "ros2_control_node", "arm_node"])
    def test_a_process_that_was_paused_latches_a_fault(self, rig, env, process):
        env.unwrapped.arm.backend._timeout = 1.5
        with (
            rig.nothing_sent(),
            paused(rig.pid(process, "" if process == "arm_node" else "/rx200/real")),
        ):
            before = rig.goals
            failure = step_until_fault(env)
        assert (failure.kind, rig.goals.tolist()) == ("controller_lost", before.tolist())
        assert_latched(rig, env, "controller_lost")

    def test_deactivating_and_activating_moves_nothing(self, rig, env):
        with rig.nothing_sent():
            assert change_state(rig.ros, "deactivate")
            assert change_state(rig.ros, "activate")
        for _ in range(4):
            assert "failure" not in env.step([1, 0, 0, 0, 0])[4]
        assert env.unwrapped.arm.position[0, 0] > 0.1

    def test_the_arm_node_refuses_a_client_that_skips_the_safety_check(self, rig, env):
        backend = env.unwrapped.arm.backend
        target, count = backend.read().target, backend.read().fault_count

        def dive():
            for _ in range(100):
                target[0, 1] += 0.04
                Client.advance(backend, Command(target, on_route=True, fault_count=count))

        with pytest.raises(BackendError, match=r"unsafe step.*table_clearance"):
            dive()
        assert env.unwrapped.arm.setup.safety.gaps(backend.read().position)[0, 6:].min() > -0.001

    @pytest.mark.parametrize("name", ["SIGSTOP", "SIGKILL", "SIGINT"])
    def test_without_its_trainer_the_arm_ends_at_the_last_target(self, rig, name):
        with closing(rig.start(sys.executable, "-c", TRAINER)) as trainer:
            wait_for(lambda: trainer.check() or trainer.tail().count("target") >= 3)
            time.sleep(0.03)
            os.kill(trainer.pid, signal.Signals[name])
            with rig.nothing_sent(linger=0.5):
                finished = float(re.findall(r"(?m)^target (.+)$", trainer.tail())[-1])
            assert finished - 1e-6 <= rig.goals[0] <= finished + 0.05 + 1e-6
            if name == "SIGINT":
                wait_for(lambda: "armgym park" in trainer.tail())
            if name == "SIGSTOP":
                os.kill(trainer.pid, signal.SIGKILL)

    def test_a_second_env_is_refused_and_the_first_goes_on(self, rig, env):
        with real_env() as second, pytest.raises(BackendError, match="in use"):
            second.reset()
        assert "failure" not in env.step(np.ones(5))[4]

    def test_simulations_looser_envs_and_second_launches_send_the_driver_nothing(self, rig):
        with rig.nothing_sent():
            sim = gymnasium.make("armgym:RX200ReacherSim-v0", attach=True)
            with sim, pytest.raises(BackendError, match="this stack is a real arm"):
                sim.reset()
            loose = real_env(config={"table_z": -0.1})
            with loose, pytest.raises(BackendError, match=r"table_z.* looser"):
                loose.reset()
            for file, way in (
                ("reach_sim", "gui:=false"),
                ("reach_real", "use_mock_hardware:=true"),
            ):
                launch = rig.launch(way, file=file)
                wait_for(lambda launch=launch: launch.poll() is not None)
                assert "another stack runs" in launch.tail()

    def test_a_real_id_reads_the_cameras_driver(self, rig, tmp_path):
        (hand := tmp_path / "hand.yaml").write_text(
            "{size: [64, 48], field_of_view: 80, end_effector: true, position: [0, 0, 0.1], "
            "rpy: [0, 0, 0], frame: hand, rgb_topic: /hand/rgb, depth_topic: /hand/depth}"
        )
        streams = [
            (
                rig.ros.node.create_publisher(Image, topic, 1),
                Image(width=w, height=h, step=3 * w, encoding="rgb8", data=[grey] * 3 * w * h),
            )
            for topic, w, h, grey in [
                ("/hand/rgb", 64, 48, 33),
                ("/head_mount_kinect2/rgb/image_raw", 32, 24, 77),
            ]
        ]

        def film(done):
            while not done.wait(0.03):
                for publisher, frame in streams:
                    frame.header.stamp = rig.ros.node.get_clock().now().to_msg()
                    publisher.publish(frame)

        camera = threading.Thread(target=film, args=[done := threading.Event()])
        camera.start()
        modes = {"observation_mode": "rgb", "render_mode": "rgb_array"}
        sizes = {"image_size": [32, 24], "render_size": [48, 16]}
        try:
            with real_env(camera=[hand, "kinect"], config=sizes, **modes) as env:
                env.reset(seed=0)
                seen = env.step(np.zeros(5))[0]
                np.testing.assert_array_equal(seen["rgb_image"], np.full((24, 32, 3), 33))
                np.testing.assert_array_equal(seen["kinect_rgb_image"], np.full((24, 32, 3), 77))
                np.testing.assert_array_equal(env.render(), np.full((16, 48, 3), 33))
        finally:
            done.set()
            camera.join()


@pytest.mark.interbotix
class TestBench(AnyDriver):
    """Also the motors' own faults."""

    way = "use_bench"

    def block_waist(self, rig):
        rig.bench.set(blocked=["waist"])

    def repair(self, rig):
        """A motor in alarm is rebooted, and its joint is held up until then, as a user would."""
        from interbotix_xs_msgs.srv import Reboot

        rig.bench.set(blocked=NAMES)
        time.sleep(0.05)
        if "motor" in recover(rig).message:
            for motor in ("shoulder_shadow", *NAMES, "gripper"):
                request = Reboot.Request(cmd_type="single", name=motor, enable=True)
                rig.ros.call(Reboot, "reboot_motors", request, 30)
        rig.bench.set()

    def test_the_doctor_passes_and_then_shows_each_motor_in_trouble(self, rig, env, capsys):
        reports = listen(rig.ros, DiagnosticArray, "/diagnostics")
        assert main(["doctor"]) == 0
        rig.bench.set(alarms={"waist": "voltage"})
        assert "the waist motor is in alarm" in step_until_fault(env).message
        rig.bench.set(temperatures={"elbow": 75})
        assert main(["doctor"]) == main(["recover"]) == 1
        shown = capsys.readouterr()
        assert "waist motor is in alarm" in shown.out
        assert "elbow motor is at 75 °C" in shown.out
        assert "elbow motor is at 75 °C" in shown.err
        words = "key='elbow Present_Temperature', value='75'"
        rig.ros.wait(lambda: any(words in str(one) for one in reports[-5:]), 30, "diagnostics")

    @pytest.mark.parametrize("motor", ["shoulder_shadow", "gripper", "wrist_angle"])
    def test_an_overloaded_motor_is_named_and_recover_refuses(self, rig, env, motor, capsys):
        rig.bench.set(alarms={motor: "overload"})
        assert f"the {motor} motor is in alarm" in step_until_fault(env).message
        assert_latched(rig, env, "motor_error")
        assert main(["recover"]) == 1
        assert f"the {motor} motor is in alarm" in capsys.readouterr().err

    def test_a_hot_motor_is_named_and_may_still_park(self, rig, env):
        rig.bench.set(temperatures={"shoulder_shadow": 66})
        assert "shoulder_shadow motor is at 66 °C" in step_until_fault(env).message
        assert_latched(rig, env, "overheating")
        env.close()
        assert main(["recover"]) == main(["park"]) == 0

    def test_a_loose_cable_is_named_and_the_limp_motors_keep_the_fault(self, rig, env):
        rig.bench.set(loose_cable="wrist_rotate")
        assert "a cable is loose, or the power is off" in step_until_fault(env).message
        rig.bench.set()
        assert_latched(rig, env, "implausible_joint_state")
        wait_for(lambda: "wrist_rotate motor's torque is off" in recover(rig).message, 30)

    def test_wild_actions_cause_no_fault_and_nothing_has_touched_the_table(self, rig, env):
        for step in range(12):
            assert not env.step(env.action_space.high * (-1) ** (step // 2))[3]
        assert not rig.bench.rows()[3].any()
