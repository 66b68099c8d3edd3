"""Inverse kinematics: for a position, and for a pose with a weight on each axis."""

import math

import numpy as np

from armgym.arrays import Array, Mask
from armgym.model.kernels.compiler import compiled, inlined
from armgym.model.kernels.forward import Tree, compose, locate, quaternion_of

IK_TOLERANCE = 1e-6
"""Metres between the end effector and a point that counts as solved."""
IK_ITERATIONS = 100
IK_STRIDE = 0.05
"""Metres that one iteration tries to cover."""
IK_TURN = 0.3
"""Radians that a joint moves in one iteration at most, on its way to a pose."""


@inlined
def _fill_jacobian(tree: Tree, frames: Array, tip: Array, jacobian: Array) -> None:
    for j in range(tree.dof):
        for row in range(3):
            a, b = (row + 1) % 3, (row + 2) % 3
            turned = frames[j + 1, a, 2] * (tip[b] - frames[j + 1, b, 3])
            turned -= frames[j + 1, b, 2] * (tip[a] - frames[j + 1, a, 3])
            jacobian[row, j] = frames[j + 1, row, 2] if tree.slides[j] else turned


@inlined
def _add_least_motion(jacobian: Array, error: Array, damping: float, move: Array) -> None:
    """Add to `move` the smallest joint motion that makes it cover `error`."""
    xx = yy = zz = damping
    xy = xz = yz = 0.0
    ex, ey, ez = error[0], error[1], error[2]
    for j in range(len(move)):
        x, y, z = jacobian[0, j], jacobian[1, j], jacobian[2, j]
        xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
        xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
        ex, ey, ez = ex - x * move[j], ey - y * move[j], ez - z * move[j]
    # Cramer's rule on the symmetric 3 x 3 system.
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    for j in range(len(move)):
        move[j] += (
            jacobian[0, j] * (a * ex + b * ey + c * ez)
            + jacobian[1, j] * (b * ex + d * ey + e * ez)
            + jacobian[2, j] * (c * ex + e * ey + f * ez)
        ) / (xx * a + xy * b + xz * c)


@compiled
def inverse(
    tree: Tree, start: Array, points: Array, low: Array, high: Array, q: Array, solved: Mask
) -> None:
    """Move each `q[i]`, a copy of `start[i]`, until the end effector is at `points[i]`.

    Damped least squares. Until it first arrives, it also spends the spare degrees of freedom on
    staying near the start. A joint that presses on its limit is left there.
    """
    frames = np.empty((tree.dof + 1, 3, 4))
    jacobian, move = np.empty((3, tree.dof)), np.empty(tree.dof)
    tip, error = np.empty(3), np.empty(3)
    for i in range(len(q)):
        pull = 0.5
        for iteration in range(IK_ITERATIONS):
            locate(tree, q[i], frames, tip)
            for k in range(3):
                error[k] = points[i, k] - tip[k]
            distance = math.sqrt(error[0] ** 2 + error[1] ** 2 + error[2] ** 2)
            solved[i] = distance < IK_TOLERANCE
            if solved[i]:
                break
            if distance < 100 * IK_TOLERANCE or iteration > IK_ITERATIONS // 3:
                pull = 0.0
            stride = min(distance, IK_STRIDE)
            for k in range(3):
                error[k] *= stride / distance
            _fill_jacobian(tree, frames, tip, jacobian)
            for _ in range(2):  # the second pass is without the joints that the first found stuck
                for j in range(tree.dof):
                    move[j] = pull * (start[i, j] - q[i, j])
                _add_least_motion(jacobian, error, 0.02 * stride, move)
                stuck = False
                for j in range(tree.dof):
                    if (q[i, j] >= high[j]) if move[j] > 0 else (q[i, j] <= low[j]):
                        jacobian[0, j] = jacobian[1, j] = jacobian[2, j] = move[j] = 0.0
                        stuck = True
                if not stuck:
                    break
            for j in range(tree.dof):
                q[i, j] = min(max(q[i, j] + move[j], low[j]), high[j])


@inlined
def _fill_pose_error(wanted: Array, now: Array, error: Array) -> float:
    """The offset, then the rotation vector, from one pose to another. Returns the angle.

    `now` is overwritten.
    """
    for k in range(3):
        error[k] = wanted[k, 3] - now[k, 3]
        x, y, z = now[k, 0], now[k, 1], now[k, 2]
        for row in range(3):  # the transpose of `wanted @ now.T`
            now[k, row] = wanted[row, 0] * x + wanted[row, 1] * y + wanted[row, 2] * z
    x, y, z, w = quaternion_of(now)
    sine = math.sqrt(x * x + y * y + z * z)
    angle = 2 * math.atan2(sine, w)
    scale = -angle / sine if sine > 0 else 0.0
    error[3], error[4], error[5] = scale * x, scale * y, scale * z
    return angle


