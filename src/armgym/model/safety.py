"""The one safety check, for simulation and the real arm."""

import copy
import itertools
import logging
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from armgym.arrays import Array, Indices
from armgym.failure import Failure
from armgym.model.kernels import pressing, sweep
from armgym.model.kernels.bodies import BOX, CYLINDER, SPHERE, arrange
from armgym.model.kernels.sweep import RESOLUTION, SAFE, Bodies, Rules
from armgym.model.kinematics import LEVEL_TOLERANCE
from armgym.model.robot import Robot
from armgym.model.rotations import to_matrices
from armgym.model.scene import Scene
from armgym.model.shapes import pose
from armgym.settings.config import Config

__all__ = ["SAFE", "WORKSPACE_RULES", "Bodies", "Safety"]

logger = logging.getLogger(__name__)

WORKSPACE_RULES = 6
"""The workspace's faces come first among the rules."""

HOVER = 0.002
"""Metres from a free object at which a finger that comes down on it stops."""


class _Box(NamedTuple):
    name: str
    frame: int
    pose: Array
    half: Array
    lever: Array  # (joints,) the furthest that any point of it moves per unit of each joint


class _Rule(NamedTuple):
    failure: Failure
    pair: tuple[int, int]
    normal: Array
    limit: float
    lever: Array
    state: int = 0


