"""A parallel gripper: its travel, its force and the pads on its fingers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armgym.arrays import Array
from armgym.errors import ConfigError
from armgym.model.kernels.pacing import pace
from armgym.model.shapes import Shape, pose
from armgym.model.tool import Tool

TIME_CONSTANT = 0.045
"""Seconds, of a compliant servo: that of a Dynamixel XM430's position loop at its default gain."""

PAD_RADIUS, PAD_HEIGHT = 0.004, 0.001
"""A pad is four spheres that stand this far out of the finger. Flat pads lose objects in Gazebo."""
PAD_LENGTH, PAD_WIDTH = 0.015, 0.016
"""Metres between the spheres' centres, unless the finger is too small for that."""


class Gripper:
    """Two fingers that slide towards each other.

    Args:
        joints: The index of the commanded finger's joint, and of the one that follows it.
        travel: The former's limits.
        coupling: The latter's multiplier and offset.
        force: The most that each finger presses with, in N.
        speed: Each finger's, in m/s.

    Attributes:
        shut, open: The commanded joint's position at each end.
        gaps: The metres between the fingers there.
        grasp: `[*q, 1] @ grasp` is the centre and the half extents of the space between the
            fingers, in the tool's frame.
        footprint: Half the shut fingertips' extents along the tool's z and y.
        solids: The fingers' shapes for a simulator, each in the frame of the link that names it.
    """

    def __init__(
        self,
        tool: Tool,
        collisions: Sequence[Shape],
        joints: Sequence[int],
        travel: tuple[float, float],
        coupling: tuple[float, float],
        force: float,
        speed: float,
    ) -> None:
        self.joints, self.coupling, self.force, self.speed = tuple(joints), coupling, force, speed
        self._fingers = joints[0], joints[1], float(coupling[0]), float(coupling[1])
        kinematics = tool.kinematics
        fingers = [
            [one for one in collisions if kinematics.links[one.name][0] == joint + 1]
            for joint in joints
        ]
        for joint, shapes in zip(joints, fingers, strict=True):
            if not shapes:
                raise ConfigError(f"the finger that {kinematics.joints[joint]} moves has no shape")

        # Each link in the tool's frame, at both ends of the travel
        q = np.zeros((2, len(kinematics.joints)))
        self.move(q, np.array(travel))
        to_tool = np.linalg.inv(kinematics.frames(q)[:, kinematics.dof] @ tool.mount)
        links = {name: to_tool @ poses for name, poses in kinematics.link_poses(q).items()}
        tips = [max(shapes, key=lambda s: _bounds(links, s)[1, 0, 0]) for shapes in fingers]
        right, left = sorted((_bounds(links, tip) for tip in tips), key=lambda b: b[..., 1].sum())
        gaps = left[0, :, 1] - right[1, :, 1]
        if np.ptp(gaps) < 1e-3:
            raise ConfigError(f"{kinematics.joints[joints[0]]} does not move the fingers apart")
        shut = int(gaps.argmin())
        self.shut, self.open = float(travel[shut]), float(travel[1 - shut])
        self.gaps = float(gaps.min()), float(gaps.max())

        low, high = np.maximum(left[0], right[0])[shut], np.minimum(left[1], right[1])[shut]
        middle = (left[0, shut, 1] + right[1, shut, 1]) / 2
        low[1] = high[1] = middle
        self._gap_slope = (self.gaps[1] - self.gaps[0]) / (self.open - self.shut)
        self.grasp = np.zeros((len(kinematics.joints) + 1, 6))
        self.grasp[-1] = np.concatenate([low + high, high - low]) / 2
        self.grasp[[joints[0], -1], 4] = np.array([self._gap_slope, self.gap(q * 0)[0]]) / 2
        self.footprint = np.array([high[2] - low[2], left[1, shut, 1] - right[0, shut, 1]]) / 2
        self.solids: list[Shape] = []
        for tip, shapes in zip(tips, fingers, strict=True):
            side = np.sign(_bounds(links, tip)[..., 1].mean() - middle)
            to_link = {one.name: np.linalg.inv(links[one.name][shut]) for one in shapes}
            self.solids += [_thinned(one, side * to_link[one.name][:3, 1]) for one in shapes]
            face = middle + side * self.gaps[0] / 2
            self.solids += [
                Shape(tip.name, "sphere", to_link[tip.name] @ pose(at), np.full(3, 2 * PAD_RADIUS))
                for at in _pad_centres(low, high, face + side * PAD_RADIUS)
            ]

    def move(self, q: Array, position: Array) -> None:
        """Put the commanded finger at `position`, shape (n,), in `q`, and the other with it."""
        q[:, self.joints[0]] = position
        q[:, self.joints[1]] = position * self.coupling[0] + self.coupling[1]

    def at(self, q: Array, opening: Array | float) -> Array:
        """A copy of `q`, shape (n, joints), with an opening from -1, shut, to 1."""
        q = np.array(q, float)
        self.move(q, self.position(np.asarray(opening)))
        return q

    def position(self, opening: Array) -> Array:
        """The commanded joint's position at an opening."""
        return (self.open + self.shut) / 2 + (self.open - self.shut) / 2 * opening

    def opening(self, q: Array) -> Array:
        """Shape (n,), from -1 to 1."""
        return (2 * q[:, self.joints[0]] - self.open - self.shut) / (self.open - self.shut)

    def gap(self, q: Array) -> Array:
        """The metres between the fingers, shape (n,)."""
        return q[:, self.joints[0]] * self._gap_slope + (self.gaps[0] - self.shut * self._gap_slope)

    def pace(
        self, target: Array, last: Array, sent: Array, q: Array, velocity: Array, seconds: float
    ) -> None:
        """Change `target` so that the fingers move from the `last` one at their own speed.

        Where something has stopped them short of the target that they were `sent`, it stays just
        far enough beyond for their whole force. So they neither snap shut nor open late.
        """
        limits = self.speed * seconds, self.speed * TIME_CONSTANT, self.speed / 5
        pace(self._fingers, limits, target, last, sent, q, velocity)


def _bounds(links: dict[str, Array], shape: Shape) -> Array:
    """A shape's least and greatest corner in the tool's frame, shape (2, poses, 3)."""
    where = links[shape.name] @ shape.pose
    half = abs(where[:, :3, :3]) @ shape.size / 2
    return np.array([where[:, :3, 3] - half, where[:, :3, 3] + half])


def _thinned(shape: Shape, outwards: Array) -> Shape:
    """A box with `PAD_HEIGHT` off its inner face, so that the pad ends where the finger did."""
    if shape.kind != "box":
        return shape
    size = shape.size - PAD_HEIGHT * abs(outwards @ shape.pose[:3, :3])
    moved = pose((outwards * PAD_HEIGHT / 2).tolist()) @ shape.pose
    return replace(shape, pose=moved, size=np.maximum(size, PAD_HEIGHT))


def _pad_centres(low: Array, high: Array, y: float) -> list[tuple[float, float, float]]:
    """Just inside the fingertip, in the tool's frame."""
    length, _, width = np.maximum(high - low - 2.1 * PAD_RADIUS, 0)
    tip, middle = high[0] - 1.05 * PAD_RADIUS, (low[2] + high[2]) / 2
    half = min(PAD_WIDTH, width) / 2
    return [(x, y, middle + z) for x in (tip - min(PAD_LENGTH, length), tip) for z in (-half, half)]
