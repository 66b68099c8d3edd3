"""What stands on the table, as data. Every backend, the safety check and MoveIt read it."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from armgym.model.shapes import Shape, pose
from armgym.settings.checking import Settings
from armgym.settings.config import Obstacle

__all__ = ["Obstacle", "Scene"]

OBSTACLE_COLOUR = (0.95, 0.65, 0.15, 1.0)


class Scene(Settings):
    """The default is the bare table.

    Attributes:
        obstacles: Fixed boxes that the arm must not touch.
    """

    obstacles: tuple[Obstacle, ...] = ()

    def with_obstacles(self, obstacles: Iterable[Obstacle]) -> Self:
        """The same with further obstacles."""
        return self.model_copy(update={"obstacles": (*self.obstacles, *obstacles)})

    @property
    def obstacle_shapes(self) -> list[Shape]:
        """In the arm's base frame."""
        return [
            Shape(box.name, "box", pose(box.position, box.rpy), np.array(box.size), OBSTACLE_COLOUR)
            for box in self.obstacles
        ]