@inlined
def _fill_turning(tree: Tree, frames: Array, error: Array, angle: float, jacobian: Array) -> None:
    """How each joint lessens the rotation vector. This holds for a large one too."""
    curve = 1 / 12 if angle < 1e-3 else (1 - angle / 2 / math.tan(angle / 2)) / angle**2
    x, y, z = error[3], error[4], error[5]
    for j in range(tree.dof):
        turns = 0.0 if tree.slides[j] else 1.0
        a, b, c = frames[j + 1, 0, 2], frames[j + 1, 1, 2], frames[j + 1, 2, 2]
        u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
        jacobian[3, j] = turns * (a + u / 2 + curve * (y * w - z * v))
        jacobian[4, j] = turns * (b + v / 2 + curve * (z * u - x * w))
        jacobian[5, j] = turns * (c + w / 2 + curve * (x * v - y * u))


@inlined
def _least_squares(jacobian: Array, error: Array, damping: float, system: Array) -> None:
    """Solve the damped normal equations in `system`, whose last column gets the result."""
    size = len(system)
    for a in range(size):
        for b in range(a, size + 1):
            total = damping if a == b else 0.0
            for k in range(6):
                total += jacobian[k, a] * (error[k] if b == size else jacobian[k, b])
            system[a, b] = total
    for a in range(size):  # Gauss's elimination, on the upper half of a symmetric matrix
        for b in range(a + 1, size):
            factor = system[a, b] / system[a, a]
            for c in range(b, size + 1):
                system[b, c] -= factor * system[a, c]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            system[a, size] -= system[a, b] * system[b, size]
        system[a, size] /= system[a, a]


@compiled
def approach_pose(
    tree: Tree, mount: Array, wanted: Array, weights: Array, limits: Array, q: Array, tries: int
) -> bool:
    """Move one arm's joints `q` so that a frame gets as near to `wanted` as it can.

    Levenberg-Marquardt, damped by the error that is left, as Sugihara proposed.

    Args:
        mount: The frame, in frame `dof`, shape (1, 4, 4). Its origin is the end effector.
        weights: Of the error along, then about, the base's x, y and z.
        limits: The least and the greatest positions, shape (2, dof).
        tries: The most iterations.

    Returns:
        Whether it arrived, on each axis that has a weight.
    """
    dof = tree.dof
    frames, now, tip = np.empty((dof + 1, 3, 4)), np.empty((1, 3, 4)), np.empty(3)
    jacobian, error, system = np.empty((6, dof)), np.empty(6), np.empty((dof, dof + 1))
    for _ in range(tries):
        locate(tree, q, frames, tip)
        compose(frames, dof, mount, 0, now, 0)
        angle = _fill_pose_error(wanted, now[0], error)
        arrived, cost = True, 0.0
        for k in range(6):
            arrived = arrived and (weights[k] == 0 or abs(error[k]) < IK_TOLERANCE / 2)
        if arrived:
            return True
        _fill_jacobian(tree, frames, tip, jacobian)
        _fill_turning(tree, frames, error, angle, jacobian)
        for k in range(6):
            error[k] *= weights[k]
            cost += error[k] ** 2
            for j in range(dof):
                jacobian[k, j] *= weights[k]
        for _ in range(2):  # the second pass is without the joints that the first found stuck
            _least_squares(jacobian, error, cost / 2 + 1e-10, system)
            stuck = False
            for j in range(dof):
                if (q[j] >= limits[1, j]) if system[j, dof] > 0 else (q[j] <= limits[0, j]):
                    jacobian[:, j], stuck = 0.0, True
            if not stuck:
                break
        largest = 0.0
        for j in range(dof):
            largest = max(largest, abs(system[j, dof]))
        if not largest > 1e-9:
            break
        for j in range(dof):
            moved = q[j] + system[j, dof] * min(1.0, IK_TURN / largest)
            q[j] = min(max(moved, limits[0, j]), limits[1, j])
    return False


@compiled
def inverse_pose(
    tree: Tree, mount: Array, poses: Array, weights: Array, limits: Array, q: Array, solved: Mask
) -> None:
    """`approach_pose` for each row of `q`, and its row of `poses`, shape (n, 4, 4)."""
    for i in range(len(q)):
        solved[i] = approach_pose(tree, mount, poses[i], weights, limits, q[i], IK_ITERATIONS)
