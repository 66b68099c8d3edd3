"""The inner loops of the kinematics and the safety check, compiled by Numba.

They share a file because Numba's cache notices edits only to a function's own file.
Frame 0 is the base, and frame j + 1 moves with joint j, whose axis is that frame's z.
"""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

from armgym import folders
from armgym.arrays import Array, Indices, Mask

IK_TOLERANCE = 1e-6
"""Metres between the end effector and a point that counts as solved."""
IK_ITERATIONS = 100
IK_STRIDE = 0.05
"""Metres that one iteration tries to cover."""

RESOLUTION = 1e-3
"""The furthest, in metres, that a part at a boundary travels between two looks at it."""
ROUNDING = 1e-9
SAFE = -1

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use and cache on disk. NaN keeps its meaning: there is no fast-math."""
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # neither the installation nor the home is writable
        return cast(Function, jit(cache=True))
    with contextlib.suppress(RuntimeError):
        numba.config.CACHE_DIR = folders.substitute("numba")
        return cast(Function, jit(cache=True))
    return cast(Function, jit())


def inlined(function: Function) -> Function:
    """For helpers that allocate nothing. Counting references would cost more than their work."""
    options = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))


class Tree(NamedTuple):
    """The moving joints, each after its parent. The first `dof` lead to the end effector."""

    parent: Indices  # (joints,) the frame that carries each joint
    origin: Array  # (joints, 4, 4) each joint at zero, in that frame
    slides: Mask  # (joints,) prismatic
    tip: Array  # (3,) the end effector in frame `dof`
    dof: int


class Rules(NamedTuple):
    """Gaps that must stay open, each between a box and a plane or another box."""

    frame: Indices  # (boxes,) the frame that carries each box
    pose: Array  # (boxes, 4, 4) in that frame
    half: Array  # (boxes, 3) half extents
    pair: Indices  # (rules, 2) the two boxes; the second is negative for a plane
    normal: Array  # (rules, 3) of the plane, towards the allowed side
    limit: Array  # (rules,) the plane's offset along its normal, or the margin between boxes
    lever: Array  # (rules, joints) the most that a gap can change per unit of joint motion


@inlined
def _compose(outer: Array, o: int, inner: Array, i: int, result: Array, r: int) -> None:
    """`result[r] = outer[o] @ inner[i]`, for the top three rows of rigid poses."""
    for row in range(3):
        x, y, z = outer[o, row, 0], outer[o, row, 1], outer[o, row, 2]
        for col in range(4):
            result[r, row, col] = x * inner[i, 0, col] + y * inner[i, 1, col] + z * inner[i, 2, col]
        result[r, row, 3] += outer[o, row, 3]


@inlined
def _place(tree: Tree, q: Array, frames: Array) -> None:
    """Fill `frames` with the base and the frames of the first `len(q)` joints."""
    for row in range(3):
        for col in range(4):
            frames[0, row, col] = row == col
    for j in range(len(q)):
        _compose(frames, tree.parent[j], tree.origin, j, frames, j + 1)
        sin, cos = math.sin(q[j]), math.cos(q[j])
        for row in range(3):
            if tree.slides[j]:
                frames[j + 1, row, 3] += q[j] * frames[j + 1, row, 2]
            else:
                x, y = frames[j + 1, row, 0], frames[j + 1, row, 1]
                frames[j + 1, row, 0], frames[j + 1, row, 1] = cos * x + sin * y, cos * y - sin * x


@inlined
def _locate(tree: Tree, q: Array, frames: Array, tip: Array) -> None:
    """Fill `frames`, and `tip` with the end effector's position."""
    _place(tree, q, frames)
    for row in range(3):
        tip[row] = frames[tree.dof, row, 3]
        for col in range(3):
            tip[row] += frames[tree.dof, row, col] * tree.tip[col]


@compiled
def forward(tree: Tree, q: Array, frames: Array, tips: Array) -> None:
    """For each pose `q[i]`, fill `frames[i]` and the end effector's position `tips[i]`."""
    for i in range(len(q)):
        _locate(tree, q[i], frames[i], tips[i])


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
            _locate(tree, q[i], frames, tip)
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
def _radius(boxes: Array, half: Array, box: int, x: float, y: float, z: float) -> float:
    """How far a box extends from its centre along (x, y, z)."""
    total = 0.0
    for k in range(3):
        total += half[box, k] * abs(
            boxes[box, 0, k] * x + boxes[box, 1, k] * y + boxes[box, 2, k] * z
        )
    return total


