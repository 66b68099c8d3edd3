"""The arm node's own safety check, which no client can skip. This needs no ROS."""

import dataclasses

import numpy as np

from armgym.arrays import Array
from armgym.core import Command, InitialState, Setup
from armgym.model.kernels.sweep import RESOLUTION
from armgym.model.safety import SAFE
from armgym.model.scene import Scene
from armgym.motion.sleep_corridor import SleepCorridor
from armgym.settings.config import Config

SPEED_SLACK = 1.1
"""An env scales a move down by an estimate of its end effector's speed."""


class StepCheck:
    """The env's rules with 1 mm of slack, so that rounding never refuses what an env allowed.

    A simulation goes by its owner's configuration. A real arm goes by the launch's, which no
    owner can loosen, and by the owner's obstacles, which include the launch's.
    """

    def __init__(self, stack: Setup, owners: Config) -> None:
        self._stack = stack
        config = stack.config if stack.options.real else owners
        scene = Scene(obstacles=stack.scene.obstacles, fixed=owners.obstacles)
        self._setup = setup = dataclasses.replace(stack, config=config, scene=scene)
        self._safety, self._corridor = setup.safety.relaxed(RESOLUTION), SleepCorridor(setup)
        self._limits = setup.robot.target_limits(config)
        self.refusal(setup.robot.home[None], Command(setup.robot.home[None]))  # compiles

    def place(self, start: InitialState) -> None:
        """Note where a reset has put the obstacles. Objects are left to the env's check."""
        poses = self._stack.slot_poses(start)[:, len(self._stack.scene.objects) :]
        self._safety.bodies = self._safety.arrange(start.position, np.ascontiguousarray(poses))

    def refusal(self, start: Array, command: Command) -> str | None:
        """Why the ramp from `start`, shape (1, joints), to the target must not be made."""
        end = command.target
        rule = self._safety.check(start, end, workspace=not command.on_route)[0]
        if rule != SAFE and not (command.on_route and self._corridor.allows(start[0], end[0])):
            failure = self._safety.failures[rule]
            return f"{failure.message} ({failure.kind})"
        return self._beyond_real_limits(start, command) if self._setup.options.real else None

    def _beyond_real_limits(self, start: Array, command: Command) -> str | None:
        setup, arm = self._setup, slice(self._setup.robot.dof)
        before, after = start[:, arm], command.target[:, arm]
        excess = [abs(pose.clip(*self._limits) - pose) for pose in (before, after)]
        parking = command.on_route and self._corridor.exit_pose(command.target[0]) is not None
        if (further := excess[1] > excess[0] + 1e-6).any() and not parking:
            return f"{setup.robot.joints[further.argmax()]} would pass its limit"
        if setup.speed_limits.periods(before, after, setup.options.move_time)[0] > SPEED_SLACK:
            return "the move is too fast for one step"
        return None
