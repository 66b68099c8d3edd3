"""How a simulator divides a loop period."""

import math
from typing import NamedTuple, Self

import numpy as np

from armgym.arrays import Array
from armgym.settings.options import Options


class Ticks(NamedTuple):
    """The physics ticks of one loop period.

    Attributes:
        seconds: The length of each.
        total: How many there are.
        moving: How many of them the ramp to a target takes. The arm rests in the others.
    """

    seconds: float
    total: int
    moving: int

    @classmethod
    def of(cls, options: Options, longest: float) -> Self:
        """The fewest equal ticks that take at most `longest` seconds each."""
        total = math.ceil(options.period / longest - 1e-9)
        total = max(total, 2) if options.move_time < options.period else total
        seconds = options.period / total
        # The ramp takes whole ticks, so that an arm that arrives early reads a velocity of zero.
        return cls(seconds, total, max(1, math.floor(options.move_time / seconds + 1e-9)))

    @property
    def rates(self) -> Array:
        """The ideal servo: in tick k a joint's velocity is `rates[k]` times its whole move."""
        return (np.arange(self.total) < self.moving) / (self.moving * self.seconds)
