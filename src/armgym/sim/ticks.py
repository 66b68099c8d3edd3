"""How a simulator divides a loop period."""

import math
from typing import NamedTuple, Self

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.model.servos import LONGEST_TICK
from armgym.settings.options import Options

SHORTEST_REST = 0.01
"""The least share of a period for which an arm that arrives early rests."""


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
        if (rest := 1 - options.move_time / options.period) < 1e-9:
            return cls(options.period / total, total, total)
        # An arm that arrives early rests for a whole tick, and so reads a velocity of zero. Its
        # ramp is rounded up to whole ticks, which keeps it within the speed limits.
        total = max(total, 2, math.ceil(1 / max(rest, SHORTEST_REST) - 1e-9))
        moving = math.ceil(total * (1 - rest) - 1e-9)
        return cls(options.period / total, total, min(max(moving, 1), total - 1))

    @classmethod
    def of_setup(cls, setup: Setup, default: float, most: float = math.inf) -> Self:
        """The same for the configuration's tick, or else `default`, up to `most` seconds."""
        longest = min(setup.config.gazebo_time_step or default, most)
        return cls.of(setup.options, min(longest, LONGEST_TICK) if setup.compliant else longest)

    @property
    def shares(self) -> Array:
        """The compliant servo: in tick k a joint heads for `shares[k]` of the way to its target."""
        return np.minimum(np.arange(self.total) / self.moving, 1)

    @property
    def rates(self) -> Array:
        """The ideal servo: in tick k a joint's velocity is `rates[k]` times its whole move."""
        return (np.arange(self.total) < self.moving) / (self.moving * self.seconds)
