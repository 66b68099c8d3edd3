"""From straight legs to one joint target for each loop period."""

import itertools
import math

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup

HEADROOM = 0.8
"""The share of each speed limit that a route uses, so that a lagging servo can catch up."""

RUN_UP = 0.4
"""Seconds from rest to full speed, and back."""

_GRID = np.linspace(0, 1, 129)
_STEP = _GRID[1]


class Timing:
    """Goes along each leg as fast as `SpeedLimits` allows, less `HEADROOM`, from rest to rest."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    def targets(self, corners: Array) -> Array:
        """The targets after `corners[0]`, shape (k, joints). No corner is cut: each is a target."""
        legs = [self._leg(a, b) for a, b in itertools.pairwise(corners) if (a != b).any()]
        return np.concatenate(legs) if legs else corners[-1:].copy()

    def periods(self, start: Array, end: Array) -> Array:
        """The loop periods that short moves, each of shape (n, joints), need at full speed."""
        setup, arm = self._setup, slice(self._setup.robot.dof)
        least = setup.speed_limits.periods(start[:, arm], end[:, arm], setup.options.move_time)
        return least / HEADROOM

    def _leg(self, start: Array, end: Array) -> Array:
        # Speeds are in legs a period, at the points of the grid.
        poses = start + _GRID[:, None] * (end - start)
        cost = np.maximum(self.periods(poses[:-1], poses[1:]), 1e-12)
        top = _STEP / np.maximum(np.append(cost, np.inf), np.insert(cost, 0, np.inf))
        gain = 2 * _GRID * (_STEP / cost.max()) * self._setup.options.period / RUN_UP
        squared = gain + np.minimum.accumulate(top**2 - gain)
        squared = np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain
        speed = np.sqrt(np.maximum(squared, 0))

        # The acceleration is constant from one point of the grid to the next.
        spans = 2 * _STEP / (speed[:-1] + speed[1:])
        arrivals = np.cumsum(spans)
        times = np.linspace(0, arrivals[-1], math.ceil(arrivals[-1]) + 1)[1:-1]
        cell = np.searchsorted(arrivals, times)
        since = times - (arrivals - spans)[cell]
        mean_speed = speed[cell] + np.diff(speed)[cell] * since / spans[cell] / 2
        along = _GRID[cell] + mean_speed * since
        return np.vstack([start + along[:, None] * (end - start), end])
