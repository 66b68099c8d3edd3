"""The end effector as a position, a yaw and a pitch, which an arm of five joints can all follow."""

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, Mask
from armgym.model.kernels import tool
from armgym.model.kinematics import Kinematics

DOWN = np.pi / 2
"""The pitch of a tool that points at the table."""


class Tool:
    """A frame at the end effector. Its x points away from the wrist, and fingers slide along y.

    Its coordinates are x, y, z, yaw and pitch. At a pitch of 0 it points level, straight away
    from the base's z axis, and at `DOWN` it points down. The yaw turns it about its own axis:
    pointing down, that is the turn about the vertical, and at 0 the fingers slide along base y.

    Args:
        sideways: The direction of y in frame `dof`. By default it is level at `home`.

    Attributes:
        mount: Its pose in frame `dof`, shape (1, 4, 4).
    """

    def __init__(self, kinematics: Kinematics, home: Array, sideways: Array | None = None) -> None:
        self.kinematics, self._tree = kinematics, kinematics.tree
        axes = np.vstack([kinematics.ee_mount[:3, :3].T, -kinematics.ee_mount[:3, :3].T])
        ahead = axes[(axes @ (np.add(self._tree.tip, (0, 0, 1e-3)))).argmax()]
        frame = kinematics.frames(home[None])[0, kinematics.dof]
        across = axes[abs(axes @ ahead) < 0.5]
        if sideways is not None:  # its sign says nothing, so both ways stay open
            alike = abs(across @ sideways)
            across = across[alike > alike.max() - 1e-6]
        x, y, _ = kinematics.ee_position(home[None])[0]
        left = across[(across @ frame[:3, :3].T @ (-y, x, 0)).argmax()]
        self.mount = kinematics.ee_mount[None].copy()
        self.mount[0, :3, :3] = np.column_stack([ahead, left, np.cross(ahead, left)])

    def coordinates(self, q: ArrayLike) -> Array:
        """Shape (n, 5), from joint positions of shape (n, joints)."""
        q = self.kinematics.batch(q, len(self.kinematics.joints))
        values = np.empty((len(q), 5))
        tool.coordinates(self._tree, self.mount, q, values)
        return values

    def solve(self, values: ArrayLike, start: Array, limits: Array) -> tuple[Array, Mask]:
        """Joint positions for coordinates of shape (n, 5), and which of them arrive.

        Args:
            start: Shape (joints,) or (n, joints). The gripper stays as it is there.
            limits: The least and the greatest positions of the arm's joints, shape (2, dof).
        """
        values = self.kinematics.batch(values, 5)
        q = np.empty((len(values), len(self.kinematics.joints)))
        q[:], solved = start, np.empty(len(q), np.bool_)
        tool.solve(self._tree, self.mount, values, limits, q, solved)
        return q, solved

    def step(
        self,
        axes: Array,
        centre: Array,
        limits: Array,
        action: Array,
        origin: Array,
        measured: Array,
        goal: Array,
    ) -> Mask:
        """See `kernels.tool.step`."""
        solved = np.empty(len(action), np.bool_)
        tool.step(
            self._tree,
            self.mount,
            axes,
            centre,
            limits,
            action.copy(),
            origin,
            measured,
            goal,
            solved,
        )
        return solved
