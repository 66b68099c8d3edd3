"""Rigid poses, as 4 x 4 matrices, and the shapes that stand at them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from armgym.arrays import Array


def pose(xyz: Sequence[float] = (0, 0, 0), rpy: Sequence[float] = (0, 0, 0)) -> Array:
    """The pose that URDF and SDF mean by a position and roll, pitch and yaw."""
    (sr, sp, sy), (cr, cp, cy) = np.sin(rpy), np.cos(rpy)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, xyz[0]],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, xyz[1]],
            [-sp, cp * sr, cp * cr, xyz[2]],
            [0, 0, 0, 1],
        ]
    )


@dataclass(frozen=True, eq=False)
class Shape:
    """A primitive, centred on `pose`.

    Attributes:
        name: The link, or the part of the world, that it belongs to.
        kind: A cylinder's axis is its z.
        pose: Shape (4, 4).
        size: The full extents of the box round it, shape (3,).
        colour: Red, green, blue and alpha, from 0 to 1.
    """

    name: str
    kind: Literal["box", "cylinder", "sphere"]
    pose: Array
    size: Array
    colour: tuple[float, ...] = (0.5, 0.5, 0.5, 1.0)

    @property
    def dimensions(self) -> dict[str, str]:
        """Its size, as URDF's attributes and SDF's elements give it."""
        x, y, z = self.size.tolist()
        if self.kind == "box":
            return {"size": f"{x} {y} {z}"}
        return {"radius": str(x / 2)} | ({"length": str(z)} if self.kind == "cylinder" else {})
