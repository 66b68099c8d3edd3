"""Action terms: each gives a meaning to one part of the action vector."""

from abc import ABC, abstractmethod

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import Setup

EE_ACTION_LIMIT = 0.55
"""The half-width of the Cartesian action box, unless the workspace is larger."""


class ActionTerm(ABC):
    """Turns its part of an action into joint positions. Poses have shape (n, joints).

    Args:
        low, high: The bounds of its part, shape (size,).
        scale: For an increment, the change that an action of 1 asks for. With `None`, the action
            is itself the target.
    """

    def __init__(self, low: Array, high: Array, scale: float | None) -> None:
        self.low, self.high, self.scale = low, high, scale

    @abstractmethod
    def apply(self, action: Array, origin: Array, goal: Array) -> Mask | None:
        """Write into `goal` the positions that `action` asks of an arm at `origin`.

        Returns:
            Which arms have a solution, or `None` if there always is one.
        """

    @abstractmethod
    def encode(self, origin: Array, goal: Array) -> Array:
        """The inverse of `apply`, shape (n, size). It may exceed the bounds."""

    def _wanted(self, action: Array, now: Array) -> Array:
        return action if self.scale is None else now + action * self.scale

    def _action(self, now: Array, wanted: Array) -> Array:
        return wanted if self.scale is None else (wanted - now) / self.scale


class JointTerm(ActionTerm):
    """One value for each of the arm's joints."""

    def __init__(self, setup: Setup, scale: float | None) -> None:
        super().__init__(setup.robot.action_low, setup.robot.action_high, scale)
        self._dof = setup.robot.dof

    def apply(self, action: Array, origin: Array, goal: Array) -> None:
        """See `ActionTerm`."""
        goal[:, : self._dof] = self._wanted(action, origin[:, : self._dof])

    def encode(self, origin: Array, goal: Array) -> Array:
        """See `ActionTerm`."""
        return self._action(origin[:, : self._dof], goal[:, : self._dof])


class PositionTerm(ActionTerm):
    """The end effector's x, y and z, reached with the least joint motion and any orientation."""

    def __init__(self, setup: Setup, scale: float | None) -> None:
        corners = np.abs([setup.config.workspace_min.array, setup.config.workspace_max.array])
        most = np.full(3, max(EE_ACTION_LIMIT, corners.max()))
        super().__init__(-most, most, scale)
        self._kinematics = setup.robot.kinematics
        self._limits = setup.robot.target_limits(setup.config)

    def apply(self, action: Array, origin: Array, goal: Array) -> Mask:
        """See `ActionTerm`."""
        kinematics = self._kinematics
        start = np.ascontiguousarray(origin[:, : kinematics.dof])
        points = self._wanted(action, kinematics.ee_position(start))
        goal[:, : kinematics.dof], solved = kinematics.solve(points, start, *self._limits)
        return solved

    def encode(self, origin: Array, goal: Array) -> Array:
        """See `ActionTerm`."""
        return self._action(*map(self._kinematics.ee_position, (origin, goal)))


def default_terms(setup: Setup) -> list[ActionTerm]:
    """The terms that the arguments `ee_action_type`, `delta_action` and `delta_coeff` stand for."""
    options = setup.options
    scale = options.delta_coeff if options.delta_action else None
    return [PositionTerm(setup, scale) if options.ee_action_type else JointTerm(setup, scale)]
