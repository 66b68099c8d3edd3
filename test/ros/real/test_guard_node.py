"""The guard's process on DDS alone, with this test in the place of every other node."""

import time
from contextlib import closing

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("armgym_ros")

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armgym.ros import messages
from armgym.ros.blocking_node import BlockingNode
from armgym.ros.real import stop_socket
from armgym_ros.msg import GuardState
from armgym_ros.srv import Transition
from support.real_rig import NAMES, Rig, wait_for
from support.stacks import listen, node_command

pytestmark = pytest.mark.dds


def start_guard(rig, **parameters):
    hardware = "forward_controller"
    return rig.start(
        *node_command("real.guard_node", "/rx200/real", hardware=hardware, **parameters)
    )


def test_a_stop_and_a_silence_each_latch_count_and_leave_a_record():
    with Rig() as rig, closing(BlockingNode("test", "/rx200/real")) as ros:
        ros.child = start_guard(rig)
        reports = listen(ros, GuardState, "guard/state")
        listen(ros, Float64MultiArray, "/rx200/driver/position_controller/commands")
        states = ros.node.create_publisher(JointState, "/rx200/joint_states", 1)
        commands = ros.node.create_publisher(JointState, "guard/commands", 1)
        targets = ros.node.create_publisher(Float64MultiArray, "guard/target", 1)

        def publish():
            state = JointState(name=NAMES, position=[0.1] * 5)
            state.header.stamp = messages.stamp(time.time_ns())
            states.publish(state)
            commands.publish(state)
            targets.publish(Float64MultiArray(data=[0.1] * 5))

        def ask(transition):
            return ros.ask(
                Transition, "guard/transition", Transition.Request(transition=transition), 60
            )

        def latched(kind):
            reports.clear()
            ros.wait(lambda: reports and reports[-1].mode == "faulted", 30, "a fault")
            assert reports[-1].fault_kind == kind

        stream = ros.node.create_timer(0.02, publish)
        wait_for(lambda: not ask("resume").refusal)
        assert stop_socket.send_stop("/rx200")
        latched("stopped")
        wait_for(lambda: not ask("recover").refusal)
        state = ask("check").state
        assert (state.mode, state.fault_count, state.fault_kind) == ("ready", 1, "stopped")
        stream.cancel()
        latched("controller_lost")
        answer = ask("recover")
        assert (bool(answer.refusal), answer.state.fault_count) == (True, 2)
        assert len(list(rig.folder.glob("armgym/fault-*.json"))) == 2


def test_a_tolerance_that_would_switch_tracking_off_is_refused():
    with Rig() as rig:
        guard = start_guard(rig, tracking_tolerance=1)
        assert wait_for(guard.poll) == 1
        assert "tracking_tolerance should be below 0.35, not 1" in guard.tail()
