"""A robot: its description, and the short file that says how to use it as an arm."""

import xml.etree.ElementTree as ET
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.model import description, names
from armgym.model.gripper import Gripper
from armgym.model.kinematics import Kinematics
from armgym.model.repairs import repair
from armgym.model.tool import Tool
from armgym.paths import CONFIG
from armgym.settings.checking import Number, Positive, Settings, read_yaml
from armgym.settings.config import Config

LIMIT_MARGIN = 0.02
"""Radians that targets keep from a joint's limits. A sliding joint keeps a tenth, in metres."""


def _both_ways(pair: tuple[float, float]) -> tuple[float, float]:
    if not pair[0] < 0 < pair[1]:
        raise ValueError(
            f"should be [least, most] on both sides of zero, or delta actions move the joint one "
            f"way only, not {list(pair)}; min_joint_pos and max_joint_pos narrow its travel"
        )
    return pair


# YAML reads the name of a joint or a link that is called `1` as a number.
_Name = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]


class GripperProfile(Settings):
    """Two sliding fingers: `joint`, and one that mimics it. `force` is each finger's, in N."""

    joint: _Name
    force: Positive
    speed: Positive = 0.05


class Profile(Settings):
    """The keys of a robot's file. `config/rx200.yaml` is one."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]
    description: Path
    xacro_arguments: dict[str, str] = Field(default_factory=dict)
    packages: dict[str, Path] = Field(default_factory=dict)
    ee_link: _Name
    home: dict[_Name, Number] = Field(default_factory=dict)
    sleep: dict[_Name, Number] | None = None
    action_range: dict[_Name, Annotated[tuple[Number, Number], AfterValidator(_both_ways)]] = Field(
        default_factory=dict
    )
    never_collide: tuple[tuple[_Name, _Name], ...] = ()
    efforts: dict[_Name, Positive] = Field(default_factory=dict)
    gripper: GripperProfile | None = None
    config: dict[str, Any] = Field(default_factory=dict)


class Robot:
    """A robot's file and description, loaded and checked. Arrays follow the order of `joints`.

    Args:
        source: The path of a robot's file, or the name of a shipped robot.

    Attributes:
        urdf: The description as plain URDF, whose root is the base and whose solids are primitives.
        joints: Every moving joint. The first `dof` are the arm's, from base to tip.
        lower, upper, speed: The description's limits, shape (joints,).
        soft_lower, soft_upper: The same range, narrowed by any `<safety_controller>`. Targets for
            the arm's joints stay inside it.
        home, sleep: Poses, shape (joints,). `sleep` is `None` where the file gives none.
        action_low, action_high: The joint action box, shape (dof,).
        mimics: For each joint that follows another: its leader, multiplier and offset.
        collisions: The solid shapes, each in the frame of the link that names it.
        visuals: What is seen, likewise.
        never_collide: Pairs of links that the safety check lets touch.
        efforts: The most torque or force of each of the arm's joints, shape (dof,).
        tool: The end effector as a position, a yaw and a pitch.
        gripper: `None` where the file declares none.
    """

    def __init__(self, source: str | Path) -> None:
        self.path = _find(source)
        profile = Profile.checked(read_yaml(self.path), str(self.path))
        self.name = profile.name
        folder = self.path.parent
        packages = {name: folder / path.expanduser() for name, path in profile.packages.items()}
        file = folder / profile.description.expanduser()
        expanded = description.expand(file, profile.xacro_arguments, packages)
        soft_limits = description.soft_limits(expanded)
        repair(expanded, profile.ee_link)
        new_links, new_joints = names.make_usable(expanded)
        self.profile = profile = _renamed(profile, new_links, new_joints)
        self.urdf = ET.tostring(expanded, encoding="unicode")
        parsed = description.parse(self.urdf)
        self.kinematics = Kinematics(parsed, profile.ee_link)
        self.joints, self.dof = self.kinematics.joints, self.kinematics.dof
        if not self.dof:
            raise ConfigError(f"no joint moves {profile.ee_link}; ee_link should be the arm's tip")
        self.visuals = list(description.visuals(parsed))
        self.collisions = [
            solid
            for link in parsed.links
            for element in link.collisions
            for solid in description.primitives(description.shape(link.name, element))
        ]
        self.never_collide = {frozenset(pair) for pair in profile.never_collide}
        self._refuse_unknown("link", set().union(*self.never_collide), self.kinematics.links)

        joints = {name: parsed.joint_map[name] for name in self.joints}
        self.lower, self.upper, self.speed = np.array([*map(_limits, joints.values())]).T.copy()
        self.soft_lower, self.soft_upper = self._narrowed(_rekeyed(soft_limits, new_joints))
        self.mimics = {
            name: _leader(name, joints, self.joints[: self.dof])
            for name, joint in joints.items()
            if joint.mimic
        }
        inset = np.pad(2 * self._margin, (0, len(joints) - self.dof))
        near_zero = np.clip(0.0, self.soft_lower + inset, self.soft_upper - inset)
        self.home = self._pose("home", profile.home, near_zero)
        self.sleep = self._pose("sleep", profile.sleep, self.home) if profile.sleep else None

        self._refuse_unknown("joint", profile.action_range, self.joints[: self.dof])
        # An action may be a change of position, so its box has to reach to both sides of zero.
        widest = np.maximum(-self.lower, self.upper)
        ranges = [
            profile.action_range.get(name, (-widest[j], widest[j]))
            for j, name in enumerate(self.joints[: self.dof])
        ]
        self.action_low, self.action_high = np.array(ranges).T.copy()

        arm = self.joints[: self.dof]
        self._refuse_unknown("joint", profile.efforts, arm)
        self.efforts = np.array([profile.efforts.get(j, joints[j].limit.effort) for j in arm])
        self.tool, self.gripper = Tool(self.kinematics, self.home), None
        if profile.gripper:
            self.tool, self.gripper = self._with_gripper(profile.gripper)

    @cached_property
    def reach(self) -> float:
        """A distance from the base, in metres, that the end effector cannot exceed."""
        tip = self.kinematics.tree.tip
        return float(self.spans[: self.dof].sum() + np.linalg.norm(tip))

    @property
    def spans(self) -> Array:
        """The furthest that each joint's frame gets from its parent's, shape (joints,)."""
        tree = self.kinematics.tree
        slide = np.where(tree.slides, np.maximum(-self.lower, self.upper), 0)
        spans: Array = np.linalg.norm(tree.origin[:, :3, 3], axis=1) + slide
        return spans

    @property
    def needed_gripper(self) -> Gripper:
        """The gripper, for what cannot do without one."""
        if self.gripper is None:
            raise ConfigError(
                f"this task needs a gripper: declare one in {self.path}, such as "
                "`gripper: {joint: left_finger, force: 13}`"
            )
        return self.gripper

    def target_limits(self, config: Config) -> tuple[Array, Array]:
        """The range that targets for the arm's joints are clipped to, each of shape (dof,)."""
        arm = self.joints[: self.dof]
        low = np.maximum(self.soft_lower[: self.dof], self.action_low)
        high = np.minimum(self.soft_upper[: self.dof], self.action_high)
        for key, limits, narrow in (
            ("min_joint_pos", low, np.maximum),
            ("max_joint_pos", high, np.minimum),
        ):
            if (given := getattr(config, key)) is not None:
                if len(given) != self.dof:
                    raise ConfigError(f"{key} needs one value for each of {', '.join(arm)}")
                narrow(limits, given, out=limits)
        low, high = low + self._margin, high - self._margin
        for name, least, home, most in zip(arm, low, self.home, high, strict=False):
            if not least <= home <= most:
                raise ConfigError(
                    f"{name} starts at {home:g}, outside its limits less their margin "
                    f"({least:g} to {most:g}); see home, min_joint_pos, max_joint_pos and any "
                    "<safety_controller> in the description"
                )
        return low, high

    def to_store(self) -> ET.Element:
        """The `<robot>` that loads as this robot again: `urdf`, with its soft limits put back.

        `urdf` leaves them out because ros2_control and MoveIt would apply rules of their own.
        """
        urdf = ET.fromstring(self.urdf)
        joints = {joint.get("name"): joint for joint in urdf.iterfind("joint")}
        for j in np.flatnonzero((self.soft_lower > self.lower) | (self.soft_upper < self.upper)):
            soft = ET.SubElement(joints[self.joints[j]], "safety_controller", k_velocity="0")
            soft.set("soft_lower_limit", str(self.soft_lower[j]))
            soft.set("soft_upper_limit", str(self.soft_upper[j]))
        return urdf

    def _with_gripper(self, given: GripperProfile) -> tuple[Tool, Gripper]:
        self._refuse_unknown("joint", [given.joint], self.joints[self.dof :])
        followers = [name for name, mimic in self.mimics.items() if mimic[0] == given.joint]
        fingers = [self.joints.index(name) for name in (given.joint, *followers)]
        tree = self.kinematics.tree
        sliding = tree.slides[fingers].all() and (tree.parent[fingers] == self.dof).all()
        if len(fingers) != 2 or not sliding:
            raise ConfigError(
                f"{self.path}: gripper.joint should be a prismatic joint on the end effector's "
                f"part of the arm, with one more that mimics it, and {given.joint} is not"
            )
        tool = Tool(self.kinematics, self.home, tree.origin[fingers[0], :3, 2])
        travel = self.lower[fingers[0]], self.upper[fingers[0]]
        coupling = self.mimics[followers[0]][1:]
        return tool, Gripper(
            tool, self.collisions, fingers, travel, coupling, given.force, given.speed
        )

    @property
    def _margin(self) -> Array:
        return np.where(self.kinematics.tree.slides[: self.dof], 0.1, 1) * LIMIT_MARGIN

    def _narrowed(self, soft_limits: Mapping[str, tuple[float, float]]) -> tuple[Array, Array]:
        lower, upper = self.lower.copy(), self.upper.copy()
        for j, name in enumerate(self.joints[: self.dof]):
            low, high = soft_limits.get(name, (lower[j], upper[j]))
            lower[j], upper[j] = max(lower[j], low), min(upper[j], high)
            if lower[j] >= upper[j]:
                raise ConfigError(
                    f"the <safety_controller> of {name} leaves it no travel: it allows {low:g} to "
                    f"{high:g}, and its <limit> {self.lower[j]:g} to {self.upper[j]:g}"
                )
        return lower, upper

    def _pose(self, key: str, positions: Mapping[str, float], others: Array) -> Array:
        self._refuse_unknown("joint", positions, [j for j in self.joints if j not in self.mimics])
        pose = dict(zip(self.joints, others, strict=True)) | dict(positions)
        for name, (leader, multiplier, offset) in self.mimics.items():
            pose[name] = pose[leader] * multiplier + offset
        for name, low, high in zip(self.joints, self.lower, self.upper, strict=True):
            if not low <= pose[name] <= high:
                raise ConfigError(
                    f"{self.path}: {key} puts {name} at {pose[name]:g}, outside {low:g} to {high:g}"
                )
        return np.array(list(pose.values()))

    def _refuse_unknown(self, what: str, given: Collection[str], valid: Collection[str]) -> None:
        for name in given:
            if name not in valid:
                raise ConfigError(f"{self.path}: {unknown(what, name, valid)}")


