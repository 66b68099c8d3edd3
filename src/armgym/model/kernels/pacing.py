"""Keep a target to the speeds of the joints and of the gripper."""

import math

from armgym.arrays import Array
from armgym.model.kernels.compiler import compiled


@compiled
def shorten(speeds: Array, most: float, seconds: Array, start: Array, end: Array) -> None:
    """Draw each row of `end` towards `start` until no joint is too fast, or goes beyond `most`.

    `seconds` has one value, or one for each row.
    """
    for i in range(len(start)):
        excess = 1.0
        for j in range(len(speeds)):
            furthest = min(speeds[j] * seconds[i % len(seconds)], most)
            excess = max(excess, abs(end[i, j] - start[i, j]) / furthest)
        for j in range(len(speeds)):
            end[i, j] -= (end[i, j] - start[i, j]) * (1 - 1 / excess)


@compiled
def pace(
    fingers: tuple[int, int, float, float],
    limits: tuple[float, float, float],
    target: Array,
    last: Array,
    sent: Array,
    q: Array,
    velocity: Array,
) -> None:
    """See `Gripper.pace`.

    Args:
        fingers: The two joints, and the multiplier and offset of the second.
        limits: The longest move, the lead that gives the whole force, and a standstill's speed.
    """
    (joint, follower, multiplier, offset), (stride, lead, still) = fingers, limits
    for i in range(len(target)):
        wanted = min(max(target[i, joint], last[i, joint] - stride), last[i, joint] + stride)
        behind = sent[i, joint] - q[i, joint]
        stopped = abs(behind) > lead * 2 / 3 and abs(velocity[i, joint]) < still
        way = math.copysign(1, behind)
        if stopped and (wanted - q[i, joint]) * way > lead:
            wanted = q[i, joint] + way * lead
        target[i, joint], target[i, follower] = wanted, wanted * multiplier + offset
