"""An offscreen OpenGL surface for MuJoCo, with no display."""

import atexit
import contextlib
import os
import weakref
from collections.abc import Iterator
from typing import Any

import mujoco

from armgym import forks
from armgym.errors import MissingDependencyError


class Canvas:
    """An EGL context of its own, on a GPU if there is one and otherwise on Mesa's rasteriser.

    The context is current only inside `use`, so canvases can share a thread or change threads.
    """

    def __init__(self, model: Any) -> None:
        try:
            from mujoco import egl
            from OpenGL import GL

            with _without_threads():
                self._gl = egl.GLContext(0, 0)
        except Exception as error:  # PyOpenGL reports a missing library in several ways
            raise MissingDependencyError(
                f"pictures need EGL, which did not start ({error}). With no GPU, install Mesa: "
                "`apt install libegl1 libegl-mesa0 libgl1-mesa-dri`, or conda-forge's `mesalib`"
            ) from error
        with _current(self._gl):
            software = b"llvmpipe" in GL.glGetString(GL.GL_RENDERER)
            if not software or os.environ.get("LP_NUM_THREADS", "0") != "0":
                forks.note_started("opengl")
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
            self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._free = weakref.finalize(self, _free, self._gl, self._context)
        self._free.atexit = False  # MuJoCo may have closed the display by then
        forks.watch(self)

    def after_fork(self) -> None:
        """Leave the context to the parent."""
        self._free.detach()
        forks.abandon(self._gl, self._context)

    @contextlib.contextmanager
    def use(self) -> Iterator[Any]:
        """The `MjrContext`, ready to draw on."""
        with _current(self._gl):
            yield self._context

    def close(self) -> None:
        """Free the context. It can be called twice."""
        self._free()


@contextlib.contextmanager
def _without_threads() -> Iterator[None]:
    """Have Mesa draw in the caller's thread, unless the user says otherwise.

    That is faster for small frames, and a forked child can then draw without a worker process.
    """
    ours = "LP_NUM_THREADS" not in os.environ
    os.environ.setdefault("LP_NUM_THREADS", "0")
    try:
        yield
    finally:
        if ours:
            os.environ.pop("LP_NUM_THREADS", None)


@contextlib.contextmanager
def _current(gl: Any) -> Iterator[None]:
    """Make `gl` current on this thread, and afterwards whichever EGL context was before."""
    from OpenGL import EGL

    display, context = EGL.eglGetCurrentDisplay(), EGL.eglGetCurrentContext()
    surfaces = EGL.eglGetCurrentSurface(EGL.EGL_DRAW), EGL.eglGetCurrentSurface(EGL.EGL_READ)
    gl.make_current()
    try:
        yield
    finally:
        EGL.eglMakeCurrent(display or EGL.eglGetCurrentDisplay(), *surfaces, context)


def _free(gl: Any, context: Any) -> None:
    # MuJoCo deletes its buffers by number, from whichever context is current.
    with _current(gl):
        context.free()
    gl.free()


def _keep_display_open() -> None:
    """MuJoCo closes the EGL display at exit, and in a forked child that is the parent's."""
    if forks.inherited("opengl"):
        from mujoco import egl

        egl.EGL_DISPLAY = None
        atexit.unregister(egl.EGL.eglTerminate)  # how older releases of MuJoCo do it


os.register_at_fork(after_in_child=_keep_display_open)
