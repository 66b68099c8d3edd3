"""`backend="ros2"` on the stack that it starts for itself."""

import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from armgym.errors import BackendError
from armgym.motion import move_to
from armgym.ros import domains
from armgym.teaching.steering import towards
from support.stacks import open_loop, stack_processes, survivors

pytestmark = pytest.mark.ros


def make(backend="ros2", id="RX200ReacherSim-v0", **arguments):
    return gymnasium.make(f"armgym:{id}", backend=backend, **arguments)


@pytest.fixture(scope="module")
def env():
    with make() as env:
        env.reset()
        yield env


def test_the_scripted_reacher_reaches_50_of_50_goals(env):
    arm, task = env.unwrapped.arm, env.unwrapped.task
    for seed in range(50):
        env.reset(seed=seed)
        assert any(env.step(towards(arm, task.goal)[0])[4]["success"] for _ in range(100))


def test_the_end_effector_stays_within_2_mm_of_embedded_gazebo(env):
    with make("gazebo") as embedded:
        gap = (open_loop(env) - open_loop(embedded))[:, -3:]
    assert np.linalg.norm(gap, axis=1).max() < 0.002


def test_a_step_is_one_period_exactly_and_the_world_waits_in_between(env):
    env.reset()
    backend = env.unwrapped.arm.backend
    before = backend.stamp_ns
    time.sleep(0.3)
    env.step(env.action_space.high / 2)
    assert backend.stamp_ns - before == 100_000_000
    arm = env.unwrapped.arm
    np.testing.assert_allclose(arm.position, arm.target, atol=1e-6)


def test_move_to_works_on_the_stack(env):
    env.reset()
    move_to(env, [0.2, 0.1, 0.2])
    np.testing.assert_allclose(env.unwrapped.arm.ee[0], [0.2, 0.1, 0.2], atol=1e-4)


def test_a_second_stack_repeats_the_first_unseen_and_leaves_nothing(env):
    with make() as other:
        assert abs(open_loop(other) - open_loop(env)).max() < 1e-6
        ours, theirs = (one.unwrapped.arm.backend for one in (env, other))
        assert ours.stack.domain != theirs.stack.domain
        assert theirs.ros.node.get_name() not in ours.ros.node.get_node_names()
        assert ours.ros.node.count_publishers("/clock") == 1
        started = stack_processes(other)
    assert len(started) >= 3
    assert not survivors(started, seconds=5)


def test_a_camera_works_on_a_machine_that_has_a_network():
    network = (
        "ip link set lo up && ip link add name lab type veth peer name other"
        " && ip addr add 10.77.0.1/24 dev lab && ip link set dev lab up && ip link set dev other up"
        ' && exec "$@"'
    )
    host = ["unshare", "--map-root-user", "--net", "sh", "-c", network, "sh"]
    if subprocess.run([*host, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this needs user namespaces and iproute2")
    code = (
        "import gymnasium\n"
        "env = gymnasium.make('armgym:RX200ReacherSim-v0', backend='ros2', use_kinect=True)\n"
        "env.reset(); env.close()"
    )
    assert subprocess.run([*host, sys.executable, "-c", code], check=False).returncode == 0


def test_a_stack_uses_no_shared_memory_and_deletes_none():
    """Containers can share /dev/shm, where a neighbour on the same domain has the same files."""
    with make() as first:
        first.reset()
        port = domains.ports(first.unwrapped.arm.backend.stack.domain)[-1]
        mapped = [part.path for one in stack_processes(first) for part in one.memory_maps()]
    assert not [path for path in mapped if path.startswith("/dev/shm/fast")]
    with tempfile.NamedTemporaryFile(prefix=f"fastrtps_port{port}_", dir="/dev/shm") as neighbours:
        with make() as second:
            second.reset()
        assert Path(neighbours.name).exists()


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized space")
def test_check_env_passes_on_the_goal_id():
    with make(id="RX200ReacherGoalSim-v0") as env:
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize("victim", ["launch", "armgym.ros.arm_node", "robot_state_publisher"])
def test_killing_any_one_process_in_mid_step_is_reported(victim):
    def step_for_ever():
        for _ in range(100_000):
            env.step(np.zeros(5))

    with make() as env:
        env.reset()
        started = stack_processes(env)
        doomed = next(p for p in started if any(word.endswith(victim) for word in p.cmdline()))
        threading.Timer(0.2, doomed.kill).start()
        with pytest.raises(BackendError, match="The log of the ROS stack ends"):
            step_for_ever()
    assert not survivors(started)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_trainer(number):
    code = (
        "import gymnasium, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "env = gymnasium.make('armgym:RX200ReacherSim-v0', backend='ros2'); env.reset()\n"
        "print(flush=True)\n"
        "while True: env.step([0] * 5)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as trainer:
        assert trainer.stdout.readline()
        started = psutil.Process(trainer.pid).children(recursive=True)
        trainer.send_signal(number)
        assert trainer.wait(30) != 0
    assert len(started) >= 3
    assert not survivors(started)
