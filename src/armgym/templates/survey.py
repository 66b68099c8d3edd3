"""Find a home pose, a workspace and a goal box that suit an arm.

The arm works towards +x, where the table is. Lengths here are shares of its span: the furthest that
its end effector gets from the point of the table under its first joint. The same description always
gives the same answer.
"""

import copy
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from armgym.arrays import Array, Mask, length
from armgym.errors import ConfigError
from armgym.model.kernels.sweep import RESOLUTION
from armgym.model.robot import Robot
from armgym.model.safety import SAFE, WORKSPACE_RULES, Safety
from armgym.model.scene import Scene
from armgym.settings.config import Config

HOME_POINT = np.array([0.55, 0, 0.5])
GOAL_SIZE = np.array([0.2, 0.5, 0.2])
GOAL_OFFSETS = np.array([[-0.1, 0, -0.2], [0, 0, -0.15], [-0.15, 0, 0], [0, 0, 0]])
"""From the end effector at home to where a goal box may be grown, in order of preference."""

POSES, HOMES = 1000, 8
"""How many poses are drawn, and how many of the best are tried as home."""

ROOMY = 0.01
"""Metres of spare clearance that a home should have."""

NEARLY_ALWAYS = 0.8
"""Links whose boxes touch in this share of all poses are taken to be built that way."""

TOLERANCE, LUCK = 0.02, 0.05
"""Metres within which a goal is reached. A small goal box gets less, so that no one point is within
the tolerance of more than the share `LUCK` of its goals."""

LONGEST_SPAN, BULKIEST = 20.0, 20.0
"""Metres, and a solid's size in spans. Past these, the description is not in metres."""

_LATTICE = np.array(list(itertools.product(np.linspace(0, 1, 4), repeat=3)))
_ANYWHERE = {
    "workspace_min": dict.fromkeys("xyz", -1e3),
    "workspace_max": dict.fromkeys("xyz", 1e3),
}


class Survey(NamedTuple):
    """What suits an arm. Each range is its least and its greatest corner, as two rows.

    Attributes:
        home: Shape (joints,).
        action_limit: Half the width of the joint action box, shape (dof,).
        workspace, goals: Shape (2, 3).
        tolerance: Metres within which a goal counts as reached.
        never_collide: Pairs of links that are built so close that their boxes nearly always touch.
    """

    home: Array
    action_limit: Array
    workspace: Array
    goals: Array
    tolerance: float
    never_collide: list[tuple[str, ...]]


def survey(robot: Robot) -> Survey:
    """A safe home, and a box of goals that the arm can go straight to from there."""
    if not any(robot.kinematics.links[shape.name][0] for shape in robot.collisions):
        raise ConfigError("no moving link has a <collision> or a <visual> to keep off the table")
    surveyor = _Surveyor(robot)
    best: tuple[float, Array, Array] | None = None
    for home, goals in surveyor.candidates():
        fullness = float(np.prod((goals[1] - goals[0]) / (GOAL_SIZE * surveyor.span)))
        if best is None or fullness > best[0]:
            best = fullness, home, goals
        if fullness > 0.7:
            break
    if best is None:
        raise ConfigError(
            f"found no safe pose from which {robot.profile.ee_link} can move in all directions"
            f"{surveyor.obstruction()}"
        )
    _, home, goals = best
    used = np.vstack([goals, robot.kinematics.ee_position(home[None])])
    usual = surveyor.foot + surveyor.span * np.array([[0.15, -0.9, 0.1], [0.9, 0.9, 0.9]])
    room = 0.08 * surveyor.span
    low, high = np.minimum(usual[0], used.min(0) - room), np.maximum(usual[1], used.max(0) + room)
    workspace = np.round([low, high], surveyor.decimals)
    radius = np.cbrt(LUCK * np.ptp(goals, axis=0).prod() * 3 / (4 * np.pi))
    tolerance = min(TOLERANCE, float(f"{0.95 * radius:.2g}"))  # which never rounds up past it
    action_limit = abs(surveyor.range).max(axis=0)
    return Survey(home, action_limit, workspace, goals, tolerance, surveyor.close)


