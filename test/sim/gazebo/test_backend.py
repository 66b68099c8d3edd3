"""Reach on embedded Gazebo. `scripts/test -rP` on this file prints the figures in docs/envs.md."""

import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from armgym.core import Command, InitialState
from armgym.errors import BackendError
from armgym.process import Child
from support.reach import CORNERS, JAR, digest, make, random_actions, reaches

pytestmark = pytest.mark.gazebo

# A second process: it prints an episode's digest under load, and then plays until interrupted.
PLAYER = """
import threading, hashlib
from support.reach import digest, make
def burn():
    while not done.is_set():
        hashlib.sha256(bytes(1 << 22))
done = threading.Event()
with make(backend="gazebo") as env:
    starter = threading.Thread(target=env.reset)  # Gazebo takes the signals from any thread
    starter.start()
    starter.join()
    for _ in range(3):
        threading.Thread(target=burn, daemon=True).start()
    first = digest(env, 5)
    done.set()
    try:
        print(first, flush=True)
        while True:
            digest(env, 6)
    except KeyboardInterrupt:
        print(digest(env, 5), flush=True)
"""


@pytest.fixture(scope="module")
def env():
    with make(backend="gazebo") as env:
        env.reset(seed=0)
        yield env


@pytest.mark.parametrize("ee", [False, True], ids=["joint", "ee"])
def test_the_script_reaches_200_sampled_goals_and_every_corner(ee):
    with make(backend="gazebo", ee_action_type=ee) as env:
        goals = sum(reaches(env, seed=seed) for seed in range(200))
        corners = sum(reaches(env, options={"goal": corner}) for corner in CORNERS)
    print(f"reached {goals} of 200 goals and {corners} of 8 corners")
    assert (goals, corners) == (200, 8)


def test_our_kinematics_agree_with_gazebos_own_link_poses(env):
    from gz.sim8 import Link

    arm, worst = env.unwrapped.arm, 0
    server = arm.backend.server
    model = server.entities.model("arm_0")
    # Gazebo merges the links that fixed joints hold.
    entities = {name: model.link_by_name(server.ecm, name) for name in arm.robot.kinematics.links}
    links = {name: Link(entity) for name, entity in entities.items() if entity}
    assert len(links) > len(arm.robot.joints)

    env.reset(seed=0)
    for action in random_actions(env, 0, 20).repeat(10, axis=0):
        env.unwrapped.step(action)
        ours = arm.robot.kinematics.link_poses(arm.position)
        for name, link in links.items():
            theirs = link.world_pose(server.ecm)
            axes = theirs.rot().x_axis(), theirs.rot().y_axis(), theirs.rot().z_axis()
            matrix = np.array([[v.x(), v.y(), v.z()] for v in (*axes, theirs.pos())]).T
            matrix[2, 3] -= 0.78
            # The origin, and a point 0.1 m along each axis.
            points = np.vstack([0.1 * np.eye(3, 4), np.ones(4)])
            worst = max(worst, np.linalg.norm((ours[name][0, :3] - matrix) @ points, axis=0).max())
    print(f"link poses differ by {1000 * worst:.1e} mm at most")
    assert worst < 1e-4


def test_the_default_tick_stays_within_a_millimetre_of_1_ms_ticks(env):
    with make(backend="gazebo", config={"gazebo_time_step": 0.001}) as fine:
        env.reset(seed=0)
        fine.reset(seed=0)
        assert fine.unwrapped.arm.backend.ticks.total == 100
        worst = 0
        for action in random_actions(env, 0, 40):
            np.testing.assert_allclose(fine.step(action)[0], env.step(action)[0], atol=1e-3)
            worst = max(worst, np.linalg.norm(fine.unwrapped.arm.ee - env.unwrapped.arm.ee))
    print(f"the end effector is {1000 * worst:.1e} mm from a run with 1 ms ticks at most")
    assert worst < 1e-3


def test_an_episode_is_the_same_whatever_came_before(env):
    first = digest(env, 5)
    for history in range(6):
        env.reset(seed=history)
        for action in random_actions(env, history, 2).repeat(1 + 9 * history, axis=0):
            env.step(9 * action)
        assert digest(env, 5) == first