class Safety:
    """Judges straight moves in joint space, over their whole length.

    The rules are that the end effector stays in the workspace, that every moving link stays
    `safety_z_margin` above the table, and that it stays `collision_margin` from the other links
    and `obstacle_clearance` from the obstacles. Each solid shape counts as the box round it. Links
    that share a joint, that are that close at home and in nearly every other pose, or that the
    robot's file lists in `never_collide`, are taken to be built that way. So is a link near the
    table that only level joints move, such as an upright waist.

    Only the fingers may touch a free object. One that they hold moves with them, and keeps clear
    of the obstacles like a link.

    Attributes:
        failures: What breaking each rule is called. The last is for an error inside the check.
        pairs: What each rule keeps apart, shape (rules, 2). Boxes are numbered: the end effector,
            `robot.collisions`, then `scene.solids`, whose rules come last. -1 is a plane.
        near_table: The boxes that keep `finger_z_margin` from the table.
        about_objects: Which rules have a free object in them, shape (rules,).
        bodies: Where the scene's movable solids are, unless a call says otherwise.
    """

    def __init__(self, robot: Robot, config: Config, scene: Scene) -> None:
        self._robot, self._kinematics = robot, robot.kinematics
        tip = pose(robot.kinematics.tree.tip.tolist())
        boxes = [self._box("the end effector", robot.dof, tip, np.zeros(3))]
        for shape in robot.collisions:
            frame, offset = robot.kinematics.links[shape.name]
            boxes.append(self._box(shape.name, frame, offset @ shape.pose, shape.size))
        links = range(1, len(boxes))
        boxes += [self._box(s.name, 0, s.pose, s.size) for s in scene.solids]
        self._boxes = boxes
        movable = len(scene.objects) + len(scene.obstacles)
        self._objects = range(len(boxes) - movable, len(boxes) - len(scene.obstacles))
        shapes = {"box": BOX, "cylinder": CYLINDER, "sphere": SPHERE}
        self._shapes = np.array([shapes[one.shape] for one in scene.objects], np.int64)
        self._halves = np.array([one.size for one in scene.objects]).reshape(-1, 3) / 2
        self.bodies = Bodies(
            np.zeros((1, movable), np.int64), to_matrices(scene.poses[None, :movable])
        )
        self._fingers = {
            b for b in links if robot.gripper and boxes[b].frame - 1 in robot.gripper.joints
        }
        self.near_table = set() if config.finger_z_margin is None else self._fingers

        moving = [b for b in links if boxes[b].frame]
        own = [
            self._apart(a, b, config.collision_margin)
            for a, b in itertools.combinations(links, 2)
            if self._can_meet(boxes[a], boxes[b])
        ]
        poses = np.random.default_rng(0).uniform(robot.lower, robot.upper, (128, len(robot.joints)))
        touching = self._gaps(self._pack(own), np.vstack([robot.home, poses])) <= 0
        built_so = touching[0] & (touching.mean(axis=0) > 0.8)
        rules = [
            *self._workspace(config),
            *self._table(moving, config),
            *itertools.compress(own, ~built_so),
            *self._scene(moving, range(links.stop, len(boxes)), config),
        ]
        self._rules, self._rests = self._pack(rules), self._pack([*self._pressing(config)])
        self.pairs, self.about_objects = self._rules.pair, self._rules.state != 0
        self.failures = [rule.failure for rule in rules]
        self.failures.append(Failure("self_collision", "the safety check failed; see the log"))

    def check(
        self,
        start: ArrayLike,
        end: ArrayLike,
        workspace: bool = True,
        held: ArrayLike | None = None,
        bodies: Bodies | None = None,
    ) -> Indices:
        """For each move, the index in `failures` of the first rule that it breaks, or `SAFE`.

        A rule that is already broken at `start` only has to get no worse.

        Args:
            start: Shape (n, joints).
            end: The same.
            workspace: Whether the workspace rule applies. Homing and parking are exempt.
            held: The last target, which `end` must be no worse than either. A sagging arm
                would otherwise sink by its sag with every move that is "no worse" than `start`.
            bodies: From `arrange`.
        """
        joints = len(self._robot.joints)
        same = held is None or held is start
        start, end = self._kinematics.batch(start, joints), self._kinematics.batch(end, joints)
        held = start if same else self._kinematics.batch(np.asarray(held), joints)
        if not len(start) == len(end) == len(held):
            raise ValueError(f"{len(start)} starts, but {len(end)} ends")
        broken = np.empty(len(start), np.int64)
        bodies = bodies or self.bodies
        skip = 0 if workspace else WORKSPACE_RULES
        try:
            sweep.sweep(self._kinematics.tree, self._rules, bodies, start, end, held, skip, broken)
        except Exception:
            logger.exception("the safety check failed, so the move is refused")
            broken[:] = len(self.failures) - 1
        return broken

    def arrange(self, q: Array, poses: Array) -> Bodies:
        """Where the movable solids are, and which are held, with arms at `q`, shape (n, joints).

        Args:
            poses: Those of the scene's slots, shape (n, slots, 7).
        """
        robot, shape = self._robot, (len(q), self.bodies.frame.shape[1])
        bodies = Bodies(np.empty(shape, np.int64), np.empty((*shape, 4, 4)))
        grasp = robot.gripper.grasp if robot.gripper else np.empty((0, 6))
        halves = self._halves if robot.gripper else self._halves[:0]
        arrange(
            self._kinematics.tree, robot.tool.mount, grasp, halves, self._shapes, q, poses, bodies
        )
        return bodies

    def lifts(self, start: Array, end: Array, bodies: Bodies) -> Array:
        """The metres by which each move has to end higher, so as not to press an object down.

        Pressed with a servo's whole force, an object tips over or springs away.
        """
        lifts = np.empty(len(start))
        pressing.lifts(self._kinematics.tree, self._rests, bodies, start, end, lifts)
        return lifts

    def relaxed(self, slack: float) -> Self:
        """The same rules, each with `slack` metres more room."""
        other = copy.copy(self)
        other._rules = self._rules._replace(limit=self._rules.limit - slack)
        return other

    def gaps(self, q: ArrayLike, bodies: Bodies | None = None) -> Array:
        """Each rule's spare room in metres, shape (n, rules); negative where it is broken."""
        return self._gaps(self._rules, q, bodies)

    def _gaps(self, rules: Rules, q: ArrayLike, bodies: Bodies | None = None) -> Array:
        q = self._kinematics.batch(q, len(self._robot.joints))
        gaps = np.empty((len(q), len(rules.pair)))
        sweep.measure(self._kinematics.tree, rules, bodies or self.bodies, q, gaps)
        return gaps

    def _box(self, name: str, frame: int, where: Array, size: Array) -> _Box:
        tree, spans = self._kinematics.tree, self._robot.spans
        lever = np.zeros(len(spans))
        radius = np.linalg.norm(np.abs(where[:3, 3]) + np.abs(where[:3, :3]) @ size / 2)
        joint = frame - 1
        while joint >= 0:
            lever[joint] = 1 if tree.slides[joint] else radius
            radius += spans[joint]
            joint = tree.parent[joint] - 1
        return _Box(name, frame, where, size / 2, lever)

    def _workspace(self, config: Config) -> list[_Rule]:
        rules = []
        for sign, corner in ((1, config.workspace_min), (-1, config.workspace_max)):
            for normal, (axis, value) in zip(sign * np.eye(3), corner, strict=True):
                message = f"the end effector would leave the workspace at {axis} = {value:g}"
                failure = Failure("outside_workspace", message)
                limit = sign * value - config.workspace_tolerance
                rules.append(_Rule(failure, (0, -1), normal, limit, self._boxes[0].lever))
        return rules

    def _table(self, moving: list[int], config: Config) -> list[_Rule]:
        up, rules = np.array([0.0, 0, 1]), []
        for index in moving:
            box, margin = self._boxes[index], config.safety_z_margin
            if index in self.near_table:
                margin = config.finger_z_margin or 0
            if self._can_descend(box, config.table_z):
                lever = box.lever * self._kinematics.slopes
                message = f"{box.name} would come within {margin:g} m of the table"
                failure = Failure("table_clearance", message)
                rules.append(_Rule(failure, (index, -1), up, config.table_z + margin, lever))
        return rules

    def _scene(self, moving: list[int], solids: range, config: Config) -> Iterator[_Rule]:
        objects = self._objects
        obstacles = [box for box in solids if box not in objects]
        for obstacle, link in itertools.product(obstacles, moving):
            yield self._apart(link, obstacle, config.obstacle_clearance)
        for number, box in enumerate(objects, 1):
            for link in sorted(set(moving) - self._fingers):
                yield self._apart(link, box, config.collision_margin)._replace(state=-number)
            name, lever = self._boxes[box].name, self._lever_when_held(box)
            for obstacle in obstacles:
                failure = Failure(
                    "self_collision", f"{name} would hit {self._boxes[obstacle].name}"
                )
                margin = config.obstacle_clearance
                yield _Rule(failure, (box, obstacle), np.zeros(3), margin, lever, number)

    def _pressing(self, config: Config) -> Iterator[_Rule]:
        """What the fingers, and an object that they hold, may rest on."""
        unused, up = Failure("", ""), np.array([0.0, 0, 1])
        for number, box in enumerate(self._objects, 1):
            for finger in sorted(self._fingers):
                yield self._apart(finger, box, HOVER)._replace(state=-number)
            lever = self._lever_when_held(box)
            yield _Rule(unused, (box, -1), up, config.table_z, lever, number)
            for other in set(self._objects) - {box}:
                yield _Rule(unused, (box, other), np.zeros(3), 0, lever, number)

    def _lever_when_held(self, box: int) -> Array:
        """That of a box round the end effector, in which the object is however it is held."""
        robot = self._robot
        space = (
            [*robot.gripper.at(robot.home[None], 1)[0], 1] @ robot.gripper.grasp
            if robot.gripper
            else 0
        )
        size = np.full(3, 4 * np.linalg.norm(self._boxes[box].half) + 2 * np.abs(space).sum())
        return self._box("", robot.dof, self._boxes[0].pose, size).lever

    def _can_descend(self, box: _Box, table_z: float) -> bool:
        """False if only level joints move the box, and their tilt cannot dip it into the table."""
        robot, slopes = self._robot, self._kinematics.slopes
        if (slopes[box.lever > 0] > LEVEL_TOLERANCE).any():
            return True
        travel = np.where(self._kinematics.tree.slides, robot.upper - robot.lower, 2)
        dip = (box.lever * slopes) @ travel
        where = self._kinematics.frames(robot.home[None])[0, box.frame] @ box.pose
        clearance = where[2, 3] - abs(where[2, :3]) @ box.half - table_z
        return bool(dip > max(clearance, RESOLUTION / 2))

    def _apart(self, a: int, b: int, margin: float) -> _Rule:
        first, second = self._boxes[a], self._boxes[b]
        mover, other = (first, second) if first.frame > second.frame else (second, first)
        failure = Failure("self_collision", f"{mover.name} would hit {other.name}")
        return _Rule(failure, (a, b), np.zeros(3), margin, _relative_lever(first, second))

    def _can_meet(self, a: _Box, b: _Box) -> bool:
        if frozenset((a.name, b.name)) in self._robot.never_collide:
            return False
        inner, outer = sorted((a.frame, b.frame))
        share_a_joint = outer > 0 and self._kinematics.tree.parent[outer - 1] == inner
        return not share_a_joint and bool(_relative_lever(a, b)[: self._robot.dof].any())

    def _pack(self, rules: list[_Rule]) -> Rules:
        return Rules(
            frame=np.array([box.frame for box in self._boxes], np.int64),
            pose=np.array([box.pose for box in self._boxes]),
            half=np.array([box.half for box in self._boxes]),
            pair=np.array([rule.pair for rule in rules], np.int64).reshape(-1, 2),
            normal=np.array([rule.normal for rule in rules]).reshape(-1, 3),
            limit=np.array([rule.limit for rule in rules], float),
            lever=np.array([rule.lever for rule in rules]).reshape(-1, len(self._robot.joints)),
            state=np.array([rule.state for rule in rules], np.int64),
        )


def _relative_lever(a: _Box, b: _Box) -> Array:
    """A joint that carries both boxes cannot bring them together."""
    return np.where((a.lever > 0) & (b.lever > 0), 0, a.lever + b.lever)
