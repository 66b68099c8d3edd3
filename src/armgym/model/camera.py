"""The cameras, described once for every backend."""

import math
from collections.abc import Container
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.model.robot import Robot
from armgym.model.rotations import roll_pitch_yaw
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
    """A pinhole camera with square pixels, fixed to the arm's base or to one of its links.

    Attributes:
        native_size: The width and height of its whole view.
        size: Those of the frames that envs return: the middle of the native view, scaled.
        field_of_view: Across the native view, in degrees.
        position, rpy: In the frame of its mount, which by default is the base.
        link: Mount it on this link.
        end_effector: Mount it on any robot's `Tool` frame. An env's cameras have a `link` instead.
        rgb_topic, depth_topic: Where a simulation publishes. A real driver may, too.
        driver_rgb_topic, driver_depth_topic: Where its driver publishes, unless it is remapped.
    """

    native_size: tuple[Pixels, Pixels]
    size: tuple[Pixels, Pixels]
    field_of_view: Annotated[Positive, Field(ge=1, le=170)]
    position: Vector
    rpy: Vector
    link: str | None = None
    end_effector: bool = False
    frame: Annotated[str, Field(pattern=rf"^{_NAME}(/{_NAME})*$")]
    rgb_topic: _Topic
    depth_topic: _Topic
    driver_rgb_topic: _Topic | None = None
    driver_depth_topic: _Topic | None = None

    @model_validator(mode="after")
    def _has_one_mount(self) -> Self:
        if self.end_effector and self.link is not None:
            raise ValueError("give link or end_effector as the mount, not both")
        return self

    @classmethod
    def load(cls, name: str, size: tuple[int, int] | None = None) -> Self:
        """A camera of `config/cameras.yaml`, or in the file `name`, with frames of `size`."""
        if name.endswith((".yaml", ".yml")):
            values = read_yaml(Path(name))
        elif name in (cameras := read_yaml(CONFIG / "cameras.yaml")):
            values = cameras[name]
        else:
            raise ConfigError(f"{unknown('camera', name, cameras)} (or the path of a .yaml file)")
        native = values.get("size")
        return cls.checked(
            {**values, "native_size": native, "size": size or native}, f"camera {name}"
        )

    def placed(self, link: str | None, where: Array) -> Self:
        """The same camera at a pose, shape (4, 4), on `link`, or on the base for `None`."""
        position, rpy = tuple(where[:3, 3].tolist()), tuple(map(float, roll_pitch_yaw(where)))
        return self.model_copy(
            update={"link": link, "end_effector": False, "position": position, "rpy": rpy}
        )

    def at(self, robot: Robot, joints: Array) -> Self:
        """One of an env's cameras, fixed where it is at these positions, shape (joints,)."""
        if self.link is None:
            return self
        return self.placed(None, robot.kinematics.link_poses([joints])[self.link][0] @ self.pose)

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
        """On its mount, shape (4, 4): x looks ahead, and z is up."""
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
        if self.link is not None or self.end_effector:
            raise ConfigError(
                "this camera moves with the arm: use camera.at(robot, joints).project(points)"
            )
        ahead, left, up = np.moveaxis((points - self.position) @ self.pose[:3, :3], -1, 0)
        width, height = self.size
        column = (width - 1) / 2 - self.focal_length * left / ahead
        row = (height - 1) / 2 - self.focal_length * up / ahead
        return np.stack([column, row, ahead], axis=-1)