def test_another_process_under_load_repeats_an_episode_and_ctrl_c_leaves_it_usable(env):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", PLAYER]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as player:
        try:
            assert player.stdout.readline().strip() == digest(env, 5)
            time.sleep(0.05)
            player.send_signal(signal.SIGINT)
            assert player.communicate(timeout=60)[0].strip() == digest(env, 5)
            assert player.returncode == 0
        finally:
            player.kill()


def test_a_step_is_an_exact_number_of_ticks_and_the_world_stands_still_between(env):
    arm = env.unwrapped.arm
    env.reset(seed=0)
    env.step([2, 0, 0, 0, 0])
    time.sleep(0.15)
    position, velocity, *_ = arm.backend.server.entities.read()
    np.testing.assert_array_equal(position, arm.position)
    assert position[0, 0] == pytest.approx(0.1 * velocity[0, 0]) == pytest.approx(0.1)


def test_every_joint_goes_to_both_limits_and_back(env):
    arm, everywhere = env.unwrapped.arm, np.ones(1, bool)
    for joint in range(5):
        pose = arm.robot.home[None].copy()
        pose[0, 1:3] = (-1.2, 0) if joint == 2 else (0, -1.5)  # clear of the table
        arm.backend.reset(everywhere, InitialState(pose))
        for end in arm.actions.low[joint], arm.actions.high[joint], 0:
            for value in np.linspace(pose[0, joint], end, 25):
                pose[0, joint] = value
                if joint == 1:
                    pose[0, 2] = np.clip(-1.5 - value, -1.7, 0)
                np.testing.assert_allclose(
                    arm.backend.advance(Command(pose)).position, pose, atol=1e-6
                )


def test_obstacles_are_solid_in_gazebo_too():
    with make(backend="gazebo", config={"obstacles": [JAR], "gazebo_time_step": 0.005}) as env:
        env.reset(seed=0)
        arm = env.unwrapped.arm
        target = arm.target.copy()
        for target[0, 0] in np.linspace(0, 0.46, 10):  # past the safety check, into the jar
            state = arm.backend.advance(Command(target))
    assert abs(state.position - target).max() > 0.01


def test_nothing_listens_beyond_loopback(env):
    listening = [one for one in psutil.Process().net_connections() if not one.raddr]
    gazebos = [
        one for one in listening if one.laddr.port in (10317, 10318) or one.status == "LISTEN"
    ]
    assert gazebos
    for one in gazebos:
        with socket.fromfd(one.fd, one.family, one.type) as copy:
            device = copy.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
        assert one.laddr.ip in ("127.0.0.1", "::1") or device == b"lo\0", one


def test_the_viewer_needs_a_display_and_says_so(monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BackendError, match="needs a display"):
        make(backend="gazebo", gazebo_gui=True).reset()


def test_a_world_made_for_the_viewer_gives_the_same_episode(env, monkeypatch):
    viewers = []

    def idle_viewer(name, command, **options):
        assert command[:3] == ["gz", "sim", "-g"]
        viewers.append(Child(name, ["sleep", "300"], **options))
        return viewers[0]

    monkeypatch.setenv("DISPLAY", ":unused")
    monkeypatch.setattr("armgym.sim.gazebo.server.Child", idle_viewer)
    with make(backend="gazebo", gazebo_gui=True) as shown:
        assert digest(shown, 5) == digest(env, 5)
        assert viewers[0].poll() is None
    assert viewers[0].poll() is not None


def test_an_exception_from_a_signal_at_any_moment_leaves_the_server_usable():
    def interrupt(*_):
        raise InterruptedError

    with make(backend="gazebo") as env:
        env.reset(seed=0)
        server, before = env.unwrapped.arm.backend.server, signal.signal(signal.SIGPROF, interrupt)
        try:
            for _ in range(20):
                with pytest.raises(InterruptedError):  # noqa: PT012
                    signal.setitimer(signal.ITIMER_PROF, 0.002)
                    while True:
                        server.run(50)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, before)
        assert env.reset(seed=0)[0] in env.observation_space
