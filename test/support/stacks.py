"""ROS stacks for tests, each on a domain of its own, so that none can reach a user's arm."""

import json
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from armgym.process import Child
from armgym.ros import domains


@contextmanager
def own_domain():
    """Put this process, and what it starts, on an unused ROS domain."""
    domain, lock = domains.free_domain()
    with lock, pytest.MonkeyPatch.context() as patch:
        for name, value in {**domains.LOCAL_ONLY, "ROS_DOMAIN_ID": str(domain)}.items():
            patch.setenv(name, value)
        yield domain


def arm_node(*flags, **options):
    """An arm node with embedded Gazebo behind it, which needs no ros2_control."""
    settings = json.dumps({"backend": "gazebo", **options})
    command = [sys.executable, "-m", "armgym.ros.arm_node", "embedded", settings, *flags]
    return closing(Child("the arm node", command))


def change_state(link, label):
    """Take the arm node through a lifecycle transition, and say whether it succeeded."""
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState, GetState

    link.ask(GetState, "arm/get_state", GetState.Request(), 60)
    request = ChangeState.Request(transition=Transition(label=label))
    return link.call(ChangeState, "arm/change_state", request, 60).success


def listen(link, kind, topic, qos=100):
    """A list that fills with a topic's messages while `link` spins."""
    messages = []
    link.node.create_subscription(kind, topic, messages.append, qos)
    return messages


def survivors(processes, seconds=15):
    """Those of the processes that still run after `seconds`."""

    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (left := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left
