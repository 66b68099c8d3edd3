"""Safe, timed routes between two poses."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array
from armgym.core import Setup
from armgym.errors import ActionError, ArmGymError
from armgym.model.safety import SAFE, WORKSPACE_RULES
from armgym.motion.detours import detours
from armgym.motion.planner import Planner, missing_moveit
from armgym.motion.sleep_corridor import SleepCorridor
from armgym.motion.timing import Timing

ROUNDING = 1e-6
"""Radians by which a goal may pass a limit: single precision."""

BY_HAND = "support the arm, cut its torque and lay it in its sleep pose by hand"


class NoRouteError(ArmGymError):
    """No safe way was found, and nothing has moved."""


class Router:
    """Routes for one robot and configuration. The constructor starts nothing.

    Args:
        moveit: Whether to ask MoveIt, where it is installed, when the straight line is blocked.

    Attributes:
        safety: The check that every route passes, the workspace rule apart.
        planner: MoveIt, or `None` without it.
    """

    def __init__(self, setup: Setup, moveit: bool = True) -> None:
        self._robot = setup.robot
        self.safety = setup.safety
        self._low, self._high = setup.robot.target_limits(setup.config)
        self._timing, self._corridor = Timing(setup), SleepCorridor(setup)
        self.planner = Planner(setup, self.safety) if moveit and not missing_moveit() else None

    def route(self, start: ArrayLike, goal: ArrayLike) -> Array:
        """Joint targets, one for each loop period, to be joined by straight ramps.

        Args:
            start: Where the joints are, shape (joints,).
            goal: Where the arm's joints should end, likewise. The gripper's stay as in `start`.

        Returns:
            Shape (k, joints), with k at least 1. The last is the goal.

        Raises:
            NoRouteError: No safe way was found.
            BackendError: MoveIt was needed, and died or did not answer. The next call restarts it.
        """
        start, goal = self._pose("start", start), self._pose("goal", goal)
        goal[self._robot.dof :] = start[self._robot.dof :]
        parks = self._corridor.is_sleep(goal)
        if not parks:
            self._refuse_outside_limits(goal)
        entry = self._entry(start)
        targets = self._park(entry, goal) if parks else self._travel(entry, goal)
        return targets if (entry == start).all() else np.vstack([entry, targets])

    def warm(self) -> None:
        """Start MoveIt in the background, where it is installed."""
        if self.planner:
            self.planner.start()

    def close(self) -> None:
        """End MoveIt. A later route starts it again if it needs it."""
        if self.planner:
            self.planner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _pose(self, name: str, values: ArrayLike) -> Array:
        pose, shape = np.array(values, float), self._robot.home.shape
        if pose.shape != shape or not np.isfinite(pose).all():
            raise ActionError(f"the {name} should be finite and of shape {shape}, not {pose}")
        return pose

    def _refuse_outside_limits(self, goal: Array) -> None:
        limits = zip(self._robot.joints, goal, self._low, self._high, strict=False)
        for name, value, low, high in limits:
            if not low - ROUNDING <= value <= high + ROUNDING:
                raise NoRouteError(
                    f"the goal puts {name} at {value:g}; choose one from {low:g} to {high:g}"
                )

    def _entry(self, start: Array) -> Array:
        """`start` within the description's limits, beyond which a servo refuses a target."""
        robot, arm = self._robot, slice(self._robot.dof)
        entry = start.copy()
        entry[arm] = np.clip(start, robot.lower, robot.upper)[arm]
        if (entry == start).all():
            return entry
        resting = self._corridor.exit_pose(start) is not None
        rule = self._corridor.check(start, entry) if resting else self._blocker(start, entry[None])
        if rule != SAFE or self._timing.periods(start[None], entry[None])[0] > 1:
            j = abs(entry - start).argmax()
            raise NoRouteError(
                f"{robot.joints[j]} is at {start[j]:g}, beyond its limit of {entry[j]:g}, and "
                f"cannot be brought back safely: check the joint states, or {BY_HAND}"
            )
        return entry

    def _park(self, start: Array, sleep: Array) -> Array:
        entrance = self._corridor.exit_pose(sleep)
        if entrance is None:
            raise NoRouteError(
                "the arm cannot get from its sleep pose to a safe pose on the way home: "
                f"correct `sleep` in {self._robot.path}"
            )
        if self._corridor.is_near(start, sleep) and self._corridor.check(start, sleep) == SAFE:
            return self._timing.targets(np.array([start, sleep]))
        if (rule := self._corridor.check(entrance, sleep)) != SAFE:
            raise self._refusal("into the sleep pose", rule, "move the obstacle")
        inside = self._timing.targets(np.array([entrance, sleep]))
        return np.vstack([self._travel(start, entrance), inside])

    def _travel(self, start: Array, goal: Array) -> Array:
        """Straight if that is safe. A resting arm otherwise leaves by the sleep corridor."""
        straight = self._timing.targets(np.array([start, goal]))
        if (rule := self._blocker(start, straight)) == SAFE:
            return straight
        gaps = self.safety.gaps(goal[None])[0, WORKSPACE_RULES:]
        if gaps.min() < 0:
            raise self._refusal(
                "to the goal",
                WORKSPACE_RULES + int(gaps.argmin()),
                "choose another goal, or move what is in the way",
            )
        if (way := self._corridor.way_out(start)) is None:
            return self._go_round(start, goal, rule)
        return np.vstack([self._timing.targets(way), self._travel(way[-1], goal)])

    def _go_round(self, start: Array, goal: Array, rule: int) -> Array:
        for path in self._paths(start, goal):
            targets = self._timing.targets(path)
            if self._blocker(start, targets) == SAFE:
                return targets
        advice = "move what is in the way"
        if missing := missing_moveit():
            advice += f", or install MoveIt to plan round it ({missing})"
        raise self._refusal("to the goal", rule, advice)

    def _paths(self, start: Array, goal: Array) -> Iterator[Array]:
        if self.planner:
            yield from self.planner.paths(start, goal)
        yield from detours(self._robot, self.safety, start, goal)
        first, second = self._corridor.tucked(start), self._corridor.tucked(goal)
        if first is not None and second is not None:  # fold up, turn and unfold
            yield np.array([start, first, second, goal])

    def _blocker(self, start: Array, targets: Array) -> int:
        """The first rule that a chord from `start` through `targets` breaks, or `SAFE`."""
        broken = self.safety.check(np.vstack([start, targets[:-1]]), targets, workspace=False)
        return int(broken[(broken != SAFE).argmax()])

    def _refusal(self, where: str, rule: int, advice: str) -> NoRouteError:
        failure = self.safety.failures[rule]
        return NoRouteError(f"no safe route {where}: {failure.message} ({failure.kind}); {advice}")