def _check_geometry(robot: Robot, poses: Array, span: float) -> None:
    """Refuse an arm that no choice of home can help, by the cause. `poses` are random ones."""
    tip, arm = robot.profile.ee_link, ", ".join(robot.joints[: robot.dof])
    if span > LONGEST_SPAN:
        raise ConfigError(f"{tip} reaches {span:.0f} m; a description's lengths must be in metres")
    if (rank := _directions(robot)) < 3:
        where = ("stays at one point", "moves only along a line", "moves only on a surface")[rank]
        raise ConfigError(
            f"the origin of {tip} {where} as its joints ({arm}) move, and reach needs all three "
            "directions; give a link further out as --ee-link"
        )
    links = robot.kinematics.link_poses(poses)
    for solid in robot.collisions:
        if solid.size.max() > BULKIEST * span:
            raise ConfigError(
                f"a shape of {solid.name} is {solid.size.max():.0f} m long; lengths must be in "
                'metres, so a mesh in millimetres needs scale="0.001 0.001 0.001"'
            )
    for solid in robot.collisions:
        heights = (links[solid.name] @ solid.pose)[:, 2]
        depth = (abs(heights[:, :3]) @ solid.size / 2 - heights[:, 3]).min()
        if robot.kinematics.links[solid.name][0] and depth > RESOLUTION:
            raise ConfigError(
                f"{solid.name} is at least {depth:.3f} m inside the table in every pose; the table "
                f"is at z = 0 of {robot.kinematics.base_link}, whose z has to point up"
            )


def _directions(robot: Robot) -> int:
    """In how many directions the end effector can move at best, whatever the joints' limits."""
    poses, nudge = np.random.default_rng(0).uniform(-3, 3, (20, robot.dof)), 1e-6
    tips = robot.kinematics.ee_position(poses)
    columns = [robot.kinematics.ee_position(poses + nudge * j) - tips for j in np.eye(robot.dof)]
    jacobians = np.stack(columns, axis=2) / nudge
    return int(np.linalg.matrix_rank(jacobians, tol=1e-3 * robot.reach + nudge).max())


