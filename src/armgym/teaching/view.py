"""Solid shapes from one fixed side, drawn with NumPy and Pillow alone: no OpenGL, no display."""

import copy
from collections.abc import Iterable
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from armgym.arrays import Array
from armgym.model.shapes import Shape, pose

_LIGHT = np.array([0.1, -0.55, 0.83])
_SHADOW = 0.88


class View:
    """An orthographic picture with a depth buffer.

    Args:
        size: Width and height in pixels.
        centre: The point in the middle of the picture.
        span: Metres from its top to its bottom.
        background: Red, green and blue, from 0 to 255.
        azimuth: Where it is seen from, in degrees about z from the x axis.
    """

    def __init__(
        self,
        size: tuple[int, int],
        centre: ArrayLike,
        span: float,
        background: tuple[int, ...],
        azimuth: float = -58,
    ) -> None:
        self.scale = size[1] / span
        self._eye, right, up = pose(rpy=(0, np.radians(-22), np.radians(azimuth)))[:3, :3].T
        self._axes = np.column_stack([right, -up, self._eye]) * self.scale
        self._shift = np.array([*size, 0]) / 2 - np.asarray(centre) @ self._axes
        self.image = Image.new("RGB", size, background)
        self._nearness = np.full(size[::-1], -np.inf, np.float32)

    def copy(self) -> Self:
        """The same view, to draw more on."""
        other = copy.copy(self)
        other.image, other._nearness = self.image.copy(), self._nearness.copy()
        return other

    def project(self, points: ArrayLike) -> Array:
        """The column, row and nearness of points, shape (..., 3)."""
        return np.asarray(points) @ self._axes + self._shift

    def add(self, shapes: Iterable[Shape]) -> None:
        """Draw shapes, each hidden by whatever is nearer."""
        for shape in shapes:
            for corners, normal in _faces(shape, self._eye):
                brightness = 0.6 + 0.4 * max(normal @ _LIGHT, 0)
                colour = [int(255 * brightness * (0.1 + 0.9 * part)) for part in shape.colour[:3]]
                self._fill(self.project(corners), normal @ self._axes, tuple(colour))

    def add_shadows(self, shapes: Iterable[Shape], ground: Shape) -> None:
        """Darken the top of the box `ground` straight below the shapes."""
        half, middle = ground.size / 2, ground.pose[:3, 3]
        low, high = middle + half * (-1, -1, 1), middle + half
        mask = Image.new("1", self.image.size)
        pen = ImageDraw.Draw(mask)
        for shape in shapes:
            for corners, _ in _faces(shape, np.array([0, 0, 1])):
                pen.polygon(self.project(corners.clip(low, high))[:, :2].ravel().tolist(), 1)
        shade = [int(255 * _SHADOW * 0.93 * (0.1 + 0.9 * part)) for part in ground.colour[:3]]
        self.image.paste(tuple(shade), mask=mask)

    def _fill(self, corners: Array, normal: Array, colour: tuple[int, ...]) -> None:
        left, top = np.maximum(corners[:, :2].min(axis=0), 0).astype(int).tolist()
        ends = np.minimum(corners[:, :2].max(axis=0) + 1, self.image.size)
        right, bottom = ends.astype(int).tolist()
        if left >= right or top >= bottom:
            return
        outline = Image.new("1", (right - left, bottom - top))
        ImageDraw.Draw(outline).polygon((corners[:, :2] - (left, top)).ravel().tolist(), 1)
        rows, columns = np.ogrid[top:bottom, left:right]
        plane = (corners[0] @ normal - normal[0] * columns - normal[1] * rows) / normal[2]
        plane = plane.clip(corners[:, 2].min(), corners[:, 2].max())
        nearness = self._nearness[top:bottom, left:right]
        seen = np.asarray(outline) & (plane > nearness)
        nearness[seen] = plane[seen]
        self.image.paste(colour, (left, top), Image.fromarray(seen))


def _faces(shape: Shape, side: Array) -> Iterable[tuple[Array, Array]]:
    """The corners and the outward normal of each face that can be seen from `side`."""
    turn = shape.pose[:3, :3]
    for corners, normal in _unit_faces(shape.kind):
        if (outward := turn @ normal) @ side > 1e-3:
            yield (corners * shape.size / 2) @ turn.T + shape.pose[:3, 3], outward


@cache
def _unit_faces(kind: str) -> list[tuple[Array, Array]]:
    """The faces of a shape of size 2, as rings of corners stacked along z."""
    sides = 16 if kind in ("cylinder", "sphere") else 4
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * (np.sqrt(2) if sides == 4 else 1)
    levels = [(1.0, -1.0), (1.0, 1.0)]
    if kind == "sphere":
        levels = [(np.cos(tilt), np.sin(tilt)) for tilt in np.linspace(-1.3, 1.3, 6)]
    rings = np.array([np.column_stack([ring * r, np.full(sides, z)]) for r, z in levels])
    beside = np.roll(rings, -1, axis=1)
    walls = np.stack([rings[:-1], beside[:-1], beside[1:], rings[1:]], axis=2).reshape(-1, 4, 3)
    faces = [rings[0, ::-1], rings[-1], *walls]
    normals = [np.cross(face[1] - face[0], face[2] - face[0]) for face in faces]
    return [(face, n / np.linalg.norm(n)) for face, n in zip(faces, normals, strict=True)]
