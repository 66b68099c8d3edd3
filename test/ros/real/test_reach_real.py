"""The shipped launch file on mock hardware, which needs no Interbotix package."""

import os
import signal
from unittest import mock

import psutil
import pytest

pytest.importorskip("launch_pytest")

import launch_pytest
from gymnasium.error import ResetNeeded
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

from armgym.cli import main
from armgym.errors import FaultError
from armgym.motion import NoRouteError, Router
from armgym.paths import LAUNCH
from armgym.teaching.steering import towards
from support.real_rig import Rig, real_env, step_until_fault, wait_for

pytestmark = [pytest.mark.ros, pytest.mark.usefixtures("without_moveit")]


@pytest.fixture
def rig():
    with Rig() as rig:
        yield rig


@launch_pytest.fixture
def mock_hardware(rig):
    file, arguments = str(LAUNCH / "reach_real.launch.py"), {"use_mock_hardware": "true"}
    return LaunchDescription([IncludeLaunchDescription(file, launch_arguments=arguments.items())])


@pytest.mark.launch(fixture=mock_hardware)
def test_the_arm_reaches_stops_recovers_and_holds_without_its_guard(capsys):
    with real_env() as env:
        env.reset(seed=0)
        arm, task = env.unwrapped.arm, env.unwrapped.task
        assert any(env.step(towards(arm, task.goal)[0])[4]["success"] for _ in range(100))

        with (
            mock.patch.object(Router, "route", side_effect=NoRouteError),
            pytest.raises(NoRouteError),
        ):
            env.reset()
        with pytest.raises(ResetNeeded, match="did not finish"):
            env.step([0] * 5)

        assert main(["stop"]) == 0
        wait_for(lambda: arm.backend.read().faults)
        with pytest.raises(FaultError, match="stopped"):
            env.reset()
        assert main(["recover"]) == 0
        env.reset()

        ours = psutil.Process().children()
        guard = next(child for child in ours if "armgym.ros.real.guard_node" in child.cmdline())
        os.kill(guard.pid, signal.SIGKILL)
        assert "the guard has been silent" in step_until_fault(env).message
        assert main(["recover"]) == 1
        assert "end the launch and start it again" in capsys.readouterr().err


@pytest.mark.interbotix
def test_the_vendors_simulated_driver_still_serves(rig):
    rig.start_stack("use_sim")
    with real_env() as env:
        env.reset(seed=0)
        arm, task = env.unwrapped.arm, env.unwrapped.task
        assert any(env.step(towards(arm, task.goal)[0])[4]["success"] for _ in range(100))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "arm_is_resting:=true"),
        (["use_sim:=true", "join_driver:=true"], "exclude each other"),
        (["use_mock_hardware:=true", "bench:=soft.yaml"], "needs use_bench:=true"),
        (["use_mock_hardware:=true", "id:=RX200ReacherSim-v0"], "with sim.launch.py"),
    ],
)
def test_without_the_users_word_nothing_starts(rig, arguments, words):
    launch = rig.launch(*arguments)
    wait_for(lambda: launch.poll() is not None)
    assert launch.poll() != 0
    assert words in launch.tail()
    assert "process started" not in launch.tail()
