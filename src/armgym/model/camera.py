"""The cameras, described once for every backend."""

import math
from collections.abc import Container
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.model.shapes import pose
from armgym.paths import CONFIG
from armgym.settings.checking import Positive, Settings, Vector, read_yaml
from armgym.settings.config import Pixels

NEAR, FAR = 0.05, 10.0
"""The range of depth, in metres. Where a camera measures nothing, depth reads `FAR`."""

_NAME = r"[A-Za-z][A-Za-z0-9_]*"
_Topic = Annotated[str, Field(pattern=rf"^(/{_NAME})+$")]


class Images(NamedTuple):
    """One frame for each env."""

    rgb: NDArray[np.uint8]  # (n, height, width, 3)
    depth: NDArray[np.float32] | None  # (n, height, width), metres along the optical axis


def info_topic(image_topic: str) -> str:
    """The `camera_info` that goes with an image topic, by the convention of image_transport."""
    return f"{image_topic.rpartition('/')[0]}/camera_info"


class Camera(Settings):
    """A pinhole camera with square pixels, fixed in the arm's base frame.

    Attributes:
        native_size: The width and height of its whole view.
        size: Those of the frames that envs return: the middle of the native view, scaled.
        field_of_view: Across the native view, in degrees.
        rgb_topic, depth_topic: Where a simulation publishes. A real driver may, too.
        driver_rgb_topic, driver_depth_topic: Where its driver publishes, unless it is remapped.
    """

    native_size: tuple[Pixels, Pixels]
    size: tuple[Pixels, Pixels]
    field_of_view: Annotated[Positive, Field(ge=1, le=170)]
    position: Vector
    rpy: Vector
    frame: Annotated[str, Field(pattern=rf"^{_NAME}(/{_NAME})*$")]
    rgb_topic: _Topic
    depth_topic: _Topic
    driver_rgb_topic: _Topic | None = None
    driver_depth_topic: _Topic | None = None

    @classmethod
    def load(cls, name: str, size: tuple[int, int] | None = None) -> Self:
        """A camera of `config/cameras.yaml`, or in the file `name`, with frames of `size`."""
        if name.endswith((".yaml", ".yml")):
            values = read_yaml(Path(name))
        elif name in (cameras := read_yaml(CONFIG / "cameras.yaml")):
            values = cameras[name]
        else:
            raise ConfigError(unknown("camera", name, cameras))
        native = values.get("size")
        return cls.checked(
            {**values, "native_size": native, "size": size or native}, f"camera {name}"
        )

    def with_frames_unlike(self, links: Container[str]) -> Self:
        """The same camera, with `armgym_` before its TF frames if a link has the name of one."""
        camera = self
        while camera.frame in links or camera.optical_frame in links:
            camera = camera.model_copy(update={"frame": f"armgym_{camera.frame}"})
        return camera

    @property
    def optical_frame(self) -> str:
        """The TF frame of the images: z looks ahead, x is right and y is down."""
        return f"{self.frame}_optical_frame"

    @property
    def scale(self) -> float:
        """A frame's pixels for each native pixel."""
        return max(self.size[0] / self.native_size[0], self.size[1] / self.native_size[1])

    @property
    def pose(self) -> Array:
        """Shape (4, 4): x looks ahead, and z is up."""
        return pose(self.position, self.rpy)

    @property
    def focal_length(self) -> float:
        """In a frame's pixels."""
        return self.scale * self.native_size[0] / 2 / math.tan(math.radians(self.field_of_view) / 2)

    @property
    def angles(self) -> tuple[float, float]:
        """A frame's horizontal and vertical fields of view, in radians."""
        across, down = (2 * math.atan(side / 2 / self.focal_length) for side in self.size)
        return across, down

    def has_size(self, width: int, height: int) -> bool:
        """Whether an image of that size can be its native view, or a frame."""
        return (width, height) in (self.size, self.native_size)

    def project(self, points: Array) -> Array:
        """Column, row and depth of base-frame points, shape (..., 3); pixel centres are whole."""
        ahead, left, up = np.moveaxis((points - self.position) @ self.pose[:3, :3], -1, 0)
        width, height = self.size
        column = (width - 1) / 2 - self.focal_length * left / ahead
        row = (height - 1) / 2 - self.focal_length * up / ahead
        return np.stack([column, row, ahead], axis=-1)
