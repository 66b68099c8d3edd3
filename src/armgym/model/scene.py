"""What stands on the table, as data. Every backend, the safety check, RViz and MoveIt read it."""

from collections.abc import Iterable
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.model.rotations import from_matrices
from armgym.model.shapes import Shape, pose
from armgym.settings.checking import Number, Positive, Settings
from armgym.settings.config import Obstacle, Primitive

__all__ = ["FreeObject", "Marker", "Obstacle", "Scene"]

OBSTACLE_COLOUR = (0.95, 0.65, 0.15, 1.0)

_Share = Annotated[Number, Field(ge=0, le=1)]
Colour = tuple[_Share, _Share, _Share, _Share]


class FreeObject(Primitive):
    """A solid that the fingers can push and hold. `friction` is with the table and the pads."""

    mass: Annotated[Number, Field(ge=1e-3, le=100)] = 0.03
    friction: Annotated[Positive, Field(le=5)] = 0.5
    colour: Colour = (0.1, 0.65, 0.3, 1.0)

    @property
    def inertia(self) -> Array:
        """About its own axes, shape (3,)."""
        divisors = {"box": (12, 12, 12), "cylinder": (16, 16, 12), "sphere": (20, 20, 20)}
        spread = self.mass * np.square(self.size) / divisors[self.shape]
        inertia: Array = spread.sum() - spread
        return inertia


class Marker(Primitive):
    """A shape that is seen, and that nothing touches."""

    colour: Colour = (0.2, 0.4, 0.9, 1.0)


class Scene(Settings):
    """The default is the bare table.

    The objects, the obstacles and the markers, in that order, are its slots. A reset can move
    each, by its name, so nothing is rebuilt for an episode.

    Attributes:
        fixed: The configuration's obstacles, which never move.
    """

    objects: Annotated[tuple[FreeObject, ...], Field(max_length=20)] = ()
    obstacles: Annotated[tuple[Obstacle, ...], Field(max_length=100)] = ()
    markers: Annotated[tuple[Marker, ...], Field(max_length=100)] = ()
    fixed: tuple[Obstacle, ...] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [one.name for one in self.slots]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two things in the scene are called {name!r}")
        return self

    def with_fixed(self, obstacles: Iterable[Obstacle]) -> Self:
        """The same with further fixed obstacles."""
        return self.model_copy(update={"fixed": (*self.fixed, *obstacles)})

    @property
    def slots(self) -> tuple[Primitive, ...]:
        """What a reset can move."""
        return (*self.objects, *self.obstacles, *self.markers)

    def slot(self, name: str) -> int:
        """The index in `slots` of the one with that name."""
        for index, one in enumerate(self.slots):
            if one.name == name:
                return index
        raise ConfigError(unknown("part of the scene", name, [one.name for one in self.slots]))

    @property
    def poses(self) -> Array:
        """Each slot's declared position and quaternion (x, y, z, w), shape (slots, 7)."""
        return from_matrices(np.array([one.pose for one in self.shapes]).reshape(-1, 4, 4))

    @property
    def shapes(self) -> list[Shape]:
        """Each slot as it is declared, in the arm's base frame."""
        return [*map(_shape, self.slots)]

    @property
    def fixed_shapes(self) -> list[Shape]:
        """The same for the fixed obstacles."""
        return [*map(_shape, self.fixed)]

    @property
    def solids(self) -> list[Shape]:
        """The fixed obstacles, the objects and the other obstacles."""
        return [*map(_shape, (*self.fixed, *self.objects, *self.obstacles))]


def _shape(one: Primitive) -> Shape:
    colour = getattr(one, "colour", OBSTACLE_COLOUR)
    return Shape(one.name, one.shape, pose(one.position, one.rpy), np.array(one.size), colour)
