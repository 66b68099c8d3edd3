"""Frames as a small GIF."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from armgym.errors import ArmGymError

COLOURS = 96
LAST_FRAME_SECONDS = 1.5


def save_gif(frames: Sequence[Image.Image], path: str | os.PathLike[str], fps: float = 10) -> None:
    """Write frames of one size as a looping GIF that pauses on the last."""
    if not frames:
        raise ArmGymError(f"there are no frames to write to {path}")
    # With one palette and no dithering, a frame stores only the pixels that changed.
    samples = [*frames[:: max(1, len(frames) // 12)], frames[-1]]
    sheet = Image.fromarray(np.vstack([np.asarray(frame) for frame in samples]))
    palette = sheet.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = [1000 / fps] * len(rest) + [1000 * LAST_FRAME_SECONDS]
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    try:
        Path(path).write_bytes(gif.getvalue())
    except OSError as error:
        raise ArmGymError(f"cannot write {path}: {error.strerror}") from None
