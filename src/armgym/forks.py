"""Keep a forked process from hanging on, or damaging, what its parent had started.

A fork copies memory and file descriptors, but no threads. Whatever in the child calls into an
inherited simulator, ROS node or OpenGL context, even to free it, may wait for ever on a missing
thread, or end something that the parent still uses. So the child never touches them again.
"""

import contextlib
import ctypes
import os
import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Protocol


class Owner(Protocol):
    """Something that holds such resources."""

    def after_fork(self) -> None:
        """Runs in the child, and passes them to `abandon`. It starts nothing."""


_owners: "weakref.WeakSet[Owner]" = weakref.WeakSet()
_started: set[str] = set()
_inherited: set[str] = set()


def watch(owner: Owner) -> None:
    """Call `owner.after_fork()` in every forked child, for as long as `owner` lives."""
    _owners.add(owner)


def abandon(*resources: object) -> None:
    """Keep these objects from ever being freed, even when Python exits."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(resources))


def note_started(library: str) -> None:
    """Note that a library has started threads of its own, which may outlive any env."""
    _started.add(library)


def inherited(library: str) -> bool:
    """Whether the library had started before a fork, and so needs a fresh process to run in."""
    return library in _inherited


class TemporaryFolder:
    """Like `tempfile.TemporaryDirectory`, but a forked child never deletes it."""

    def __init__(self) -> None:
        self.name = tempfile.mkdtemp(prefix="armgym_")
        self._remove = weakref.finalize(self, shutil.rmtree, self.name, ignore_errors=True)
        watch(self)

    def after_fork(self) -> None:
        """Leave the folder to the parent."""
        self._remove.detach()

    def cleanup(self) -> None:
        """Delete the folder. It can be called twice."""
        self._remove()


def _before_fork() -> None:
    """The user's own ROS nodes count too. Fast DDS names its threads."""
    if "rclpy" in sys.modules:
        for name in Path("/proc/self/task").glob("*/comm"):
            with contextlib.suppress(OSError):  # the thread has just ended
                if name.read_bytes().startswith(b"dds."):
                    note_started("ros2")


def _in_child() -> None:
    for owner in list(_owners):
        owner.after_fork()
    _inherited.update(_started)
    if _inherited:
        # Those libraries' static destructors join their threads. This makes C's `exit(status)`
        # call `_exit(status)` before them, which is after Python has cleaned up as usual.
        libc = ctypes.CDLL(None)
        libc.on_exit(libc._exit, None)


os.register_at_fork(before=_before_fork, after_in_child=_in_child)
