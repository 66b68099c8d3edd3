"""Action terms: each gives a meaning to one part of the action vector."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, Mask, length
from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.model.rotations import displaced, displacement
from armgym.model.tool import DOWN

EE_ACTION_LIMIT = 0.55
"""The half-width of the Cartesian action box, unless the workspace is larger."""

MOST_LEAD = 1.6
"""How far increments take a target ahead of a compliant arm, in their longest steps. An arm that
moves freely trails by less than half a step."""

BULGE = 0.002
"""Metres that a straight move of the joints may stray from the straight line of the tool."""

POSITION_FIRST = (1, 1, 1, 0.01, 0.01, 0.01)
POSITION_TOLERANCE = 0.001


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

    def apply_ahead(
        self, action: Array, origin: Array, measured: Array, goal: Array
    ) -> Mask | None:
        """`apply` for arms that trail `origin`: an increment gets no further than `MOST_LEAD`."""
        if self.scale is not None:
            lead = self.encode(measured, origin)
            most = np.maximum(MOST_LEAD * self.high - lead, 0)
            action = np.minimum(
                np.maximum(action, np.minimum(MOST_LEAD * self.low - lead, 0)), most
            )
        return self.apply(action, origin, goal)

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


class ToolTerm(ActionTerm):
    """The tool's x, y and z, then its yaw and its pitch if they are given a scale.

    What the action leaves out stays as it is, so a gripper that starts pointing down goes on doing
    so. A target beyond the workspace, or beyond the arm's reach, slides along the edge.

    Args:
        scale: Metres for an action of 1. With `None`, every value is itself the target.
        yaw, pitch: Radians for an action of 1. `armgym.model.tool.Tool` defines both.
    """

    def __init__(
        self,
        setup: Setup,
        scale: float | None,
        yaw: float | None = None,
        pitch: float | None = None,
    ) -> None:
        config, self._tool = setup.config, setup.robot.tool
        inset = max(BULGE - config.workspace_tolerance, 0)
        low = np.array([*config.workspace_min.array + inset, -np.pi / 2, 0])
        high = np.array([*config.workspace_max.array - inset, np.pi / 2, DOWN])
        scales = {k: one for k, one in enumerate([scale or 1] * 3 + [yaw, pitch]) if one}
        self._used, self._scales = np.array([*scales]), np.array([*scales.values()])
        least, most, ones = low[self._used], high[self._used], np.ones(len(scales))
        super().__init__(least if scale is None else -ones, most if scale is None else ones, scale)
        changes = self._scales * (scale is not None)
        self._axes = np.column_stack([self._used, least, most, changes, MOST_LEAD * changes])
        self._limits = np.array(setup.robot.target_limits(config))

        grid = np.stack(np.meshgrid(*np.linspace(low, high, 5).T[:3], 0, DOWN), -1).reshape(-1, 5)
        _, reached = self._tool.solve(grid, setup.robot.home, self._limits)
        self._centre = grid[reached if reached.any() else ~reached, :3].mean(axis=0)

    def apply(self, action: Array, origin: Array, goal: Array) -> Mask:
        """See `ActionTerm`."""
        return self.apply_ahead(action, origin, origin, goal)

    def apply_ahead(self, action: Array, origin: Array, measured: Array, goal: Array) -> Mask:
        """See `ActionTerm`."""
        edges = self._axes, self._centre, self._limits
        return self._tool.step(*edges, action, origin, measured, goal)

    def encode(self, origin: Array, goal: Array) -> Array:
        """See `ActionTerm`."""
        wanted = self._tool.coordinates(goal)
        if self.scale is None:
            return wanted.take(self._used, 1)
        change: Array = (wanted - self._tool.coordinates(origin)).take(self._used, 1) / self._scales
        return change


class PoseTerm(ActionTerm):
    """A change of the end effector's pose: x, y and z, then a rotation vector, in the base frame.

    An arm with fewer than six joints keeps the position, and turns as far as it can.

    Args:
        scale: Metres for an action of 1.
        turn: Radians for an action of 1.
        weights: As for `Kinematics.solve_pose`.
    """

    def __init__(
        self, setup: Setup, scale: float, turn: float, weights: ArrayLike = POSITION_FIRST
    ) -> None:
        super().__init__(-np.ones(6), np.ones(6), scale)
        self._scales, self._weights = np.repeat([scale, turn], 3), np.asarray(weights, float)
        self._kinematics = setup.robot.kinematics
        self._limits = setup.robot.target_limits(setup.config)

    def apply(self, action: Array, origin: Array, goal: Array) -> Mask:
        """See `ActionTerm`."""
        kinematics, arm = self._kinematics, slice(self._kinematics.dof)
        wanted = displaced(kinematics.ee_pose(origin), action * self._scales)
        goal[:, arm], _ = kinematics.solve_pose(
            wanted, origin[:, arm], *self._limits, self._weights
        )
        missed = (kinematics.ee_position(goal) - wanted[:, :3]) * (self._weights[:3] > 0)
        return length(missed) < POSITION_TOLERANCE

    def encode(self, origin: Array, goal: Array) -> Array:
        """See `ActionTerm`."""
        return displacement(*map(self._kinematics.ee_pose, (origin, goal))) / self._scales


class GripperTerm(ActionTerm):
    """The opening, from -1, shut, to 1. The fingers go there at their own speed."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(-np.ones(1), np.ones(1), None)
        self._gripper = setup.robot.needed_gripper
        if setup.options.real:
            raise ConfigError("a real arm's gripper cannot be commanded: use a simulated id")
        if not setup.compliant:
            raise ConfigError("a gripper is limited in force, so it needs servos='compliant'")

    def apply(self, action: Array, origin: Array, goal: Array) -> None:
        """The second finger follows when the target is paced."""
        goal[:, self._gripper.joints[0]] = self._gripper.position(action[:, 0])

    def encode(self, origin: Array, goal: Array) -> Array:
        """See `ActionTerm`."""
        return self._gripper.opening(goal)[:, None]


def default_terms(setup: Setup) -> list[ActionTerm]:
    """The terms that the arguments `ee_action_type`, `delta_action` and `delta_coeff` stand for."""
    options = setup.options
    scale = options.delta_coeff if options.delta_action else None
    return [PositionTerm(setup, scale) if options.ee_action_type else JointTerm(setup, scale)]
