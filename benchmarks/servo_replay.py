"""Replay Trossen Robotics' log of a real XM430 waist through the bench's motor.

scripts/run pip install rosbags
scripts/run python benchmarks/servo_replay.py WAIST_DIAGNOSTICS.bag

The log is in interbotix_ros_manipulators, under interbotix_xsarm_diagnostic_tool/bag/. It does not
record the motor's profile, so several accelerations are tried. That tool's mode file has 25.
"""

import argparse
import struct
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader

from armgym.bench.arm import JOINTS
from armgym.bench.mechanics import TIME_STEP, Mechanics
from armgym.bench.motor import CENTRE, TICK, XL430, XM430, Motor

TORQUE_ENABLE, PROFILE, GOAL = 64, 108, 116


def read(bag):
    """Rows of time and command, rows of time and waist angle, and the other joints' pose."""
    commands, states = [], []
    with AnyReader([bag]) as reader:
        for connection, stamp, raw in reader.messages():
            message = reader.deserialize(raw, connection.msgtype)
            if connection.topic.endswith("joint_single"):
                commands.append((stamp / 1e9, message.cmd))
            elif connection.topic.endswith("joint_states"):
                states.append((stamp / 1e9, *message.position[: len(JOINTS)]))
    return np.array(commands), np.array(states)


def replay(commands, states, acceleration):
    """The bench's waist angle at each state's time, with the other joints held where they were."""
    motors = {name: [XM430 if name == "waist" else XL430] for name in JOINTS}
    mechanics = Mechanics(motors, dict(zip(JOINTS, states[0, 1:], strict=True)))
    mechanics.configure(friction=1, blocked=JOINTS[1:], payload=0)
    motor = Motor(XM430, {})
    motor.angle = states[0, 1]
    motor.write(PROFILE, struct.pack("<ii", acceleration, 131))
    motor.write(TORQUE_ENABLE, b"\x01")
    times, angles, sent = np.arange(states[0, 0], states[-1, 0], TIME_STEP), [], 0
    for now in times:
        while sent < len(commands) and commands[sent, 0] <= now:
            motor.write(GOAL, struct.pack("<i", int(CENTRE + commands[sent, 1] / TICK)))
            sent += 1
        mechanics.step([motor.torque(TIME_STEP, stiffness=1)])
        motor.angle, motor.speed = mechanics.position[0], mechanics.velocity[0]
        angles.append(motor.angle)
    return np.interp(states[:, 0], times, angles)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    commands, states = read(parser.parse_args().bag)
    during = (commands[0, 0] < states[:, 0]) & (states[:, 0] < commands[-1, 0])
    print(f"{np.ptp(states[during, 0]):.0f} s of commands")
    for acceleration in (25, 15, 11, 10, 9):
        error = (replay(commands, states, acceleration) - states[:, 1])[during]
        rms, worst = np.sqrt(np.mean(error**2)), abs(error).max()
        print(f"Profile_Acceleration {acceleration}: {rms:.3f} rad RMS, {worst:.3f} at worst")