def _find(source: str | Path) -> Path:
    if Path(source).suffix:
        return Path(source).expanduser().resolve()
    shipped = [path.name.removesuffix(".urdf.xacro") for path in CONFIG.glob("*.urdf.xacro")]
    if source not in shipped:
        raise ConfigError(f"{unknown('robot', source, shipped)} (or the path of a robot's file)")
    return CONFIG / f"{source}.yaml"


def _renamed(profile: Profile, links: Mapping[str, str], joints: Mapping[str, str]) -> Profile:
    """A robot's file may use the description's names for what armgym had to rename."""
    pairs = tuple((links.get(a, a), links.get(b, b)) for a, b in profile.never_collide)
    update: dict[str, Any] = {
        "ee_link": links.get(profile.ee_link, profile.ee_link),
        "never_collide": pairs,
    }
    for key in ("home", "sleep", "action_range", "efforts"):
        update[key] = getattr(profile, key) and _rekeyed(getattr(profile, key), joints)
    if gripper := profile.gripper:
        update["gripper"] = gripper.model_copy(
            update={"joint": joints.get(gripper.joint, gripper.joint)}
        )
    return profile.model_copy(update=update)


def _rekeyed(values: Mapping[str, Any], new_keys: Mapping[str, str]) -> Any:
    return {new_keys.get(key, key): value for key, value in values.items()}


