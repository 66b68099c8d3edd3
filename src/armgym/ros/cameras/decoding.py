"""Turn `sensor_msgs/Image`s into a camera's frames. Nothing here imports ROS."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Resampling

from armgym.errors import BackendError
from armgym.model.camera import FAR, NEAR, Camera
from armgym.ros.cameras.fitting import Intrinsics, fitted

# The type of each encoding's values, and how many a pixel has
_COLOUR = {"rgb8": ("u1", 3), "bgr8": ("u1", 3), "rgba8": ("u1", 4), "bgra8": ("u1", 4)}
_DEPTH = {"32FC1": ("f4", 1), "16UC1": ("u2", 1), "mono16": ("u2", 1)}


def rgb(message: Any, camera: Camera, topic: str, info: Any = None) -> NDArray[np.uint8]:
    """A new array of shape (height, width, 3). What the real camera does not see is black.

    Args:
        topic: Where the image came from, for errors.
        info: Its `CameraInfo`. Without one, the image has to be the camera's native view or frame.
    """
    pixels = _pixels(message, topic, _COLOUR)
    pixels = pixels[..., 2::-1] if message.encoding.startswith("bgr") else pixels[..., :3]
    return fitted(
        pixels.copy(), Intrinsics.of(message, info, camera, topic), camera, Resampling.BOX
    )


def depth(message: Any, camera: Camera, topic: str, info: Any = None) -> NDArray[np.float32]:
    """A new array of shape (height, width), in metres from `NEAR` to `FAR`.

    Integers are millimetres. A pixel with no measurement in that range reads `FAR`: drivers write
    0, NaN or either infinity for it. The arguments are those of `rgb`.
    """
    pixels = _pixels(message, topic, _DEPTH)[..., 0]
    metres = pixels.astype(np.float32)
    if pixels.dtype.kind == "u":
        metres /= 1000
    # An average across an edge would be a point that floats between the two surfaces.
    metres = fitted(metres, Intrinsics.of(message, info, camera, topic), camera, Resampling.NEAREST)
    metres[~((metres >= NEAR) & (metres <= FAR))] = FAR
    return metres


def _pixels(message: Any, topic: str, encodings: Mapping[str, tuple[str, int]]) -> NDArray[Any]:
    """A view of the message's data, shape (height, width, channels)."""
    width, height, step = message.width, message.height, message.step
    if message.encoding not in encodings:
        raise BackendError(
            f"{topic} has the encoding {message.encoding!r}; the choices are {', '.join(encodings)}"
        )
    code, channels = encodings[message.encoding]
    kind = np.dtype((">" if message.is_bigendian else "<") + code)
    pixel = channels * kind.itemsize
    if step < width * pixel or len(message.data) != height * step:
        raise BackendError(
            f"{topic} has a broken image: {len(message.data)} bytes in rows of {step} cannot be "
            f"{width} x {height} of {message.encoding}"
        )
    strides = step, pixel, kind.itemsize
    return np.ndarray((height, width, channels), kind, message.data, strides=strides)
