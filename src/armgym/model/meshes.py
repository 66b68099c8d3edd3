"""Enclose a description's meshes in a few boxes."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from armgym.arrays import Array
from armgym.model.mesh_files import Part, read
from armgym.model.shapes import Shape, pose

MAX_PIECES = 4
"""Of one mesh. The safety check's cost grows with the square of the number of boxes."""
ROUND = 1.12
"""A piece is round if it fits in a cylinder this much wider than its box."""
WORTHWHILE = 0.08
"""The share of the volume that a further box, or a turn away from the mesh's axes, has to save."""
NEGLIGIBLE = 5e-5
"""Cubic metres that are not worth a further box either."""
THINNEST = 1e-3
"""Metres. A flat mesh still gets a solid box."""

_CUTS = np.linspace(0, 1, 13)[1:-1]
_TURNS = np.radians(np.arange(-40, 50, 5))


class _Box(NamedTuple):
    axes: Array  # (3, 3) as columns
    low: Array  # (3,) along them
    high: Array

    @property
    def volume(self) -> float:
        return _volume(self.high - self.low)


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh file, scaled and standing at `pose`. The other attributes are as in `Shape`."""

    name: str
    path: Path
    scale: tuple[float, ...]
    pose: Array
    colour: tuple[float, ...] = Shape.colour

    def parts(self) -> list[Part]:
        """The triangles in metres, in the mesh's own frame."""
        return read(self.path, self.scale)

    def boxes(self) -> list[Shape]:
        """Boxes that together hold every triangle, in the frame that `pose` is in."""
        shapes = []
        for axes, low, high in _fitted(self.path, self.scale, self.path.stat().st_mtime_ns):
            where = pose((axes @ (low + high) / 2).tolist())
            where[:3, :3] = axes
            size = np.maximum(high - low, THINNEST)
            shapes.append(Shape(self.name, "box", self.pose @ where, size, self.colour))
        return shapes


@lru_cache(maxsize=256)
def _fitted(path: Path, scale: tuple[float, ...], modified: int) -> list[_Box]:
    if not (parts := read(path, scale)):
        return []
    whole = np.concatenate([part.triangles for part in parts])
    return [box for piece in _pieces(whole) for box in _rounded(*piece)]


def _pieces(whole: Array) -> list[tuple[Array, _Box]]:
    """Begin with one box, and go on cutting in two whichever piece that shrinks most."""
    pieces = [(whole, _enclose(whole))]
    options = [_halves(*pieces[0])]
    while True:
        volumes = np.array([box.volume for _, box in pieces])
        savings = volumes - [sum(box.volume for _, box in pair) for pair in options]
        best = int(savings.argmax())
        if savings[best] < max(WORTHWHILE * volumes.sum(), NEGLIGIBLE):
            return pieces
        pair = options.pop(best)
        pieces[best:] = pieces[best + 1 :] + pair
        if len(pieces) == MAX_PIECES:
            return pieces
        options += [_halves(*half) for half in pair]


def _rounded(triangles: Array, box: _Box) -> list[_Box]:
    """`box`, or three crossed boxes if it holds something round.

    Their corners stand out by 12% of the radius. Those of one box stand out by 41%, and would catch
    on the next link but one as a base or a wrist turns.
    """
    middle, half = (box.low + box.high) / 2, (box.high - box.low) / 2
    points = triangles.reshape(-1, 3) @ box.axes - middle
    for axis in range(3):
        across = [k for k in range(3) if k != axis]
        radius = np.hypot(*points[:, across].T).max()
        if radius < ROUND * half[across].min():
            half[across] = radius, radius / 2
            fan = [box.axes @ pose(rpy=np.eye(3)[axis] * k * np.pi / 3)[:3, :3] for k in range(3)]
            centre = box.axes @ middle
            return [_Box(axes, centre @ axes - half, centre @ axes + half) for axes in fan]
    return [box]


def _enclose(triangles: Array) -> _Box:
    """The box along the mesh's axes, turned about each of them in turn where that pays."""
    points = np.ascontiguousarray(triangles.reshape(-1, 3).T)

    def along(axes: Array, points: Array) -> _Box:
        spread = axes.T @ points
        return _Box(axes, spread.min(axis=1), spread.max(axis=1))

    box, few = along(np.eye(3), points), points[:, :: 1 + points.shape[1] // 3000].copy()
    for axis in np.eye(3):
        turns = [box.axes @ pose(rpy=axis * angle)[:3, :3] for angle in _TURNS]
        turned = along(min(turns, key=lambda axes: along(axes, few).volume), points)
        if turned.volume < (1 - WORTHWHILE) * box.volume:
            box = turned
    return box


def _halves(triangles: Array, box: _Box) -> list[tuple[Array, _Box]]:
    """The triangles and the box on each side of the best cut across `box`."""
    from trimesh.intersections import slice_faces_plane

    if box.volume <= NEGLIGIBLE:
        return [(triangles, box)]
    few = triangles[:: 1 + len(triangles) // 3000] @ box.axes
    starts, ends = few.reshape(-1, 3).T.copy(), np.roll(few, 1, axis=1).reshape(-1, 3).T.copy()

    def volume(cut: tuple[int, float]) -> float:
        before, after = starts[cut[0]] - cut[1], ends[cut[0]] - cut[1]
        edges = before * after < 0
        share = before[edges] / (before[edges] - after[edges])
        rim = starts[:, edges] + share * (ends[:, edges] - starts[:, edges])
        sides = [np.hstack([starts.compress(side, 1), rim]) for side in (before < 0, before >= 0)]
        return sum(_volume(np.ptp(side, axis=1)) if side.size else np.inf for side in sides)

    size = box.high - box.low
    cuts = [(k, box.low[k] + at * size[k]) for k in range(3) if size[k] > THINNEST for at in _CUTS]
    axis, level = min(cuts, key=volume)
    normal, corners = box.axes[:, axis], triangles.reshape(-1, 3)
    halves = []
    for side in (normal, -normal):
        faces = np.arange(len(corners)).reshape(-1, 3)
        vertices, faces, _ = slice_faces_plane(corners, faces, side, normal * level)
        halves.append((vertices[faces], _enclose(vertices[faces])))
    return halves


def _volume(size: Array) -> float:
    return float(np.maximum(size, THINNEST).prod())
