"""A backend of imperfect servos, with no physics."""

import numpy as np

from armgym.core import Backend, State
from support.reach import PLAIN, make


class Servos(Backend):
    """Each joint ends a period `sag` from its target, unless it is `stuck`.

    Attributes:
        targets: Every target that was sent.
        faults: What the next states report.
    """

    def __init__(self, home, sag):
        self.sag, self.position = np.pad(sag, (0, len(home) - len(sag))), home[None]
        self.targets, self.faults, self.stuck = [], {}, False

    def reset(self, which, start):
        self.position, self.faults = start.position + self.sag, {}
        return self.read()

    def advance(self, command):
        self.targets.append(command.target[0].copy())
        if not self.stuck:
            self.position = command.target + self.sag
        return self.read()

    def read(self):
        return State(self.position.copy(), np.zeros_like(self.position), self.faults)

    def close(self):
        pass


def on_servos(id=PLAIN, sag=(0,), **arguments):
    """An env after its first reset, its arm, and the `Servos` under it."""
    env = make(id, **arguments)
    arm = env.unwrapped.arm
    arm.backend = Servos(arm.robot.home, sag)
    env.reset(seed=0)
    return env, arm, arm.backend
