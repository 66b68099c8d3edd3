"""Make servos that have only a P loop stand where they are told. This needs no ROS."""

import numpy as np

from armgym.arrays import Array, Mask
from armgym.model.robot import Robot
from armgym.model.statics import Statics

MEMORY = 20.0
"""Seconds of a joint's motion over which its compliance is fitted."""
MOVING = 0.05
"""Radians a second, along with its command, from which a joint is fitted. One that is held by
friction, or that falls or is pushed, shows nothing of its servo."""
MOST_SAG = 0.2
"""Radians by which a goal may differ from its command, all told."""

CLOSE_ENOUGH = 0.0017
"""Radians: just over one encoder tick."""
LAG = 0.08
"""Seconds by which a joint may trail its command, and stand still, before it is trimmed."""
TRIM_GAIN, TRIM_SPEED = 9.0, 0.015
"""The trim grows by this many times the error each second, and by this many radians more."""
FAR_OFF = 0.05
"""Radians of error."""
MOST_PUSH = 0.06
"""Radians of trim that a joint may be given without moving."""
PATIENCE = 0.3
"""Seconds for which it may be given that much. Then it counts as blocked."""
TRIM_TRAVEL = 0.15
"""Radians of commanded travel over which an old trim fades."""

# The fit's prior: as if the joint had shown no sag for a moment under these loads
_PRIOR = np.diag(np.square([0.05, 0.3, 0.3])) * 0.05


class SagCompensator:
    """Adds to each command what the servo will fall short by. Arrays have shape (dof,).

    The offset has two parts. Feed-forward is the description's gravity torque times a compliance,
    which is fitted to how the arm has moved so far, starting from none. A trim takes up friction
    and whatever the fit has missed. It grows only while the joint stands still, so it cannot set
    a lightly damped joint swinging, and it is taken back if the joint does not yield.

    Attributes:
        compliance: Radians of sag for each N m.
    """

    def __init__(self, robot: Robot) -> None:
        self._statics, self._pose, self._dof = Statics(robot), robot.home.copy(), robot.dof
        self.compliance: Array = np.zeros(robot.dof)
        self._friction: Array = np.zeros(robot.dof)  # in radians of shortfall
        self._normal = np.zeros((robot.dof, 3, 4))  # the normal equations of the fit
        self.restart(self._pose[: robot.dof], self._pose[: robot.dof])

    def restart(self, position: Array, goal: Array) -> None:
        """Begin with the arm at rest at `position`, and its servos holding `goal`."""
        self._command, self._lagged, self._anchor = np.tile(position, (3, 1))
        self._load = self._torques(position)
        self._trim = np.clip(goal - position, -MOST_SAG, MOST_SAG) - self.compliance * self._load
        self._trim_at_rest = self._trim.copy()  # as it was before the joint fell behind
        self._push, self._still_for, self._pushed_for = np.zeros((3, self._dof))
        self._approach = np.zeros(self._dof)  # the trim that was added since the joint was in place

    def goal(self, command: Array) -> Array:
        """What to send the servos so that the joints stand at `command`."""
        if (travel := abs(command - self._command)).any():
            self._trim *= np.exp(-travel / TRIM_TRAVEL)
            self._approach[travel > 0] = 0
            self._command, self._load = command.copy(), self._torques(command)
        return command + self._offset()

    def resting_goal(self, position: Array) -> Array:
        """The goal that holds the joints at `position` without pushing, and errs upwards."""
        load = self._torques(position)
        trim = np.where(load * self._trim_at_rest < 0, 0, self._trim_at_rest)
        return position + np.clip(self.compliance * load + trim, -MOST_SAG, MOST_SAG)

    def update(self, seconds: float, position: Array, velocity: Array) -> None:
        """Take a measurement that came `seconds` after the last."""
        self._lagged += (self._command - self._lagged) * min(seconds / LAG, 1)
        heading = np.sign((self._command - self._lagged).round(4))
        if (moving := velocity * heading > MOVING).any():
            self._fit(seconds, moving, position, velocity)
        self._adjust_trim(seconds, position, velocity)

    def _adjust_trim(self, seconds: float, position: Array, velocity: Array) -> None:
        """What is added is a push at first, and becomes part of the trim once the joint moves."""
        moved = abs(position - self._anchor) > CLOSE_ENOUGH
        self._trim[moved] = np.clip(self._trim + self._push, -MOST_SAG, MOST_SAG)[moved]
        self._anchor[moved] = position[moved]
        self._push[moved] = self._still_for[moved] = self._pushed_for[moved] = 0
        self._still_for += seconds

        ends = np.sort([self._lagged, self._command], axis=0)
        error = np.clip(position, *ends) - position
        short = (self._still_for > LAG) & (abs(error) > CLOSE_ENOUGH)
        # While one joint is stuck or falling, the others' loads are not what they will be.
        if ((abs(error) > FAR_OFF) & (velocity * np.sign(error) < MOVING)).any():
            short &= abs(error) > FAR_OFF / 2
        # A joint that has broken free would slide past its command. Eased off, friction stops it.
        arrived = error * np.sign(self._approach) <= CLOSE_ENOUGH
        self._trim -= arrived * np.clip(self._approach / 2, -self._friction, self._friction)
        growth = short * (TRIM_GAIN * error + TRIM_SPEED * np.sign(error)) * seconds
        self._approach = self._approach * ~arrived + growth
        keeping_up = moved | (abs(ends - position).max(axis=0) <= CLOSE_ENOUGH)
        self._trim_at_rest[keeping_up] = self._trim[keeping_up]
        self._push = np.clip(self._push + growth, -MOST_PUSH, MOST_PUSH)
        self._pushed_for += seconds * (abs(self._push) == MOST_PUSH)
        self._push[self._pushed_for > PATIENCE] = 0

    def _fit(self, seconds: float, moving: Mask, position: Array, velocity: Array) -> None:
        """Least squares of each joint's shortfall on its load, its speed and its direction."""
        shortfall = self._command + self._offset() - position
        sample = np.column_stack([self._load, velocity, np.sign(velocity), shortfall])
        weight = (moving * seconds)[:, None, None]
        self._normal += weight * (sample[:, :3, None] * sample[:, None] - self._normal / MEMORY)
        fitted = np.linalg.solve(self._normal[..., :3] + _PRIOR, self._normal[..., 3:])
        compliance, _, self._friction = np.maximum(fitted[..., 0].T, 0)
        self._friction = np.minimum(self._friction, MOST_PUSH / 2)
        self._trim -= (compliance - self.compliance) * self._load  # so that the goal does not jump
        self.compliance = compliance

    def _offset(self) -> Array:
        return np.clip(self.compliance * self._load + self._trim + self._push, -MOST_SAG, MOST_SAG)

    def _torques(self, arm: Array) -> Array:
        self._pose[: self._dof] = arm
        return self._statics.holding_torques(self._pose)
