"""An object that lives in a process of its own: a share of a batch, or a proxied env."""

import contextlib
import os
import pickle
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import cloudpickle

from armgym.errors import BackendError
from armgym.process import Child

CHECK_EVERY_MS = 500
"""How often a silent worker is checked. A dead one is usually noticed at once, by its socket."""

# The worker gets our import path. Unlike `multiprocessing`, it never runs the user's script.
_MAIN = "import sys; sys.path[:] = sys.argv[2:]; from armgym.workers import serve; serve()"


class Worker:
    """Builds an object in a child process, and calls its methods there.

    Each `send` is answered by one `receive`, so that several workers can work at once. The first
    `receive` waits for the object to be built. The worker shares our standard output and error.

    Args:
        name: What to call the worker in errors.
        build: Makes the object, which has a `close`. It can be a closure, or from `__main__`.
    """

    def __init__(self, name: str, build: Callable[[], Any]) -> None:
        self._name, self._owner = name, os.getpid()
        recipe = cloudpickle.dumps(build)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-c", _MAIN, str(theirs.fileno()), *map(str, sys.path)]
            self._child = Child(name, command, pass_fds=[theirs.fileno()], capture=False)
            self._pipe = Connection(ours.detach())
        self._readable = select.poll()
        self._readable.register(self._pipe, select.POLLIN)
        self._unanswered = 0
        self._broken: str | None = None
        self._write(recipe)

    @property
    def pid(self) -> int:
        """The worker's process id."""
        return self._child.pid

    @property
    def idle(self) -> bool:
        """Whether the worker is running, and waits for a call from this process."""
        ours = os.getpid() == self._owner
        return ours and not (self._broken or self._unanswered) and self._child.poll() is None

    def send(self, method: str, *arguments: Any) -> None:
        """Begin a call. An earlier answer that nobody took, after Ctrl-C say, is dropped."""
        request = _dumps((method, arguments))
        while self._unanswered:
            self._read()
        self._write(request)

    def receive(self) -> Any:
        """The call's result, or its exception, with the worker's traceback as a note."""
        result, trace = pickle.loads(self._read())
        if trace is None:
            return result
        try:
            error = pickle.loads(result)
        except Exception:  # many exceptions do not survive pickling
            error = BackendError(f"{self._name} raised {trace.splitlines()[-1]}")
        error.add_note(f"\nIn {self._name}:\n{trace}")
        raise error

    def call(self, method: str, *arguments: Any) -> Any:
        """`send`, then `receive`."""
        self.send(method, *arguments)
        return self.receive()

    def close(self) -> None:
        """Close the object and end the process. It can be called twice."""
        self._broken = "was closed"
        self._child.close()
        self._pipe.close()

    def _write(self, request: bytes) -> None:
        self._check()
        self._transfer(self._pipe.send_bytes, request)
        self._unanswered += 1

    def _read(self) -> bytes:
        self._check()
        while not self._readable.poll(CHECK_EVERY_MS):
            if self._child.poll() is not None:
                self._died()
        answer: bytes = self._transfer(self._pipe.recv_bytes)
        self._unanswered -= 1
        return answer

    def _transfer(self, operation: Callable[..., Any], *arguments: bytes) -> Any:
        self._broken = "was interrupted in the middle of a message: close the env"
        try:
            result = operation(*arguments)
        except (EOFError, ConnectionError):
            self._died()
        self._broken = None
        return result

    def _check(self) -> None:
        if self._broken:
            raise BackendError(f"{self._name} {self._broken}")
        if os.getpid() != self._owner:
            raise BackendError(f"{self._name} belongs to another process: make the env in this one")

    def _died(self) -> NoReturn:
        self.close()
        code = self._child.poll() or 0
        how = f"with exit code {code}" if code >= 0 else f"by {signal.Signals(-code).name}"
        self._broken = f"has ended {how}"
        raise BackendError(f"{self._name} {self._broken}") from None


def serve() -> None:
    """The worker's side: build the object, and answer until told to end."""
    pipe = Connection(int(sys.argv[1]))
    del sys.argv[1:]
    os.set_inheritable(pipe.fileno(), False)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    built: list[Any] = []

    def build(request: bytes) -> None:
        built.append(pickle.loads(request)())

    def call(request: bytes) -> Any:
        method, arguments = pickle.loads(request)
        return getattr(built[0], method)(*arguments)

    try:
        with contextlib.suppress(EOFError, ConnectionError):  # the parent has gone
            pipe.send_bytes(first := _answer(build, pipe.recv_bytes()))
            while request := pipe.recv_bytes():
                pipe.send_bytes(_answer(call, request) if built else first)
    finally:
        signal.signal(signal.SIGTERM, lambda *_: None)
        for target in built:
            target.close()


def _answer(handle: Callable[[bytes], Any], request: bytes) -> bytes:
    try:
        return _dumps((handle(request), None))
    except Exception as error:
        trace, pickled = traceback.format_exc().rstrip(), b""
        with contextlib.suppress(Exception):
            pickled = _dumps(error)
        return _dumps((pickled, trace))


def _dumps(value: object) -> bytes:
    pickled: bytes = cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return pickled
