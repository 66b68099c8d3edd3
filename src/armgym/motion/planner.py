"""Our end of MoveIt, which runs in a process of its own."""

import json
import logging
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.errors import BackendError, DeadlineError
from armgym.model.safety import SAFE, Safety
from armgym.motion.scene import describe
from armgym.process import Child
from armgym.requirements import missing_packages

logger = logging.getLogger(__name__)

ANSWER_TIMEOUT = 30.0
"""Seconds that MoveIt has for an answer. The first includes its start."""

PATIENCE = 6.0
"""Seconds after which no further plan is asked for."""

NUDGES = np.repeat([0, 0.02, 0.05, 0.1, 0.2, 0.4], [1, 32, 32, 64, 128, 128])[:, None]
"""Radians by which each try may move the joints to get clear of MoveIt's padding."""

AGAIN = "nothing has moved, and the next route starts it again"

# With discovery off it finds no other node, and none finds it. The rest could turn it on again.
ISOLATION = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF",
    "ROS_LOCALHOST_ONLY": "",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # shared memory would leave files behind
}


def missing_moveit() -> str | None:
    """How to get MoveIt, unless it is installed."""
    absent = missing_packages("moveit_py", "moveit_planners_ompl", "tf_transformations")
    return absent or (None if find_spec("moveit") else "this Python cannot import moveit_py")


class Planner:
    """Asks MoveIt for paths. The first question starts it. Poses have shape (joints,).

    Attributes:
        child: MoveIt's process, while there is one.
    """

    def __init__(self, setup: Setup, safety: Safety) -> None:
        self._setup, self._safety, self._dof = setup, safety, setup.robot.dof
        self.child: Child | None = None

    def start(self) -> Child:
        """MoveIt's process, started if it was not yet. This does not wait for it."""
        if self.child is None:
            self._socket, theirs = socket.socketpair()
            with theirs, tempfile.TemporaryFile("w+") as brief:
                json.dump(describe(self._setup, self._safety), brief)
                brief.seek(0)
                files = brief.fileno(), theirs.fileno()
                script = str(Path(__file__).with_name("worker.py"))
                command = [sys.executable, "-P", script, *map(str, files)]
                self.child = Child("MoveIt", command, ISOLATION, files)
        return self.child

    def paths(self, start: Array, goal: Array) -> Iterator[Array]:
        """One plan after another, each of shape (corners, joints), for `PATIENCE` seconds."""
        first, last = self._nudged(start, leaving=True), self._nudged(goal, leaving=False)
        if first is None or last is None:
            return
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if not (corners := self._ask("plan", first.tolist(), last.tolist())):
                logger.info("%s", self.start().explain("MoveIt found no plan"))
                return
            path = np.tile(start, (len(corners), 1))
            path[:, : self._dof] = corners
            yield self._straightened(np.vstack([start, path, goal]))

    def is_free(self, pose: Array) -> bool:
        """Whether nothing collides in MoveIt's scene."""
        return self._ask("first_free", [pose.tolist()]) is not None

    def link_poses(self, link: str, poses: Array) -> Array:
        """MoveIt's forward kinematics, shape (n, 4, 4), from (n, joints) positions."""
        return np.array(self._ask("link_poses", link, poses.tolist()))

    def close(self) -> None:
        """End the process. It can be called twice."""
        child, self.child = self.child, None
        if child:
            self._socket.close()
            child.close()

    def _nudged(self, pose: Array, leaving: bool) -> Array | None:
        """A pose that MoveIt accepts, a short and safe move from one that may be at a margin."""
        tries, same = np.tile(pose, (2, len(NUDGES), 1))
        arm = tries[:, : self._dof]
        arm += NUDGES * np.random.default_rng(0).uniform(-1, 1, arm.shape)
        arm[:] = np.clip(arm, *self._setup.robot.target_limits(self._setup.config))
        move = (same, tries) if leaving else (tries, same)
        tries = tries[self._safety.check(*move, workspace=False) == SAFE]
        found = self._ask("first_free", tries.tolist())
        return None if found is None else tries[found]

    def _straightened(self, path: Array) -> Array:
        """Skip every corner that can be skipped safely, since the arm stops at each."""
        kept = [0]
        while (here := kept[-1]) < len(path) - 1:
            ahead = path[here + 1 :]
            broken = self._safety.check(np.tile(path[here], (len(ahead), 1)), ahead, False)
            kept.append(here + 1 + np.flatnonzero(broken == SAFE).max(initial=0))
        return path[kept]

    def _ask(self, *request: object) -> Any:
        child = self.start()
        try:
            self._socket.settimeout(ANSWER_TIMEOUT)
            self._socket.sendall(json.dumps(request).encode() + b"\n", socket.MSG_NOSIGNAL)
            with self._socket.makefile() as lines:
                return json.loads(lines.readline())
        except BaseException as error:
            self.close()  # after Ctrl-C too: a late answer would be taken for the next one's
            if isinstance(error, TimeoutError):
                problem = f"MoveIt did not answer within {ANSWER_TIMEOUT:g} s"
                raise DeadlineError(child.explain(f"{problem}; {AGAIN}")) from None
            if isinstance(error, OSError | json.JSONDecodeError):
                problem = f"MoveIt's process ended (exit code {child.poll()})"
                raise BackendError(child.explain(f"{problem}; {AGAIN}")) from None
            raise
