"""Faults that end a stack, so each test launches its own."""

import os
import signal
import time
from contextlib import contextmanager

import psutil
import pytest
import yaml

from armgym import requirements
from armgym.cli import main
from armgym.errors import FaultError
from armgym.paths import CONFIG
from support.real_rig import Rig, real_env, step_until_fault, wait_for
from support.stacks import survivors

pytestmark = [pytest.mark.ros, pytest.mark.usefixtures("without_moveit")]


@pytest.fixture
def rig():
    with Rig() as rig:
        yield rig


@contextmanager
def moving():
    with real_env() as env:
        env.reset(seed=0)
        env.step([1, 0, 0, 0, 0])
        yield env


def start_driver(rig):
    """The vendor's driver as a user starts it, with ROS's own discovery, on the rig's bench."""
    vendors = requirements.package_share("interbotix_xsarm_control") / "config/rx200.yaml"
    motors = rig.folder / "rx200.yaml"
    motors.write_text(
        yaml.dump(yaml.safe_load(vendors.read_text()) | {"port": str(rig.bench.port)})
    )
    program = (
        requirements.package_share("interbotix_xs_sdk").parents[1] / "lib/interbotix_xs_sdk/xs_sdk"
    )
    files = ["-p", f"motor_configs:={motors}", "-p", f"mode_configs:={CONFIG / 'xs_modes.yaml'}"]
    command = [program, "--ros-args", "-r", "__ns:=/rx200", *files]
    driver = rig.start("env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", *command)
    wait_for(lambda: driver.check() or "InterbotixRobotXS is up" in driver.tail())


def test_a_killed_driver_and_then_a_killed_controller_manager_need_a_new_launch(rig, capsys):
    rig.start_stack("use_mock_hardware")
    with moving() as env:
        os.kill(rig.driver_pid, signal.SIGKILL)
        assert step_until_fault(env).kind == "stale_joint_state"
        with rig.nothing_sent(), pytest.raises(FaultError, match="stale_joint_state"):
            env.reset()
        os.kill(rig.pid("ros2_control_node"), signal.SIGKILL)
        assert main(["recover"]) == 1
        assert "end the launch and start it again" in capsys.readouterr().err
    os.kill(rig.stack.pid, signal.SIGINT)
    wait_for(lambda: "Park it first" in rig.stack.tail())


@pytest.mark.parametrize(
    ("way", "number"),
    [
        ("use_mock_hardware", signal.SIGTERM),
        pytest.param("arm_is_resting", signal.SIGKILL, marks=pytest.mark.interbotix),
    ],
)
def test_however_the_launch_ends_no_node_is_left_and_the_arm_holds(rig, way, number):
    if way == "arm_is_resting":
        rig.start_bench()
    rig.start_stack(way, *([f"port:={rig.bench.port}"] if rig.bench else []))
    with moving():
        nodes = psutil.Process(rig.stack.pid).children(recursive=True)
        os.kill(rig.stack.pid, number)
        assert len(nodes) >= 5
        assert not survivors(nodes, seconds=5)
    if rig.bench:
        time.sleep(1)
        assert abs(rig.bench.position - [0.05, 0, 0, 0, 0]).max() < 0.06


@pytest.mark.interbotix
def test_a_raised_arm_on_a_running_driver_is_joined_without_a_dip_and_parked(rig, capsys):
    rig.start_bench(stiffness=0.6)
    start_driver(rig)
    for file, way in (("reach_real", "use_bench"), ("reach_sim", "use_mock_hardware")):
        launch = rig.launch(f"{way}:=true", file=file)
        wait_for(lambda launch=launch: launch.poll() is not None or "Ready." in launch.tail())
        assert "choose another namespace:=" in launch.tail()
        launch.close()
    rig.start_stack("join_driver")
    with moving():
        time.sleep(1)
    rig.stack.close()

    began = time.monotonic()
    rig.start_stack("join_driver")
    with moving():
        assert abs(rig.bench.rows(began)[1][:, 1:]).max() < 0.01
    assert main(["park"]) == 0
    os.kill(rig.stack.pid, signal.SIGINT)
    wait_for(lambda: "The arm is parked" in rig.stack.tail())


@pytest.mark.interbotix
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"eeprom_written": False}, "EEPROM has not been written"),
        ({"latency": 0.016}, "latency_timer"),
    ],
    ids=["mirrored", "slow"],
)
def test_the_doctor_sees_through_a_running_driver(rig, capsys, settings, words):
    rig.start_bench(**settings)
    start_driver(rig)
    assert main(["doctor", f"--port={rig.bench.port}"]) == 1
    assert words in capsys.readouterr().out
    if "eeprom_written" in settings:
        launch = rig.launch("join_driver:=true")
        wait_for(lambda: words in launch.tail())
        assert "Ready." not in launch.tail()
