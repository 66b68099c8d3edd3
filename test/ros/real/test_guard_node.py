"""The guard's process on DDS alone, with this test in the place of mock hardware."""

import json
import sys
import time
from contextlib import closing

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("armgym_ros")

from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

from armgym.ros import messages
from armgym.ros.blocking_node import BlockingNode
from armgym.ros.real import stop_socket
from armgym_ros.msg import ArmState
from support.real_rig import Rig, wait_for
from support.servo_model import NAMES
from support.stacks import listen

pytestmark = pytest.mark.dds


def start_guard(rig, tolerance):
    settings = ["mock", json.dumps({"real": True}), f"--tracking-tolerance={tolerance}"]
    return rig.start(sys.executable, "-m", "armgym.ros.real.guard_node", *settings)


def test_a_stop_and_a_silence_each_latch_and_leave_a_record():
    with Rig() as rig, closing(BlockingNode("test", "/rx200/real")) as link:
        link.child = start_guard(rig, 0.03)
        reports = listen(link, ArmState, "guard/state")
        states = link.node.create_publisher(JointState, "joint_state_broadcaster/joint_states", 1)

        def publish():
            state = JointState(name=NAMES, position=[0.1] * 5)
            state.header.stamp = messages.stamp(time.time_ns())
            states.publish(state)

        def reported(kind):
            reports.clear()
            link.wait(lambda: reports and reports[-1].fault_kind == kind, 30, repr(kind))

        stream = link.node.create_timer(0.02, publish)
        wait_for(lambda: link.ask(SetBool, "guard/follow", SetBool.Request(data=True), 60).success)
        assert stop_socket.send_stop("/rx200")
        reported("stopped")
        wait_for(lambda: link.ask(Trigger, "guard/recover", Trigger.Request(), 30).success)
        reported("")
        stream.cancel()
        reported("controller_lost")
        assert not link.ask(Trigger, "guard/recover", Trigger.Request(), 30).success
        assert len(list(rig.folder.glob("armgym/fault-*.json"))) == 2


def test_a_tolerance_that_would_switch_tracking_off_is_refused():
    with Rig() as rig:
        guard = start_guard(rig, "nan")
        assert wait_for(guard.poll) == 1
        assert "tracking_tolerance should be between 0 and 0.35, not nan" in guard.tail()
