"""Crop and scale an image from any pinhole camera to the simulated view. Nothing imports ROS."""

import logging
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from armgym.arrays import Array
from armgym.errors import BackendError
from armgym.model.camera import Camera

logger = logging.getLogger(__name__)

SHAPE_TOLERANCE = 0.02
"""By how much an image's aspect ratio may differ from its calibration's, through rounding."""

ENOUGH_OF_THE_VIEW = 0.9
"""The share of the simulated view's area below which a narrow lens gets a warning."""


class Intrinsics(NamedTuple):
    """A pinhole camera, in an image's own pixels. Each field is a pair: across, and down.

    Attributes:
        focal_length: As in ROS.
        centre: The optical axis, measured from the image's corner, and not from a pixel's centre.
    """

    focal_length: Array
    centre: Array

    @classmethod
    def of(cls, image: Any, info: Any, camera: Camera, topic: str) -> Self:
        """Those of an `Image`: from its `CameraInfo`, or with `None`, from `camera`."""
        size = np.array([image.width, image.height])
        if info is None:
            if not camera.has_size(image.width, image.height):
                raise BackendError(
                    f"{topic} has images of {size[0]} x {size[1]}, and the env's are "
                    f"{camera.size[0]} x {camera.size[1]}: give both the same image_size"
                )
            scale = 1 if tuple(size) == camera.size else camera.scale
            return cls(np.full(2, camera.focal_length / scale), size / 2)

        matrix = np.reshape(info.p, (3, 4)) if info.p[0] else np.reshape(info.k, (3, 3))
        focal_length, centre, roi = matrix.diagonal()[:2], matrix[:2, 2] + 0.5, info.roi
        calibrated = np.array([roi.width or info.width, roi.height or info.height])
        if not (np.isfinite(matrix).all() and min(*focal_length, *calibrated, *size) > 0):
            raise BackendError(f"the camera_info of {topic} is empty: calibrate the camera")
        binning = calibrated / size
        if abs(binning[0] / binning[1] - 1) > SHAPE_TOLERANCE:
            raise BackendError(
                f"{topic} has images of {size[0]} x {size[1]}, but its camera_info is for "
                f"{calibrated[0]} x {calibrated[1]}: calibrate the camera at this resolution"
            )
        return cls(focal_length / binning, (centre - (roi.x_offset, roi.y_offset)) / binning)


def fitted(
    pixels: NDArray[Any], source: Intrinsics, camera: Camera, resampling: Image.Resampling
) -> NDArray[Any]:
    """What `camera` would see from the same place, with zeros where `pixels` do not reach."""
    size, available = np.array(camera.size), np.array(pixels.shape[1::-1])
    stride = source.focal_length / camera.focal_length  # the source's pixels for each of ours
    corner = source.centre - stride * size / 2
    if (available == size).all() and (stride == 1).all() and not corner.any():
        return pixels
    first = np.ceil(-corner / stride - 1e-6).clip(0, size).astype(int)
    end = np.floor((available - corner) / stride + 1e-6).clip(first, size).astype(int)
    if (share := (end - first).prod() / size.prod()) < ENOUGH_OF_THE_VIEW:
        _warn_of_narrow_lens(round(100 * share))
    frame = np.zeros((size[1], size[0], *pixels.shape[2:]), pixels.dtype)
    if share:
        box = (corner + stride * [first, end]).clip(0, available).ravel().tolist()
        seen = Image.fromarray(pixels).resize(tuple((end - first).tolist()), resampling, tuple(box))
        frame[first[1] : end[1], first[0] : end[0]] = seen
    return frame


@cache
def _warn_of_narrow_lens(percent: int) -> None:
    logger.warning(
        "armgym: the real camera sees only %d%% of the simulated view, so frames have a blank "
        "border. Choose a wider mode in its driver, or give a camera file with its field_of_view.",
        percent,
    )
