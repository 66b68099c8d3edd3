"""The guard over the bench's arm, on a made-up clock, with no ROS and no driver."""

import struct
from collections import deque

import numpy as np

from armgym.bench import protocol
from armgym.bench.arm import EmulatedArm
from armgym.bench.protocol import Instruction
from armgym.bench.settings import BenchSettings
from armgym.core import Backend, Setup, State
from armgym.robot.action_terms import default_terms
from armgym.robot.arm import Arm
from armgym.ros.real.dynamixel.health import DynamixelHealth, to_radians
from armgym.ros.real.guard import Guard
from armgym.settings.options import Options
from support.real_rig import NAMES

CYCLE = 0.01
SETUP = Setup.load(Options.checked({"real": True, "allow_real_motion": True}, "arguments"))


class BenchLoop(Backend):
    """Controller, guard and motors, a cycle at a time. Goals and states each take a cycle.

    Attributes:
        command: What the controller sends, or `None` if it is dead.
        target: What the arm node announces, or `None` if it is dead.
        wire: Turns the encoders' reading into what the driver publishes, or `None` for silence.
        sent: The goals that reached the motors.
        path: The joints' true positions after each cycle.
    """

    def __init__(self, pose=(0, 0, 0, 0, 0), resume=True, **settings):
        pose = None if pose is None else dict(zip(NAMES, pose, strict=True))
        self.bench = EmulatedArm(BenchSettings(pose=pose, **settings))
        for motor in self.bench.motors.values():
            motor["Profile_Velocity"] = 131
            motor.write(64, b"\x01")
        self.health = DynamixelHealth(self.bench.motors)
        self.guard, self._reads = Guard(SETUP, 0.03, self.health), self.health.schedule()
        self.now, self._cycles, self._states = 100.0, 0, deque([self.encoders()])
        self.sent, self.path, self.touched_table = [], [], False
        self.wire = lambda reading: reading
        self.command, self.target = np.full(5, np.nan), np.zeros(5)
        self.run(1)
        if resume:
            assert self.hand_over(self.guard.resume) is None

    def set(self, **settings):
        self.bench.configure(self.bench.settings.model_copy(update=settings))

    def delay(self, cycles):
        """Make the states that much older, as on a busy machine."""
        self._states.extend([self.encoders()] * cycles)

    @property
    def position(self):
        return self.bench.mechanics.position[:5].copy()

    def encoders(self):
        for motor in self.bench.motors.values():
            motor.read(0, 0)
        return np.array([to_radians(self.bench.motors[n]["Present_Position"]) for n in NAMES])

    def hand_over(self, ask):
        self.command = self.target = self.guard.states.position[:5].copy()
        self.health.goals = np.array(self.bench.goals[:5])
        self.run(0.05)
        return ask(self.now)

    def run(self, seconds, by=0, announced=True):
        """Let time pass, while the command moves evenly `by` that much."""
        cycles = round(seconds / CYCLE)
        if announced and np.any(by):
            self.target = self.command + by
        for _ in range(cycles):
            self.now, self._cycles = self.now + CYCLE, self._cycles + 1
            self._states.append(self.encoders())
            if (reading := self.wire(self._states.popleft())) is not None:
                self.guard.on_state(self.now, self.now, NAMES, reading)
            self.bench.run_until(self.bench.time + CYCLE)
            self.path.append(self.position)
            self.touched_table |= self.bench.mechanics.touches_table
            if self.target is not None:
                self.guard.on_target(self.now, self.target)
            if self.command is not None:
                self.command = self.command + by / cycles
                self._send(self.guard.on_command(self.now, NAMES, self.command))
            if self._cycles % 2:
                register, name = next(self._reads)
                motor = self.bench.motors[name]
                self.health.note(self.now, name, register, None if motor.alert else motor[register])
                self._send(self.guard.check(self.now))

    def _send(self, goals):
        if goals is not None:
            self.sent.append(goals.copy())
            rows = [
                struct.pack("<Bi", self.bench.motors[name]["ID"], int(2048 + goal * 2048 / np.pi))
                for name, goal in zip(NAMES, goals, strict=True)
            ]
            data = struct.pack("<HH", 116, 4) + b"".join(rows)
            self.bench.answer(Instruction(protocol.BROADCAST, protocol.SYNC_WRITE, data))

    def reset(self, which, start):
        self.run(0.5)
        return self.read()

    def advance(self, command):
        self.run(0.1, command.target[0, :5] - self.command)
        return self.read()

    def read(self):
        states, fault = self.guard.states, self.guard.fault
        target = np.r_[self.command, SETUP.robot.home[5:]][None]
        faults = {0: fault} if fault else {}
        return State(states.position[None], states.velocity[None], faults, target=target)

    def close(self):
        pass


def arm_on(loop):
    """The robot layer over `loop`, after a reset."""
    arm = Arm(SETUP, default_terms(SETUP), lambda _: loop)
    arm.reset(np.ones(1, bool), [], None)
    return arm
