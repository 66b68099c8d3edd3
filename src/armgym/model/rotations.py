"""Orientations in the forms that users and files give them."""

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, length
from armgym.errors import ConfigError
from armgym.model.kernels import forward

UNIT_TOLERANCE = 0.01
"""How far a quaternion's length may be from 1, which allows for figures with two decimals."""


def quaternion_pose(xyzw: ArrayLike, position: ArrayLike = (0, 0, 0)) -> Array:
    """The pose, shape (4, 4), of a unit quaternion in ROS's order. Any other is refused."""
    try:
        quaternion = np.array(xyzw, float).reshape(4)
    except (TypeError, ValueError):
        raise ConfigError(f"a quaternion should be [x, y, z, w], not {xyzw!r:.80}") from None
    norm = np.linalg.norm(quaternion)
    if not abs(norm - 1) <= UNIT_TOLERANCE:
        raise ConfigError(
            f"the quaternion {quaternion.tolist()} has length {norm:g}, and should have length 1; "
            "no rotation is [0, 0, 0, 1]"
        )
    return to_matrices(np.array([*np.ravel(position), *quaternion]))


def to_matrices(poses: Array) -> Array:
    """Shape (..., 4, 4), from positions and quaternions (x, y, z, w) of shape (..., 7)."""
    rows = np.array(poses, float, order="C").reshape(-1, 7)
    rows[:, 3:] /= length(rows[:, 3:])[:, None]
    matrices = np.zeros((len(rows), 4, 4))
    matrices[:, 3, 3] = 1
    forward.to_matrices(rows, matrices)
    return matrices.reshape(*poses.shape[:-1], 4, 4)


def from_matrices(matrices: Array) -> Array:
    """The inverse of `to_matrices`. No quaternion has a negative w."""
    poses = np.empty((*matrices.shape[:-2], 7))
    rows = np.ascontiguousarray(matrices[..., :3, :], float).reshape(-1, 3, 4)
    forward.from_matrices(rows, poses.reshape(-1, 7))
    return poses


def displaced(poses: Array, change: Array) -> Array:
    """Poses, shape (n, 7), moved by an offset and turned by a rotation vector, shape (n, 6)."""
    half = length(change[:, 3:])[:, None] / 2
    turn = np.hstack([change[:, 3:] / 2 * np.sinc(half / np.pi), np.cos(half)])
    return np.hstack([poses[:, :3] + change[:, :3], _product(turn, poses[:, 3:])])


def displacement(start: Array, end: Array) -> Array:
    """The inverse of `displaced`, the short way round."""
    turn = _product(end[:, 3:], start[:, 3:] * (-1, -1, -1, 1))
    turn *= np.where(turn[:, 3:] < 0, -1, 1)
    half = np.arctan2(length(turn[:, :3])[:, None], turn[:, 3:])
    return np.hstack([end[:, :3] - start[:, :3], 2 * turn[:, :3] / np.sinc(half / np.pi)])


def _product(a: Array, b: Array) -> Array:
    vector = a[:, 3:] * b[:, :3] + b[:, 3:] * a[:, :3] + np.cross(a[:, :3], b[:, :3])
    return np.column_stack([vector, a[:, 3] * b[:, 3] - (a[:, :3] * b[:, :3]).sum(axis=1)])


def roll_pitch_yaw(pose: Array) -> Array:
    """The angles, shape (3,), that URDF and SDF would give for a pose."""
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    # Roll is found after yaw is undone, so that they agree even where the pitch is a right angle.
    sin, cos = np.sin(yaw), np.cos(yaw)
    ahead, left = cos * pose[0] + sin * pose[1], cos * pose[1] - sin * pose[0]
    return np.array([np.arctan2(-left[2], left[1]), np.arctan2(-pose[2, 0], ahead[0]), yaw])
