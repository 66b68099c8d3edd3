"""A lab PC and a visitor, each in a network namespace that is made here, on a private link."""

import json
import subprocess
import sys

import pytest

from support.real_rig import Rig

pytestmark = pytest.mark.ros

LOOK = """
import rclpy, sys, time
rclpy.init()
node, deadline = rclpy.create_node("visitor"), time.monotonic() + 8
def seen():
    names = [*node.get_topic_names_and_types(), *node.get_service_names_and_types()]
    return sum(name.startswith("/rx200") for name, _ in names)
while time.monotonic() < deadline and seen() < 20:
    time.sleep(0.1)
print(seen())
"""

LAB = """
import json, os, subprocess, sys
import armgym.motion
from support.real_rig import Rig, real_env, wait_for
armgym.motion.Router.warm = lambda _: None
look, discovery = sys.argv[1:]
with Rig() as rig:
    other = rig.start("unshare", "-n", "sleep", "200").pid
    wait_for(lambda: os.readlink(f"/proc/{other}/ns/net") != os.readlink("/proc/self/ns/net"))
    visit = ["nsenter", "-t", str(other), "-n"]
    subprocess.run(f"ip link set lo up && ip link add lab type veth peer name visitor netns {other}"
        " && ip addr add 10.77.0.1/24 dev lab && ip link set lab up", shell=True, check=True)
    subprocess.run([*visit, "sh", "-c", "ip link set lo up && ip addr add 10.77.0.2/24 dev visitor"
        " && ip link set visitor up"], check=True)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"  # as ROS's setup.bash leaves it
    rig.stack = rig.launch("use_mock_hardware:=true", f"discovery:={discovery}")
    wait_for(lambda: rig.stack.check() or "Ready." in rig.stack.tail())
    with real_env() as env:
        env.unwrapped.arm.start()
        own_shm = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh"]
        there = [*visit, *own_shm, "env", "ROS_STATIC_PEERS=10.77.0.1", sys.executable, "-c", look]
        counts = [subprocess.check_output(one) for one in ([sys.executable, "-c", look], there)]
print(json.dumps([int(count) for count in counts]))
"""


@pytest.mark.parametrize(("discovery", "visible"), [("LOCALHOST", False), ("SUBNET", True)])
def test_another_host_sees_the_arm_and_its_env_only_if_the_user_asks(discovery, visible):
    hosts = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*hosts, "sh", "-c", "ip link"], capture_output=True, check=False).returncode:
        pytest.skip("this needs user namespaces and iproute2")
    with Rig():
        command = [*hosts, sys.executable, "-c", LAB, LOOK, discovery]
        here, there = json.loads(subprocess.check_output(command, timeout=120))
    assert (here > 0, there > 0) == (True, visible)
