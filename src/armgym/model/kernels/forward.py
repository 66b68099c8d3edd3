"""Forward kinematics, and the forms of a rotation."""

import math
from typing import NamedTuple

import numpy as np

from armgym.arrays import Array, Indices, Mask
from armgym.model.kernels.compiler import compiled, inlined


class Tree(NamedTuple):
    """The moving joints, each after its parent. The first `dof` lead to the end effector."""

    parent: Indices  # (joints,) the frame that carries each joint
    origin: Array  # (joints, 4, 4) each joint at zero, in that frame
    slides: Mask  # (joints,) prismatic
    tip: Array  # (3,) the end effector in frame `dof`
    dof: int


@inlined
def compose(outer: Array, o: int, inner: Array, i: int, result: Array, r: int) -> None:
    """`result[r] = outer[o] @ inner[i]`, for the top three rows of rigid poses."""
    for row in range(3):
        x, y, z = outer[o, row, 0], outer[o, row, 1], outer[o, row, 2]
        for col in range(4):
            result[r, row, col] = x * inner[i, 0, col] + y * inner[i, 1, col] + z * inner[i, 2, col]
        result[r, row, 3] += outer[o, row, 3]


@inlined
def place(tree: Tree, q: Array, frames: Array) -> None:
    """Fill `frames` with the base and the frames of the first `len(q)` joints."""
    for row in range(3):
        for col in range(4):
            frames[0, row, col] = row == col
    for j in range(len(q)):
        compose(frames, tree.parent[j], tree.origin, j, frames, j + 1)
        sin, cos = math.sin(q[j]), math.cos(q[j])
        for row in range(3):
            if tree.slides[j]:
                frames[j + 1, row, 3] += q[j] * frames[j + 1, row, 2]
            else:
                x, y = frames[j + 1, row, 0], frames[j + 1, row, 1]
                frames[j + 1, row, 0], frames[j + 1, row, 1] = cos * x + sin * y, cos * y - sin * x


@inlined
def locate(tree: Tree, q: Array, frames: Array, tip: Array) -> None:
    """Fill `frames`, and `tip` with the end effector's position."""
    place(tree, q, frames)
    for row in range(3):
        tip[row] = frames[tree.dof, row, 3]
        for col in range(3):
            tip[row] += frames[tree.dof, row, col] * tree.tip[col]


@compiled
def forward(tree: Tree, q: Array, frames: Array) -> None:
    """For each pose `q[i]`, fill `frames[i]`."""
    for i in range(len(q)):
        place(tree, q[i], frames[i])


@compiled
def positions(tree: Tree, q: Array, tips: Array) -> None:
    """For each pose `q[i]`, fill `tips[i]` with the end effector's position."""
    frames = np.empty((tree.dof + 1, 3, 4))
    for i in range(len(q)):
        locate(tree, q[i, : tree.dof], frames, tips[i])


@inlined
def quaternion_of(m: Array) -> tuple[float, float, float, float]:
    """The x, y, z and w of a rotation matrix, with w not negative."""
    xx, yy, zz = m[0, 0], m[1, 1], m[2, 2]
    if xx + yy + zz > 0:
        x, y, z, w = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1], 1 + xx + yy + zz
    elif xx >= max(yy, zz):
        x, y, z, w = 1 + xx - yy - zz, m[0, 1] + m[1, 0], m[0, 2] + m[2, 0], m[2, 1] - m[1, 2]
    elif yy >= zz:
        x, y, z, w = m[0, 1] + m[1, 0], 1 - xx + yy - zz, m[1, 2] + m[2, 1], m[0, 2] - m[2, 0]
    else:
        x, y, z, w = m[0, 2] + m[2, 0], m[1, 2] + m[2, 1], 1 - xx - yy + zz, m[1, 0] - m[0, 1]
    norm = math.copysign(math.sqrt(x * x + y * y + z * z + w * w), w)
    return x / norm, y / norm, z / norm, w / norm


@inlined
def fill_matrix(pose: Array, m: Array) -> None:
    """Fill the top three rows of `m` from a position and a unit quaternion, shape (7,)."""
    x, y, z, w = pose[3], pose[4], pose[5], pose[6]
    m[0, 0], m[0, 1], m[0, 2] = 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)
    m[1, 0], m[1, 1], m[1, 2] = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
    m[2, 0], m[2, 1], m[2, 2] = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)
    m[0, 3], m[1, 3], m[2, 3] = pose[0], pose[1], pose[2]


@compiled
def to_matrices(poses: Array, matrices: Array) -> None:
    """Fill the top three rows of each of `matrices` from a row of `poses`."""
    for i in range(len(poses)):
        fill_matrix(poses[i], matrices[i])


@compiled
def from_matrices(matrices: Array, poses: Array) -> None:
    """The inverse of `to_matrices`."""
    for i in range(len(poses)):
        poses[i, 0], poses[i, 1], poses[i, 2] = (
            matrices[i, 0, 3],
            matrices[i, 1, 3],
            matrices[i, 2, 3],
        )
        poses[i, 3], poses[i, 4], poses[i, 5], poses[i, 6] = quaternion_of(matrices[i])
