"""ROS stacks for tests, each on a domain of its own, so that none can reach a user's arm."""

import sys
import time
from contextlib import closing, contextmanager

import numpy as np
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


def node_command(module, namespace, **parameters):
    command = [
        sys.executable,
        "-m",
        f"armgym.ros.{module}",
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
    ]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={value}"]
    return command


def arm_node(namespace="/rx200", **parameters):
    """An arm node with embedded Gazebo behind it, which needs no ros2_control.

    As in a launch, it uses no shared memory, in which a killed client could hold it up.
    """
    command = node_command("arm_node", namespace, hardware="embedded", **parameters)
    return closing(Child("the arm node", command, domains.stack_environment("LOCALHOST")))


def change_state(ros, label):
    """Take the arm node through a lifecycle transition, and say whether it succeeded."""
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState, GetState

    ros.ask(GetState, "arm/get_state", GetState.Request(), 60)
    request = ChangeState.Request(transition=Transition(label=label))
    return ros.call(ChangeState, "arm/change_state", request, 60).success


def listen(ros, kind, topic, qos=100):
    """A list that fills with a topic's messages while `ros` spins."""
    messages = []
    ros.node.create_subscription(kind, topic, messages.append, qos)
    return messages


def open_loop(env):
    """The joints and the end effector over 40 seeded random steps."""
    env.reset(seed=0)
    env.action_space.seed(0)
    arm, path = env.unwrapped.arm, []
    for _ in range(40):
        env.step(env.action_space.sample())
        path.append(np.r_[arm.position[0], arm.ee[0]])
    return np.array(path)


def stack_processes(env):
    launch = psutil.Process(env.unwrapped.arm.backend.stack.child.pid)
    return [launch, *launch.children(recursive=True)]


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
