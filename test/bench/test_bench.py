"""The bench as ROBOTIS's own SDK sees it, and its physics against the data sheets."""

import subprocess
import sys
import time
from contextlib import contextmanager

import dynamixel_sdk as sdk
import numpy as np
import pytest

from armgym.bench import protocol
from armgym.bench.arm import EmulatedArm
from armgym.bench.settings import BenchSettings
from support.real_rig import BenchFiles, wait_for

pytestmark = pytest.mark.realtime

PACKETS = sdk.Protocol2PacketHandler()
TORQUE, GOAL, POSITION, DRIVE_MODE, ERRORS = 64, 116, 132, 10, 70


@contextmanager
def opened(bench):
    port = sdk.PortHandler(str(bench.port))
    port.openPort()
    port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(500)  # for a busy machine
    try:
        yield port
    finally:
        port.closePort()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    bench = BenchFiles(tmp_path_factory.mktemp("bench"))
    with bench.start() as bench.child, opened(bench) as port:
        yield bench, port


@pytest.fixture
def bus(running):
    bench, port = running
    yield running
    bench.set(power=False)
    wait_for(lambda: PACKETS.ping(port, 1)[1] != sdk.COMM_SUCCESS)
    bench.set()
    wait_for(lambda: PACKETS.ping(port, 1)[1] == sdk.COMM_SUCCESS)


def test_each_motor_answers_with_its_model_and_protocol_1_is_ignored(bus):
    _, port = bus
    assert sdk.Protocol1PacketHandler().ping(port, 1)[1] == sdk.COMM_RX_TIMEOUT
    assert [PACKETS.ping(port, id)[0] for id in range(1, 8)] == [1060, *[1020] * 3, *[1060] * 3]


def test_the_shadow_obeys_the_shoulders_id_and_both_read_the_same_angle(bus):
    _, port = bus
    assert PACKETS.write1ByteTxRx(port, 2, TORQUE, 1) == (sdk.COMM_SUCCESS, 0)
    assert PACKETS.read1ByteTxRx(port, 3, TORQUE)[0] == 1
    assert len({PACKETS.read4ByteTxRx(port, id, POSITION)[0] for id in (2, 3)}) == 1


def test_eeprom_under_torque_and_goals_beyond_the_limits_are_refused(bus):
    _, port = bus
    PACKETS.write1ByteTxRx(port, 4, TORQUE, 1)
    assert PACKETS.write1ByteTxRx(port, 4, DRIVE_MODE, 0)[1] == sdk.ERRNUM_ACCESS
    assert PACKETS.write4ByteTxRx(port, 4, GOAL, 3200)[1] == sdk.ERRNUM_DATA_LIMIT


def test_a_header_inside_the_data_is_stuffed_both_ways(bus):
    _, port = bus
    data = [0xFF, 0xFF, 0xFD, 0x00, 0x01]
    PACKETS.writeTxRx(port, 1, 224, len(data), data)
    assert list(PACKETS.readTxRx(port, 1, 224, len(data))[0]) == data


def test_an_alarm_cuts_the_torque_and_marks_every_reply_until_a_reboot(bus):
    bench, port = bus
    PACKETS.write1ByteTxRx(port, 4, TORQUE, 1)
    bench.set(alarms={"elbow": "overload"})
    wait_for(lambda: PACKETS.read1ByteTxRx(port, 4, ERRORS) == (0x20, sdk.COMM_SUCCESS, 0x80))
    bench.set()
    PACKETS.write1ByteTxRx(port, 4, TORQUE, 1)
    assert PACKETS.read1ByteTxRx(port, 4, TORQUE) == (0, sdk.COMM_SUCCESS, 0x80)
    PACKETS.reboot(port, 4)
    assert PACKETS.read1ByteTxRx(port, 4, ERRORS) == (0, sdk.COMM_SUCCESS, 0)


def test_a_mistake_in_the_file_is_named_and_changes_nothing(bus):
    bench, port = bus
    bench.set(powr=False)
    wait_for(lambda: "did you mean 'power'" in bench.child.tail())
    assert PACKETS.ping(port, 1)[1] == sdk.COMM_SUCCESS


def test_the_limp_arm_rests_clear_of_the_table(running):
    time.sleep(0.5)
    _, positions, _, touched = running[0].rows()
    assert not touched.any()
    assert abs(positions - [0, -1.8, 1.55, 0.8, 0]).max() < 0.06


def test_it_never_takes_over_a_port_that_exists(tmp_path):
    (tmp_path / "ttyDXL").write_text("a real port")
    command = [sys.executable, "-m", "armgym.bench", tmp_path / "ttyDXL"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, "ttyDXL exists already" in done.stderr) == (1, True)
    assert (tmp_path / "ttyDXL").read_text() == "a real port"


def test_packets_are_found_among_noise_and_across_reads():
    ping = bytes.fromhex("fffffd0001030001194e")  # the e-manual's example
    receiver, stream = protocol.Receiver(), b"\xff\x01" + ping[:-1] + b"\x00" + ping * 2
    found = [packet for byte in stream for packet in receiver.feed(bytes([byte]))]
    assert found == [protocol.Instruction(1, protocol.PING, b"")] * 2


@pytest.mark.parametrize("stiffness", [0.6, 1, 3])
def test_the_sag_at_home_is_the_load_over_the_data_sheets_stiffness(stiffness):
    arm = EmulatedArm(BenchSettings(pose={}, stiffness=stiffness, friction=0))
    arm.run_until(3)
    expected = np.array([1.20 / 37.8, 0.93 / 18.9, 0.19 / 5.5]) / stiffness
    np.testing.assert_allclose(arm.mechanics.position[1:4], expected, rtol=0.1)


def test_without_power_the_arm_falls_on_the_table():
    arm = EmulatedArm(BenchSettings(pose={"shoulder": 0.3}))
    arm.configure(BenchSettings(power=False))
    arm.run_until(2)
    assert arm.mechanics.touches_table
