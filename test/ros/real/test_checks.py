"""What `armgym doctor` and the launch find on the arm's bus, with no stack running."""

import time

import pytest
import serial
import yaml
from dynamixel_sdk import Protocol2PacketHandler

from armgym.bench.arm import MOUNTS
from armgym.cli import main
from support.real_rig import BenchFiles, Rig, wait_for

pytestmark = pytest.mark.realtime

CASES = {
    "slow": ({"latency": 0.016}, "FAILED USB", "latency_timer"),
    "off": ({"power": False}, "FAILED motors", "the arm is off"),
    "loose": ({"loose_cable": "wrist_angle"}, "FAILED motors", "cable to the wrist_angle motor"),
    "new": ({"eeprom_written": False}, "FAILED EEPROM", "elbow's Drive_Mode is 0, not 1"),
    "raised": ({"pose": {}}, "FAILED pose", "the arm is raised"),
    "alarm": (
        {"alarms": {"shoulder_shadow": "overload"}},
        "FAILED motors",
        "shadow motor reports overload",
    ),
}


@pytest.fixture
def doctor(tmp_path, capsys):
    """With a motor file of our own, so that this needs no ROS."""
    motors = {
        name: {"ID": id, "Drive_Mode": int(mount.sign < 0)}
        for id, (name, mount) in enumerate(MOUNTS.items(), 1)
    }
    motors["shoulder_shadow"]["Secondary_ID"] = 2
    (tmp_path / "rx200.yaml").write_text(yaml.safe_dump({"motors": motors}))

    def examine(port):
        with Rig():
            main(["doctor", f"--port={port}", f"--motor-configs={tmp_path / 'rx200.yaml'}"])
        return [line for line in capsys.readouterr().out.splitlines() if " ROS " not in line]

    return examine


def test_a_sound_arm_passes_at_any_angle_of_its_waist(doctor, tmp_path):
    resting = {"waist": 2.0, "shoulder": -1.8, "elbow": 1.55, "wrist_angle": 0.8}
    bench = BenchFiles(tmp_path, pose=resting)
    with bench.start():
        report = doctor(bench.port)
    assert [line.split()[:2] for line in report] == [
        ["ok", subject] for subject in ("port", "USB", "motors", "EEPROM", "pose")
    ]


@pytest.mark.parametrize(("settings", "start", "words"), CASES.values(), ids=CASES)
def test_the_doctor_finds_the_one_thing_that_is_wrong(doctor, tmp_path, settings, start, words):
    bench = BenchFiles(tmp_path, **settings)
    with bench.start():
        (failed,) = (line for line in doctor(bench.port) if line.startswith("FAILED"))
    assert (failed.startswith(start), words in failed) == (True, True)


def test_a_busy_moment_is_not_taken_for_a_slow_link(doctor, tmp_path, monkeypatch):
    ping, delays = Protocol2PacketHandler.ping, [0.02] * 20

    def held_up(*arguments):
        time.sleep(delays.pop() if delays else 0)
        return ping(*arguments)

    monkeypatch.setattr(Protocol2PacketHandler, "ping", held_up)
    bench = BenchFiles(tmp_path)
    with bench.start():
        assert doctor(bench.port)[1].split()[:2] == ["ok", "USB"]
    assert not delays


def test_a_port_that_is_absent_or_in_use_is_left_alone(doctor, tmp_path, monkeypatch):
    monkeypatch.setattr("armgym.ros.real.doctor.DISCOVERY", 0.1)
    bench = BenchFiles(tmp_path)
    assert "does not exist: plug in" in doctor(bench.port)[0]
    with bench.start(), serial.Serial(str(bench.port)):
        assert "is in use by" in doctor(bench.port)[0]


@pytest.mark.ros
@pytest.mark.interbotix
@pytest.mark.parametrize("case", ["raised", "new"])
def test_the_launch_refuses_before_the_driver_cuts_the_torque(case):
    settings, _, words = CASES[case]
    with Rig() as rig:
        rig.start_bench(**settings)
        launch = rig.launch("arm_is_resting:=true", f"port:={rig.bench.port}")
        assert wait_for(launch.poll) == 1
        assert words in launch.tail()
        assert "process started" not in launch.tail()
        assert not rig.bench.rows()[3].any()
