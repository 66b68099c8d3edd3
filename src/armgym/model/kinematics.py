"""Forward and inverse kinematics of any serial arm, from its description."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, Mask
from armgym.errors import ConfigError, unknown
from armgym.model.description import origin
from armgym.model.kernels import forward, inverse
from armgym.model.kernels.forward import Tree
from armgym.model.rotations import from_matrices, to_matrices

LEVEL_TOLERANCE = 0.01
"""Radians of tilt within which a joint counts as level. Files write π as 3.14, or worse."""

POSE_WEIGHTS = (1, 1, 1, 0.2, 0.2, 0.2)


class Kinematics:
    """Poses in the base frame, for a batch of joint positions.

    Attributes:
        joints: Every moving joint: the arm's from base to tip, then the rest, such as fingers.
        dof: How many of them are the arm's.
        links: For each link, the frame that carries it and its pose in that frame.
        ee_mount: The end effector's pose in frame `dof`.
        slopes: For each joint, the most height that a point gains per metre that the joint moves
            it. That is near 0 for the level joints at the base, such as an upright waist or a
            horizontal rail, and 1 for all others.
    """

    def __init__(self, description: Any, ee_link: str) -> None:
        if ee_link not in description.link_map:
            raise ConfigError(unknown("link", ee_link, description.link_map))
        self.base_link: str = description.get_root()
        chain = description.get_chain(self.base_link, ee_link, links=False, fixed=False)
        ordered = list(_descend(description, self.base_link))
        rest = [j.name for j in ordered if j.type != "fixed" and j.name not in chain]
        self.joints: tuple[str, ...] = (*chain, *rest)
        self.dof = len(chain)

        self.links: dict[str, tuple[int, Array]] = {self.base_link: (0, np.eye(4))}
        parent = np.zeros(len(self.joints), np.int64)
        origins = np.zeros((len(self.joints), 4, 4))
        for joint in ordered:
            frame, above = self.links[joint.parent]
            if joint.type == "fixed":
                self.links[joint.child] = frame, above @ origin(joint)
            else:
                j, turn = self.joints.index(joint.name), _z_onto_axis(joint)
                parent[j], origins[j] = frame, above @ origin(joint) @ turn
                self.links[joint.child] = j + 1, turn.T
        slides = np.array([description.joint_map[j].type == "prismatic" for j in self.joints])
        self.ee_mount = self.links[ee_link][1]
        tip = self.ee_mount[:3, 3].copy()
        self.tree = Tree(parent, origins, slides, tip, self.dof)
        self.slopes = _slopes(self.tree)

    @property
    def has_upright_waist(self) -> bool:
        """Whether the first joint turns about the vertical, to within `LEVEL_TOLERANCE`."""
        return bool(not self.tree.slides[0] and self.slopes[0] <= LEVEL_TOLERANCE)

    def ee_position(self, q: ArrayLike) -> Array:
        """The end effector, shape (n, 3), from (n, dof) or (n, joints) positions."""
        q = self.batch(q, self.dof, len(self.joints))
        tips = np.empty((len(q), 3))
        forward.positions(self.tree, q, tips)
        return tips

    def ee_pose(self, q: ArrayLike) -> Array:
        """The end effector's position and quaternion (x, y, z, w), shape (n, 7)."""
        return from_matrices(self._forward(q)[:, self.dof, :3] @ self.ee_mount)

    def frames(self, q: ArrayLike) -> Array:
        """The base's frame and each joint's, shape (n, joints + 1, 4, 4)."""
        frames = self._forward(self.batch(q, len(self.joints)))
        frames[..., 3, :] = (0, 0, 0, 1)
        return frames

    def link_poses(self, q: ArrayLike) -> dict[str, Array]:
        """Each link's pose, shape (n, 4, 4), from (n, joints) positions."""
        frames = self.frames(q)
        return {name: frames[:, frame] @ offset for name, (frame, offset) in self.links.items()}

    def solve(
        self, points: ArrayLike, start: ArrayLike, low: Array, high: Array
    ) -> tuple[Array, Mask]:
        """Bring the end effector to `points` with the least joint motion, within limits.

        Args:
            points: Shape (n, 3).
            start: The arm's joints, shape (n, dof).
            low: Their least positions, shape (dof,).
            high: Their greatest.

        Returns:
            The arm's joints, shape (n, dof), and which of them reach their point.
        """
        start, points = self.batch(start, self.dof), self.batch(points, 3)
        if len(points) != len(start):
            raise ValueError(f"{len(points)} points, but {len(start)} poses to start from")
        q, solved = start.copy(), np.empty(len(start), np.bool_)
        inverse.inverse(self.tree, start, points, low, high, q, solved)
        return q, solved

    def solve_pose(
        self,
        poses: ArrayLike,
        start: ArrayLike,
        low: Array,
        high: Array,
        weights: ArrayLike = POSE_WEIGHTS,
    ) -> tuple[Array, Mask]:
        """As `solve`, for poses of shape (n, 7). Out of reach, it gives the best compromise.

        Args:
            weights: Of an error along the base's x, y and z, in metres, and then about them, in
                radians. An axis with a weight of 0 is left free.
        """
        start, poses = self.batch(start, self.dof), self.batch(poses, 7)
        if len(poses) != len(start):
            raise ValueError(f"{len(poses)} poses to reach, but {len(start)} to start from")
        weights = self.batch(np.atleast_2d(weights), 6)[0]
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ConfigError(f"weights should be 0 or more, and not all 0, not {weights}")
        q, solved = start.copy(), np.empty(len(start), np.bool_)
        mount, limits = self.ee_mount[None].copy(), self.batch([low, high], self.dof)
        wanted = to_matrices(poses)
        inverse.inverse_pose(self.tree, mount, wanted, weights / weights.max(), limits, q, solved)
        return q, solved

    @staticmethod
    def batch(values: ArrayLike, *widths: int) -> Array:
        """`values` in the form that the compiled loops, which check no bounds, can take."""
        array = np.ascontiguousarray(values, np.float64)
        if array.ndim != 2 or array.shape[1] not in widths:
            expected = " or ".join(f"(n, {width})" for width in widths)
            raise ValueError(f"expected shape {expected}, not {array.shape}")
        return array

    def _forward(self, q: ArrayLike) -> Array:
        q = self.batch(q, self.dof, len(self.joints))
        frames = np.empty((len(q), q.shape[1] + 1, 4, 4))
        forward.forward(self.tree, q, frames)
        return frames


def _slopes(tree: Tree) -> Array:
    slopes, frame, inherited = np.ones(len(tree.slides)), np.eye(4), 0.0
    for j in range(tree.dof):
        frame = frame @ tree.origin[j]
        x, y, z = frame[:3, 2]
        own = abs(z) if tree.slides[j] else np.hypot(x, y)
        if own + inherited > LEVEL_TOLERANCE:
            break
        slopes[j] = own + inherited
        if not tree.slides[j]:  # half a turn about a tilted axis tips what follows by twice as much
            inherited += 2 * own
    return slopes


def _descend(description: Any, link: str) -> Iterator[Any]:
    """The joints below `link`, each before its children."""
    for name, child in description.child_map.get(link, ()):
        yield description.joint_map[name]
        yield from _descend(description, child)


def _z_onto_axis(joint: Any) -> Array:
    """A rotation, shape (4, 4), whose z is the joint's axis."""
    z = np.array(joint.axis or (1, 0, 0), float)
    z /= np.linalg.norm(z)
    x = np.cross(np.eye(3)[np.abs(z).argmin()], z)
    x /= np.linalg.norm(x)
    turn = np.eye(4)
    turn[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    return turn
