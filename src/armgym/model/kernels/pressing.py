"""Find moves that would press down on a free object, which a servo does with all its force."""

import math

import numpy as np

from armgym.arrays import Array
from armgym.model.kernels.compiler import compiled, inlined
from armgym.model.kernels.forward import Tree
from armgym.model.kernels.inverse import IK_TOLERANCE
from armgym.model.kernels.sweep import RESOLUTION, Bodies, Rules, gap, place_boxes, radius

FROM_ABOVE = 0.006
"""A box has met another from above if it would be clear of it this many metres higher."""

LEVEL = math.cos(0.1)
"""A box that leans by more than 0.1 rad has no side that is safe to come down on."""


@inlined
def _bottom(rules: Rules, boxes: Array, box: int) -> float:
    return float(boxes[box, 2, 3] - radius(boxes, rules.half, box, 0.0, 0.0, 1.0))


@inlined
def _leans(box: Array) -> bool:
    return bool(max(abs(box[2, 0]), abs(box[2, 1]), abs(box[2, 2])) < LEVEL)


@compiled
def lifts(tree: Tree, rules: Rules, bodies: Bodies, start: Array, end: Array, lift: Array) -> None:
    """Fill `lift[i]` with the metres by which move i has to end higher.

    Each rule's first box may rest on its second, or on its plane, but go no lower than where it
    met that from above.
    """
    joints = start.shape[1]
    frames, boxes = np.empty((joints + 1, 3, 4)), np.empty((len(rules.frame), 3, 4))
    q, last = np.empty(joints), np.empty((len(rules.frame), 3, 4))
    for i in range(len(start)):
        carrier = bodies.frame[i]
        place_boxes(tree, rules, carrier, bodies.pose[i], end[i], frames, last)
        lift[i] = 0.0
        for rule in range(len(rules.pair)):
            box, now, travel = rules.pair[rule, 0], 0.0, 1e-9
            for j in range(joints):
                travel += rules.lever[rule, j] * abs(end[i, j] - start[i, j])
            if gap(rules, carrier, last, rule, travel) >= travel:
                continue
            while now < 1:
                for j in range(joints):
                    q[j] = start[i, j] + now * (end[i, j] - start[i, j])
                place_boxes(tree, rules, carrier, bodies.pose[i], q, frames, boxes)
                spare = gap(rules, carrier, boxes, rule, math.inf)
                if spare < 0:
                    drop = _bottom(rules, boxes, box) - _bottom(rules, last, box)
                    boxes[box, 2, 3] += FROM_ABOVE
                    below = rules.pair[rule, 1]
                    clear = gap(rules, carrier, boxes, rule, 0.0) >= 0
                    if drop > IK_TOLERANCE and (clear or below < 0 or _leans(boxes[below])):
                        lift[i] = max(lift[i], drop)
                    break
                now += max(spare, RESOLUTION) / travel