class _Surveyor:
    def __init__(self, robot: Robot) -> None:
        self._robot, self._kinematics, dof = copy.copy(robot), robot.kinematics, robot.dof
        self._config = Config.load(_ANYWHERE, "", {})
        self._slides = robot.kinematics.tree.slides[:dof]
        # One turn reaches everything, and spares the cables.
        lower, upper = robot.soft_lower[:dof], robot.soft_upper[:dof]
        half = np.where(self._slides, np.inf, 3.14)
        middle = np.where(upper - lower > 2 * half, np.clip(0, lower + half, upper - half), np.nan)
        ends = np.fmax(lower, middle - half), np.fmin(upper, middle + half)
        self.range: Array = np.round(ends, 3)
        inset = np.minimum(np.where(self._slides, 0.005, 0.05), np.ptp(self.range, axis=0) / 2)
        self._low, self._high = self.range[0] + inset, self.range[1] - inset
        self._drawn = np.random.default_rng(0).uniform(self._low, self._high, (POSES, dof))
        self.foot: Array = robot.kinematics.tree.origin[0, :3, 3] * (1, 1, 0)
        self.span = float(length(self._kinematics.ee_position(self._drawn) - self.foot).max())
        self.decimals = 2 if self.span > 0.3 else 3
        _check_geometry(robot, self._whole(self._drawn), self.span)
        self.close: list[tuple[str, ...]] = []
        self._safety = self._settle(robot.home)

    def candidates(self) -> Iterator[tuple[Array, Array]]:
        """Pairs of a home and a goal box, the likeliest first."""
        for home in self._homes():
            safety = self._settle(home)
            for offset in GOAL_OFFSETS:
                seed = self._kinematics.ee_position(home[None])[0] + self.span * offset
                if (goals := self._grow(seed, home, safety)) is not None:
                    yield home, goals

    def obstruction(self) -> str:
        """The likeliest reason why no home was found, as the end of a sentence."""
        broken = (self._safety.gaps(self._whole(self._drawn)) < 0).mean(axis=0)
        message = self._safety.failures[broken.argmax()].message
        if broken.max() > 0.5:
            return f": in {broken.max():.0%} of poses {message}"
        travel = zip(self._robot.joints, *self.range, strict=False)
        return " within the limits of " + ", ".join(f"{j} ({a:g} to {b:g})" for j, a, b in travel)

    def _settle(self, home: Array) -> Safety:
        """The safety check with that home. Links that nearly always touch join `close`."""
        self._robot.home = home
        safety = Safety(self._robot, self._config, Scene())
        broken = safety.gaps(self._whole(self._drawn)).T < 0
        touching: dict[tuple[str, ...], Mask] = {}
        for boxes, poses in zip(safety.pairs, broken, strict=True):
            if boxes[1] >= 0:
                links = tuple(self._robot.collisions[box - 1].name for box in boxes)
                touching[links] = poses | touching.get(links, False)
        self.close += [links for links, poses in touching.items() if poses.mean() > NEARLY_ALWAYS]
        self._robot.never_collide = set(map(frozenset, self.close))
        return Safety(self._robot, self._config, Scene())

    def _homes(self) -> Array:
        """Safe poses near `HOME_POINT`, with raised links, and far from limits and contact."""
        target = np.tile(self.foot + self.span * HOME_POINT, (POSES, 1))
        middle, width = self.range.mean(axis=0), np.ptp(self.range, axis=0)
        starts = middle + (self._drawn - middle) * np.linspace(0, 1, POSES)[:, None]
        spare = 0.1 * (self._high - self._low)
        arms = self._kinematics.solve(target, starts, self._low + spare, self._high - spare)[0]
        arms = np.where(self._slides, arms.round(3), arms.round(2)) + 0.0
        poses = self._whole(np.unique(np.vstack([arms, self._drawn.round(3)]), axis=0))
        arms, gaps = poses[:, : self._robot.dof], self._safety.gaps(poses)[:, WORKSPACE_RULES:]
        heights = self._kinematics.frames(poses)[:, 1 : self._robot.dof + 1, 2, 3]
        cost = (
            4 * length(self._kinematics.ee_position(poses) - target[0]) / self.span
            + length((arms - middle) / width)
            - 3 * heights.mean(axis=1) / self.span
            - gaps.min(axis=1, initial=ROOMY) / ROOMY
        )
        safe = (gaps > 0).all(axis=1)
        chosen: list[Array] = []
        for pose in poses[safe][cost[safe].argsort(kind="stable")]:
            if len(chosen) < HOMES and all(abs(pose - other).max() > 0.5 for other in chosen):
                chosen.append(pose)
        return np.array(chosen)

    def _grow(self, seed: Array, home: Array, safety: Safety) -> Array | None:
        """Push each face of a box outwards for as long as all of the box can be reached."""
        box = np.round([seed, seed], self.decimals)
        step = round(0.025 * self.span, self.decimals)
        faces = list(itertools.product((0, 1), range(3)))
        while faces and step:
            side, axis = face = faces.pop(0)
            grown = box.copy()
            grown[side, axis] += step if side else -step
            fits = grown[1, axis] - grown[0, axis] <= GOAL_SIZE[axis] * self.span
            if fits and self._reached(grown[0] + _LATTICE * np.ptp(grown, 0), home, safety).all():
                box = grown
                faces.append(face)
        return box.round(self.decimals) if np.ptp(box, axis=0).all() else None

    def _reached(self, points: Array, home: Array, safety: Safety) -> Mask:
        """Which points the end effector safely gets to along a line from home."""
        poses = np.tile(home, (len(points), 1))
        start, reached = self._kinematics.ee_position(poses), np.ones(len(points), bool)
        for share in np.linspace(0, 1, 9)[1:]:
            arms, solved = self._kinematics.solve(
                start + share * (points - start), poses[:, : self._robot.dof], self._low, self._high
            )
            moved = self._whole(arms)
            reached &= solved & (safety.check(poses, moved) == SAFE)
            poses = moved
        return reached

    def _whole(self, arms: Array) -> Array:
        """Poses of the arm, with the other joints at home."""
        poses = np.tile(self._robot.home, (len(arms), 1))
        poses[:, : self._robot.dof] = arms
        return poses