@inlined
def _gap(rules: Rules, boxes: Array, rule: int, enough: float) -> float:
    """A rule's spare room in metres, never overstated, and negative when the rule is broken.

    Between boxes it is the widest gap along a separating axis, or the first that is `enough`.
    """
    a, b = rules.pair[rule, 0], rules.pair[rule, 1]
    if b < 0:
        x, y, z = rules.normal[rule, 0], rules.normal[rule, 1], rules.normal[rule, 2]
        height = boxes[a, 0, 3] * x + boxes[a, 1, 3] * y + boxes[a, 2, 3] * z
        return float(height - _radius(boxes, rules.half, a, x, y, z) - rules.limit[rule])

    dx = boxes[a, 0, 3] - boxes[b, 0, 3]
    dy = boxes[a, 1, 3] - boxes[b, 1, 3]
    dz = boxes[a, 2, 3] - boxes[b, 2, 3]
    widest = -math.inf
    for axis in range(16):
        if axis == 0:  # between the centres, which settles most pairs
            x, y, z = dx, dy, dz
        elif axis < 7:  # the faces' normals
            box, k = (a, axis - 1) if axis < 4 else (b, axis - 4)
            x, y, z = boxes[box, 0, k], boxes[box, 1, k], boxes[box, 2, k]
        else:  # across an edge of each
            k, m = (axis - 7) // 3, (axis - 7) % 3
            x = boxes[a, 1, k] * boxes[b, 2, m] - boxes[a, 2, k] * boxes[b, 1, m]
            y = boxes[a, 2, k] * boxes[b, 0, m] - boxes[a, 0, k] * boxes[b, 2, m]
            z = boxes[a, 0, k] * boxes[b, 1, m] - boxes[a, 1, k] * boxes[b, 0, m]
        norm = math.sqrt(x * x + y * y + z * z)
        if norm > 1e-6:
            both = _radius(boxes, rules.half, a, x, y, z) + _radius(boxes, rules.half, b, x, y, z)
            widest = max(widest, (abs(dx * x + dy * y + dz * z) - both) / norm - rules.limit[rule])
            if widest >= enough:
                break
    return widest


@inlined
def _place_boxes(tree: Tree, rules: Rules, q: Array, frames: Array, boxes: Array) -> None:
    _place(tree, q, frames)
    for box in range(len(boxes)):
        _compose(frames, rules.frame[box], rules.pose, box, boxes, box)


@compiled
def measure(tree: Tree, rules: Rules, q: Array, gaps: Array) -> None:
    """Fill `gaps[i]` with every rule's spare room at the pose `q[i]`."""
    frames, boxes = np.empty((q.shape[1] + 1, 3, 4)), np.empty((len(rules.frame), 3, 4))
    for i in range(len(q)):
        _place_boxes(tree, rules, q[i], frames, boxes)
        for rule in range(len(rules.pair)):
            gaps[i, rule] = _gap(rules, boxes, rule, math.inf)


@compiled
def _first_worsened(tree: Tree, rules: Rules, old: Array, new: Array, skip: int) -> int:
    """The first rule that the pose `new` breaks by more than `old` does, or `SAFE`."""
    poses, gaps = np.empty((2, len(old))), np.empty((2, len(rules.pair)))
    for j in range(len(old)):
        poses[0, j], poses[1, j] = old[j], new[j]
    measure(tree, rules, poses, gaps)
    for rule in range(skip, len(rules.pair)):
        if not gaps[1, rule] >= min(gaps[0, rule], 0.0) - ROUNDING:
            return rule
    return SAFE


@compiled
def sweep(
    tree: Tree, rules: Rules, start: Array, end: Array, held: Array, skip: int, broken: Indices
) -> None:
    """Fill `broken[i]` with the first rule that the straight move i breaks, or with `SAFE`.

    A gap of g metres cannot close before the parts have travelled g metres, so each rule is looked
    at again only then: once for distant parts, every `RESOLUTION` for those at a boundary. A rule
    that is broken at the start must get no worse, and end no worse than it is at `held[i]`. The
    first `skip` rules are left out.
    """
    joints, count = start.shape[1], len(rules.pair)
    frames, boxes = np.empty((joints + 1, 3, 4)), np.empty((len(rules.frame), 3, 4))
    q, travel, floor, due = np.empty(joints), np.empty(count), np.empty(count), np.empty(count)
    for i in range(len(start)):
        for rule in range(skip, count):
            travel[rule] = floor[rule] = due[rule] = 0.0
            for j in range(joints):
                travel[rule] += rules.lever[rule, j] * abs(end[i, j] - start[i, j])
        broken[i], now, strayed = SAFE, 0.0, False
        while broken[i] == SAFE and now <= 1:
            for j in range(joints):
                q[j] = start[i, j] + now * (end[i, j] - start[i, j])
            _place_boxes(tree, rules, q, frames, boxes)
            soonest = math.inf
            for rule in range(skip, count):
                if due[rule] <= now:
                    left = travel[rule] * (1 - now)
                    gap = _gap(rules, boxes, rule, left)
                    if now == 0:
                        floor[rule], strayed = min(gap, 0.0), strayed or gap < 0
                    spare = gap - floor[rule]
                    if not (spare >= -ROUNDING and left < math.inf):  # so written that NaN fails
                        broken[i] = rule
                        break
                    if spare >= left or now == 1:
                        due[rule] = math.inf
                    else:
                        due[rule] = min(1.0, now + max(spare, RESOLUTION) / travel[rule])
                soonest = min(soonest, due[rule])
            now = soonest
        if strayed and broken[i] == SAFE:
            broken[i] = _first_worsened(tree, rules, held[i], end[i], skip)
