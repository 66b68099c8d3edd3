"""Whether a step's actions were clipped, refused or faulted, and an episode's counts of that."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from armgym.arrays import Indices, Mask
from armgym.core import State
from armgym.failure import Failure
from armgym.model.safety import SAFE
from armgym.robot.actions import JOINT_LIMIT, Actions, Move

KINDS = ("joint_limit", "outside_workspace", "table_clearance", "self_collision", "ik_unreachable")


class Outcome:
    """The last step of each env. Every array has shape (n,).

    Attributes:
        clipped: A target was clipped at a joint limit.
        refused: A move was not executed.
        left_workspace: That was because of the workspace.
        faulted: The arm has a terminal failure.
        failures: Each env's failure, if it had one: a fault, or else a refusal, or else a clip.
        counts: Steps with each kind of failure in this episode, by their names in `info`.
    """

    def __init__(self, actions: Actions, count: int, realtime: bool) -> None:
        self._actions = actions
        self._kinds = (*KINDS, "overrun") if realtime else KINDS
        self._seen = np.zeros((len(self._kinds), count), bool)
        self._counts = np.zeros((len(self._kinds), count), np.int64)
        self.refused, self.faulted = np.zeros(count, bool), np.zeros(count, bool)
        self.failures: dict[int, Failure] = {}
        self._name_rows()

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(values)
        self._name_rows()  # the copy of a view is no view of the copy

    def reset(self, which: Mask) -> None:
        """Begin an episode in those envs."""
        self._counts[:, which] = 0
        self._seen[:, which] = self.refused[which] = self.faulted[which] = False
        self.failures = {env: one for env, one in self.failures.items() if not which[env]}

    def begin(self) -> None:
        """Begin a step."""
        if self.failures or len(self._kinds) > len(KINDS):
            self._seen[:] = self.refused[:] = self.faulted[:] = False
            self.failures = {}

    def record(self, move: Move, state: State) -> None:
        """Add one loop period to the step."""
        for env in move.clipped.nonzero()[0].tolist():
            self._count("joint_limit", env)
            self.failures.setdefault(env, JOINT_LIMIT)
        for env in (move.refusal != SAFE).nonzero()[0].tolist():
            failure = self.failures[env] = self._actions.failures[move.refusal[env]]
            self._count(failure.kind, env)
            self.refused[env] = True
        for env, fault in state.faults.items():
            self.failures[env], self.faulted[env] = fault, True
        if state.late:
            for env in range(len(self.refused)):
                self._count("overrun", env)

    def end(self, failures: Mapping[int, Failure]) -> None:
        """Add the task's own failures to the step. They give way to the arm's faults."""
        for env, failure in failures.items():
            if not self.faulted[env]:
                self.failures[env], self.faulted[env] = failure, not failure.recoverable

    def _name_rows(self) -> None:
        self.counts: dict[str, Indices] = {
            f"{kind}_count": row for kind, row in zip(self._kinds, self._counts, strict=True)
        }
        self.clipped: Mask = self._seen[KINDS.index("joint_limit")]
        self.left_workspace: Mask = self._seen[KINDS.index("outside_workspace")]

    def _count(self, kind: str, env: int) -> None:
        row = self._kinds.index(kind)
        if not self._seen[row, env]:
            self._seen[row, env] = True
            self._counts[row, env] += 1
