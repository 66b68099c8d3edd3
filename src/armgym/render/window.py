"""A window that plays frames."""

import time

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from armgym import forks
from armgym.errors import BackendError

WIDTH = 6.4
"""Inches on the screen, whatever the size of the frames."""


class Window:
    """Shows at most `fps` frames a second. Once the user closes it, frames are dropped at once.

    With no display, Matplotlib warns that it cannot show anything.
    """

    def __init__(self, fps: float) -> None:
        _refuse_after_fork()
        self._interval, self._due = 1 / fps, 0.0
        self._figure = plt.figure()
        if self._figure.canvas.required_interactive_framework:
            forks.note_started("display")
        self._image: AxesImage | None = None

    def show(self, frame: NDArray[np.uint8]) -> None:
        """Wait for the frame's turn, and show it. Shape (height, width, 3)."""
        _refuse_after_fork()
        figure = self._figure
        if not plt.fignum_exists(figure.number):
            return
        if self._image is None:
            figure.set_size_inches(WIDTH, WIDTH * frame.shape[0] / frame.shape[1])
            self._image = figure.add_axes((0, 0, 1, 1)).imshow(frame, interpolation="nearest")
            figure.axes[0].set_axis_off()
            figure.show()
        self._image.set_data(frame)
        time.sleep(max(0, self._due - time.monotonic()))
        self._due = time.monotonic() + self._interval
        figure.canvas.draw_idle()
        figure.canvas.flush_events()

    def close(self) -> None:
        """Close the window. It can be called twice."""
        if not forks.inherited("display"):
            plt.close(self._figure)


def _refuse_after_fork() -> None:
    if forks.inherited("display"):
        raise BackendError(
            "this process was forked after a window had opened, and cannot share its display: "
            "start it with the 'spawn' or 'forkserver' method, or use render_mode='rgb_array'"
        )
