"""The parts that observations are made of."""

from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

from armgym.arrays import Array, Bounds


class Reading(NamedTuple):
    """One part of an observation: its values, shape (n, size), and their bounds."""

    values: Array
    bounds: Bounds


def box_of(*readings: Reading) -> Box:
    """The float32 space of one env's readings, side by side."""

    def side(which: int) -> Array:
        each = [np.broadcast_to(r.bounds[which], r.values.shape[1:]) for r in readings]
        return np.concatenate(each, dtype=np.float32)

    return Box(side(0), side(1))


def clipped(values: Array, box: Box) -> Array:
    """A batch of `values`, clipped in place.

    This is quicker than `numpy.clip`, above all for a batch of one, which needs no broadcasting.
    """
    return np.minimum(np.maximum(values, box.low[None], out=values), box.high[None], out=values)
