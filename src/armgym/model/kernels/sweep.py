"""The safety check's geometry: gaps between boxes, at a pose and along a move."""

import math
from typing import NamedTuple

import numpy as np

from armgym.arrays import Array, Indices
from armgym.model.kernels.compiler import compiled, inlined
from armgym.model.kernels.forward import Tree, compose, place

RESOLUTION = 1e-3
"""The furthest, in metres, that a part at a boundary travels between two looks at it."""
ROUNDING = 1e-9
SAFE = -1


class Rules(NamedTuple):
    """Gaps that must stay open, each between a box and a plane or another box."""

    frame: Indices  # (boxes,) the frame that carries each box
    pose: Array  # (boxes, 4, 4) in that frame
    half: Array  # (boxes, 3) half extents
    pair: Indices  # (rules, 2) the two boxes; the second is negative for a plane
    normal: Array  # (rules, 3) of the plane, towards the allowed side
    limit: Array  # (rules,) the plane's offset along its normal, or the margin between boxes
    lever: Array  # (rules, joints) the most that a gap can change per unit of joint motion
    state: Indices  # (rules,) 0, or k if it is only for body k - 1 held, or -k for that body free


class Bodies(NamedTuple):
    """The last boxes of the rules, which differ by env. One row serves for every env."""

    frame: Indices  # (n, bodies) the base, or the end effector's frame for one that is held
    pose: Array  # (n, bodies, 4, 4) in that frame


@inlined
def radius(boxes: Array, half: Array, box: int, x: float, y: float, z: float) -> float:
    """How far a box extends from its centre along (x, y, z)."""
    total = 0.0
    for k in range(3):
        total += half[box, k] * abs(
            boxes[box, 0, k] * x + boxes[box, 1, k] * y + boxes[box, 2, k] * z
        )
    return total


@inlined
def gap(rules: Rules, carrier: Indices, boxes: Array, rule: int, enough: float) -> float:
    """A rule's spare room in metres, never overstated, and negative when the rule is broken.

    Between boxes it is the widest gap along a separating axis, or the first that is `enough`.
    """
    state = rules.state[rule]
    if state and (carrier[abs(state) - 1] > 0) != (state > 0):
        return math.inf
    a, b = rules.pair[rule, 0], rules.pair[rule, 1]
    if b < 0:
        x, y, z = rules.normal[rule, 0], rules.normal[rule, 1], rules.normal[rule, 2]
        height = boxes[a, 0, 3] * x + boxes[a, 1, 3] * y + boxes[a, 2, 3] * z
        return float(height - radius(boxes, rules.half, a, x, y, z) - rules.limit[rule])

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
            both = radius(boxes, rules.half, a, x, y, z) + radius(boxes, rules.half, b, x, y, z)
            widest = max(widest, (abs(dx * x + dy * y + dz * z) - both) / norm - rules.limit[rule])
            if widest >= enough:
                break
    return widest


@inlined
def place_boxes(
    tree: Tree, rules: Rules, carrier: Indices, poses: Array, q: Array, frames: Array, boxes: Array
) -> None:
    place(tree, q, frames)
    first = len(boxes) - len(carrier)
    for box in range(first):
        compose(frames, rules.frame[box], rules.pose, box, boxes, box)
    for body in range(len(carrier)):
        compose(frames, carrier[body], poses, body, boxes, first + body)


@compiled
def measure(tree: Tree, rules: Rules, bodies: Bodies, q: Array, gaps: Array) -> None:
    """Fill `gaps[i]` with every rule's spare room at the pose `q[i]`."""
    frames, boxes = np.empty((q.shape[1] + 1, 3, 4)), np.empty((len(rules.frame), 3, 4))
    for i in range(len(q)):
        row = i % len(bodies.frame)
        place_boxes(tree, rules, bodies.frame[row], bodies.pose[row], q[i], frames, boxes)
        for rule in range(len(rules.pair)):
            gaps[i, rule] = gap(rules, bodies.frame[row], boxes, rule, math.inf)


@compiled
def _first_worsened(
    tree: Tree, rules: Rules, bodies: Bodies, old: Array, new: Array, skip: int
) -> int:
    """The first rule that the pose `new` breaks by more than `old` does, or `SAFE`."""
    poses, gaps = np.empty((2, len(old))), np.empty((2, len(rules.pair)))
    for j in range(len(old)):
        poses[0, j], poses[1, j] = old[j], new[j]
    measure(tree, rules, bodies, poses, gaps)
    for rule in range(skip, len(rules.pair)):
        if not gaps[1, rule] >= min(gaps[0, rule], 0.0) - ROUNDING:
            return rule
    return SAFE


@compiled
def sweep(
    tree: Tree,
    rules: Rules,
    bodies: Bodies,
    start: Array,
    end: Array,
    held: Array,
    skip: int,
    broken: Indices,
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
        row = i % len(bodies.frame)
        carrier = bodies.frame[row]
        for rule in range(skip, count):
            travel[rule] = floor[rule] = due[rule] = 0.0
            for j in range(joints):
                travel[rule] += rules.lever[rule, j] * abs(end[i, j] - start[i, j])
        broken[i], now, strayed = SAFE, 0.0, False
        while broken[i] == SAFE and now <= 1:
            for j in range(joints):
                q[j] = start[i, j] + now * (end[i, j] - start[i, j])
            place_boxes(tree, rules, carrier, bodies.pose[row], q, frames, boxes)
            soonest = math.inf
            for rule in range(skip, count):
                if due[rule] <= now:
                    left = travel[rule] * (1 - now)
                    room = gap(rules, carrier, boxes, rule, left)
                    if now == 0:
                        floor[rule], strayed = min(room, 0.0), strayed or room < 0
                    spare = room - floor[rule]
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
            own = Bodies(bodies.frame[row : row + 1], bodies.pose[row : row + 1])
            broken[i] = _first_worsened(tree, rules, own, held[i], end[i], skip)
