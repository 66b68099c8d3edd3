"""The joint stream goes silent, the arm holds, and only an explicit recovery moves it again.

The scripted reacher drives an arm through the guard, the same one that stands in front of a real
driver. Part of the way there the driver stops reporting. The guard first holds commands back and
then latches a fault, which truncates the step. The stream's return changes nothing, and neither
does `reset`: the operator has to recover the arm, as `armgym recover` does, before the next try.

Success: after the recovery, the end effector comes within `reach_tolerance` of the goal.
Failure: stale_joint_state (terminal - the episode ends with the arm holding) or timeout (terminal).
"""

import sys

import gymnasium
import numpy as np

from armgym import StepResult, Trace
from armgym.core import Backend, State
from armgym.errors import FaultError
from armgym.ros.real.guard import Guard
from armgym.teaching.examples import example_parser, report
from armgym.teaching.sketch import Sketch
from armgym.teaching.steering import towards

CYCLE = 0.01
"""Seconds between the driver's states, and between the controller's commands."""
OUTAGE = (0.6, 1.5)
"""When the driver is silent, in seconds."""


class FlakyArm(Backend):
    """Perfect servos behind the real guard, on a made-up clock, with one gap in their stream."""

    def __init__(self, setup):
        self.robot, self.period = setup.robot, setup.options.period
        self.guard = Guard(setup, tracking_tolerance=0.03)
        self.now, self.joints = 0.0, setup.robot.home.copy()
        self.command = self.joints.copy()

    @property
    def silent(self):
        return OUTAGE[0] < self.now < OUTAGE[1]

    def cycle(self):
        self.now += CYCLE
        if not self.silent:
            self.guard.on_state(self.now, self.now, self.robot.joints, self.joints)
        self.guard.on_target(self.now, self.command[: self.robot.dof])
        passed = self.guard.on_command(self.now, self.robot.joints, self.command)
        if passed is not None:
            self.joints[: self.robot.dof] = passed
        self.guard.check(self.now)

    def advance(self, command):
        ramp = np.linspace(self.command, command.target[0], round(self.period / CYCLE) + 1)
        for point in ramp[1:]:
            self.command = point
            self.cycle()
        return self.read()

    def recover(self):
        """Hold the measured pose and clear the fault. It returns why not, or None."""
        self.command = self.guard.states.position.copy()
        self.cycle()
        return self.guard.recover(self.now)

    def reset(self, which, start):
        if self.guard.fault:
            raise FaultError(f"the arm holds after a fault: {self.guard.fault.message}")
        self.guard.pause()
        self.joints, self.command = start.position[0].copy(), start.position[0].copy()
        for _ in range(50):
            self.cycle()
        self.guard.resume(self.now)
        return self.read()

    def read(self):
        states, fault = self.guard.states, self.guard.fault
        return State(
            states.position[None].copy(), states.velocity[None].copy(), {0: fault} if fault else {}
        )

    def close(self):
        """Nothing was started."""


def run(seed=0, render=True, max_steps=100):
    """Try for one goal until it is reached, recovering after each fault."""
    trace = Trace()
    counts = {"recovery_count": 0, "refused_reset_count": 0}
    with gymnasium.make("RX200ReacherGoalSim-v0", max_steps, delta_coeff=0.03) as env:
        arm = env.unwrapped.arm
        flaky = arm.backend = FlakyArm(arm.setup)
        sketch = Sketch(env, "A stale joint stream")

        def show(info, caption, frames=1):
            if render:
                trace.frames += [sketch.draw(info, caption)] * frames

        flaky.now = -0.5  # the first reset takes this long
        obs, info = env.reset(seed=seed)
        sketch.start_path("until the fault")

        for _ in range(max_steps):
            action = towards(arm, obs["desired_goal"])[0]
            obs, reward, done, info = StepResult.of(env.step(action)).as_tuple()
            info |= counts | {"true_position": flaky.joints.copy(), "silent": flaky.silent}
            trace.append(obs, action, reward, info)
            show(info, "the driver is silent" if flaky.silent else "the driver reports")

            if flaky.guard.fault:
                while flaky.silent:
                    flaky.cycle()
                try:
                    env.reset(seed=seed)  # what a training loop does next
                except FaultError:
                    counts["refused_reset_count"] += 1
                show(info | counts, "the stream is back, and reset is still refused", 12)
                if flaky.recover() is None:
                    counts["recovery_count"] += 1
                obs, info = env.reset(seed=seed)
                sketch.start_path("after the recovery")
            elif done:
                break
    return trace


def main():
    trace = run(**vars(example_parser(__doc__).parse_args()))
    report(trace, __file__)
    return 0 if trace.summary()["success"] else 1


if __name__ == "__main__":
    sys.exit(main())
