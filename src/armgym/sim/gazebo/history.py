"""What a world has been told since its oldest episode began."""

import copy
from collections import deque
from typing import Any

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import InitialState
from armgym.errors import BackendError

LONGEST = 10_000
"""Resets and loop periods that are kept."""


class History:
    """Entries are `(which, start)` for a reset, and `(None, target)` for a loop period."""

    def __init__(self, count: int) -> None:
        self._entries: deque[tuple[Mask | None, Any]] = deque(maxlen=LONGEST)
        self._resets = np.zeros(count, int)  # the number of each arm's last reset
        self._added = 0

    def add_reset(self, which: Mask, start: InitialState) -> None:
        """Note a reset, and forget what no episode depends on any more."""
        self._resets[which] = self._added
        self._entries.append((which.copy(), copy.deepcopy(start)))
        self._added += 1
        for _ in range(len(self._entries) - self._needed):
            self._entries.popleft()

    def add_step(self, target: Array) -> None:
        """Note a loop period."""
        self._entries.append((None, target.copy()))
        self._added += 1

    def saved(self) -> list[tuple[Mask | None, Any]]:
        """The entries that lead to the present state."""
        if self._needed > LONGEST:
            raise BackendError(
                f"on gazebo, get_state works for the first {LONGEST:,} loop periods of an episode"
            )
        return list(self._entries)

    @property
    def _needed(self) -> int:
        return self._added - int(self._resets.min())