def _limits(joint: Any) -> tuple[float, float, float]:
    limit = joint.limit
    low, high = (
        (-2 * np.pi, 2 * np.pi) if joint.type == "continuous" else (limit.lower, limit.upper)
    )
    if low >= high:
        raise ConfigError(
            f"the joint {joint.name} needs a <limit> with lower below upper, not {low:g} and "
            f"{high:g}; give it its range, or the type continuous or fixed"
        )
    return low, high, limit.velocity


def _leader(name: str, joints: Mapping[str, Any], arm: tuple[str, ...]) -> tuple[str, float, float]:
    """The free joint that `name` follows, through any others, with the multiplier and offset."""
    leader, multiplier, offset = name, 1.0, 0.0
    for _ in joints:
        mimic = joints[leader].mimic
        if mimic.joint not in joints:
            raise ConfigError(f"{leader} mimics an {unknown('moving joint', mimic.joint, joints)}")
        if leader in arm or mimic.joint in arm:
            raise ConfigError(
                f"{leader} mimics {mimic.joint}, and one of them moves ee_link. Such linkages are "
                "not supported: mimic joints belong in the gripper, and ee_link on its palm"
            )
        offset += multiplier * _or(mimic.offset, 0)
        leader, multiplier = mimic.joint, multiplier * _or(mimic.multiplier, 1)
        if not joints[leader].mimic:
            return leader, multiplier, offset
    raise ConfigError(f"{name} mimics joints that mimic each other in a circle")


def _or(value: float | None, default: float) -> float:
    return default if value is None else value
