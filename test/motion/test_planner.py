import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from armgym.errors import BackendError, DeadlineError
from armgym.model.safety import SAFE, WORKSPACE_RULES
from armgym.motion import Router, planner
from armgym.motion.scene import PADDING
from support.chains import random_chain
from support.routes import POST, assert_route, posed, random_poses, real_setup

pytestmark = pytest.mark.moveit

BEAM = {"name": "<a & b>", "position": [0, -0.3, 0.3], "size": [0.3, 0.05, 0.1], "rpy": [1, 2, 3]}
SETUP = real_setup(POST, BEAM)
HOME = SETUP.robot.home
BEHIND = posed(HOME, 1.2)


@pytest.fixture(scope="module")
def shared():
    with Router(SETUP) as router:
        yield router


@pytest.fixture
def router(shared, monkeypatch):
    """Without its detours, so that a route round something can only be MoveIt's."""
    monkeypatch.setattr(shared, "_paths", shared.planner.paths)
    return shared


def runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def group_of(pid):
    group = os.getpgid(pid)
    return [p for p in psutil.Process().children(recursive=True) if os.getpgid(p.pid) == group]


@pytest.mark.parametrize("goal", [HOME, SETUP.robot.sleep], ids=["home", "sleep"])
def test_moveit_gets_round_an_obstacle_that_blocks_the_straight_line(router, goal):
    start = posed(HOME, 1.2, 0.4) if goal is HOME else posed(HOME, 0.9, 0.6, -0.6)
    assert router.safety.gaps([start]).min() > 0
    assert router.safety.check([start], [HOME], workspace=False)[0] != SAFE
    route = router.route(start, goal)
    assert_route(SETUP, router.safety, start, goal, route, exempt=SETUP.robot.sleep)


def test_moveit_plans_from_where_the_safety_check_stopped_the_arm(router):
    line = np.linspace(BEHIND, HOME, 2000)
    start = line[(router.safety.gaps(line).min(axis=1) < 0).argmax() - 1]
    assert not router.planner.is_free(start)
    assert_route(SETUP, router.safety, start, HOME, router.route(start, HOME))


def test_moveits_forward_kinematics_agree_with_ours(router):
    poses = random_poses(SETUP, 200, safe=False)
    for link, ours in SETUP.robot.kinematics.link_poses(poses).items():
        np.testing.assert_allclose(router.planner.link_poses(link, poses), ours, rtol=0, atol=1e-9)


@pytest.mark.parametrize("margin", [0.005, 0.03])
def test_moveits_scene_has_our_rules_and_only_its_padding_more(margin):
    setup = real_setup(POST, BEAM, obstacle_margin_strict=margin)
    poses = random_poses(setup, 2000, safe=False)
    with Router(setup) as router:
        free = np.array([router.planner.is_free(pose) for pose in poses])
    room = setup.safety.gaps(poses)[:, WORKSPACE_RULES:].min(axis=1)
    assert 500 < free.sum() < 1800
    assert room[free].min() >= PADDING - 1e-6
    corner = (np.sqrt(3) - 1) * (margin - 0.005)  # of a box that has grown by the wider margin
    assert room[~free].max() < 0.01 + corner


@pytest.mark.parametrize("dof", [4, 7])
def test_any_serial_arm_gets_a_scene_and_plans(dof, tmp_path):
    text, tip = random_chain(np.random.default_rng(dof), dof)
    (tmp_path / "arm.urdf").write_text(text)
    (tmp_path / "arm.yaml").write_text(f"{{name: chain, description: arm.urdf, ee_link: {tip}}}")
    setup = real_setup(POST, robot=tmp_path / "arm.yaml", table_z=-0.3, obstacle_margin_strict=0)
    poses = random_poses(setup, 300, safe=False)
    with Router(setup) as router:
        ours = setup.robot.kinematics.link_poses(poses)[tip]
        np.testing.assert_allclose(router.planner.link_poses(tip, poses), ours, rtol=0, atol=1e-9)
        room = router.safety.gaps(poses)[:, WORKSPACE_RULES:].min(axis=1)
        free = np.array([router.planner.is_free(pose) for pose in poses])
        assert room[free].min() > 0
        assert room[~free].max() < 0.01

        starts, goals = poses[free][:-1], poses[free][1:]
        blocked = np.flatnonzero(router.safety.check(starts, goals, workspace=False) != SAFE)
        start, goal = starts[blocked[0]], goals[blocked[0]]
        router._paths = router.planner.paths
        assert_route(setup, router.safety, start, goal, router.route(start, goal))


def test_moveit_cannot_be_seen_from_our_ros_graph(router):
    listing = (
        "import rclpy, time; rclpy.init(); a, b = rclpy.create_node('a'), rclpy.create_node('b');"
        "time.sleep(1.5); print(sorted(a.get_node_names()))"
    )
    assert router.planner.is_free(HOME)
    seen = subprocess.run([sys.executable, "-c", listing], capture_output=True, check=True)
    assert b"'b'" in seen.stdout
    assert b"moveit" not in seen.stdout


def test_killing_moveit_gives_a_clear_error_and_the_next_route_restarts_it(router):
    pid = router.planner.start().pid
    processes = group_of(pid)
    os.kill(pid, signal.SIGKILL)
    with pytest.raises(BackendError, match=r"MoveIt's process ended \(exit code -9\); nothing"):
        router.route(BEHIND, HOME)
    assert not any(process.is_running() for process in processes)
    assert_route(SETUP, router.safety, BEHIND, HOME, router.route(BEHIND, HOME))


def test_a_moveit_that_hangs_misses_its_deadline_and_is_ended(router, monkeypatch):
    monkeypatch.setattr(planner, "ANSWER_TIMEOUT", 0.2)
    monkeypatch.setattr("armgym.process.GRACE", 0.1)
    pid = router.planner.start().pid
    os.kill(pid, signal.SIGSTOP)
    with pytest.raises(DeadlineError, match="MoveIt did not answer"):
        router.route(BEHIND, HOME)
    assert not psutil.pid_exists(pid)


def test_only_warm_or_a_blocked_route_starts_moveit_and_close_leaves_no_process():
    with Router(SETUP) as router:
        router.route(posed(HOME, 0.1), HOME)
        assert router.planner.child is None
        router.warm()
        processes = group_of(router.planner.child.pid)
        assert processes
    assert not any(process.is_running() for process in processes)
    router.close()


def test_moveit_ends_when_its_owner_is_killed():
    script = (
        "import os; from support.routes import real_setup; from armgym.motion import Router;"
        "setup = real_setup(); router = Router(setup); router.planner.is_free(setup.robot.home);"
        "print(router.planner.child.pid, flush=True); os.kill(os.getpid(), 9)"
    )
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    pid = int(
        subprocess.run(
            [sys.executable, "-c", script], env=env, stdout=subprocess.PIPE, check=False
        ).stdout
    )
    deadline = time.monotonic() + 20
    while runs(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not runs(pid)
