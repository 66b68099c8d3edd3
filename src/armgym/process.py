"""Child processes that end when this process does."""

import contextlib
import os
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence

from armgym import folders
from armgym.errors import BackendError

GRACE = 3.0
"""Seconds that a child has to end by itself before it is killed."""

TAIL_BYTES = 4000

# The watcher shares the child's process group, and reads a pipe that only we hold open. The read
# ends when we do, however that happens, and the watcher then ends the group, itself included.
_WATCHER = f'trap "" INT TERM; read _; kill -TERM 0; sleep {GRACE:.0f}; kill -KILL 0'

_children: "weakref.WeakSet[Child]" = weakref.WeakSet()


class Child:
    """A command and all that it starts, in a process group of their own.

    They end on `close`, when this object is dropped, and when this process dies, even by SIGKILL.
    Ctrl-C at the terminal reaches only us, so that we can end them in order.

    Args:
        name: What to call the child in errors.
        command: The program and its arguments.
        env: Variables to add to our environment.
        pass_fds: File descriptors that the child inherits.
        capture: Keep its output for `tail`. Otherwise it shares ours.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
        capture: bool = True,
    ) -> None:
        self.name = name
        self._log = tempfile.TemporaryFile("ab+", dir=folders.temporary())  # noqa: SIM115
        output = self._log if capture else None
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self._process = subprocess.Popen(
                command,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=pass_fds,
                process_group=self._watcher.pid,
            )
        except OSError as error:
            self._watcher.kill()
            self._watcher.communicate()
            self._log.close()
            raise BackendError(f"could not start {name}: {error}") from error
        self._end = weakref.finalize(self, _end, self._process, self._watcher)
        weakref.finalize(self, self._log.close)
        _children.add(self)

    @property
    def pid(self) -> int:
        """The child's process id."""
        return self._process.pid

    def poll(self) -> int | None:
        """The exit code, or `None` while the child runs."""
        return self._process.poll()

    def tail(self) -> str:
        """The last lines that the child printed."""
        log = self._log.fileno()
        start = max(0, os.fstat(log).st_size - TAIL_BYTES)
        lines = os.pread(log, TAIL_BYTES, start).decode(errors="replace").splitlines()
        return "\n".join(lines[1:] if start else lines)

    def explain(self, problem: str) -> str:
        """`problem`, followed by the end of the child's log."""
        tail = self.tail()
        return f"{problem}\nThe log of {self.name} ends:\n{tail}" if tail else problem

    def check(self) -> None:
        """Raise `BackendError` if the child has ended."""
        if (code := self.poll()) is not None:
            raise BackendError(self.explain(f"{self.name} ended with exit code {code}"))

    def close(self) -> None:
        """End the whole group. This takes `GRACE` seconds at most, and can be called twice."""
        self._end()


def _end(process: "subprocess.Popen[bytes]", watcher: "subprocess.Popen[bytes]") -> None:
    # The watcher is reaped last, so that no other process can get the group's id in between.
    try:
        os.killpg(watcher.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
    finally:
        os.killpg(watcher.pid, signal.SIGKILL)
        process.wait()
        watcher.communicate()


def _disown() -> None:
    """A fork must neither end its parent's children nor keep them alive."""
    for child in _children:
        child._end.detach()
        if child._watcher.stdin:
            child._watcher.stdin.close()


os.register_at_fork(after_in_child=_disown)
