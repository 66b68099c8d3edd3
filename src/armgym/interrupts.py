"""Make sure that Ctrl-C and SIGTERM end a long command.

Python drops a `KeyboardInterrupt` that is raised inside a finaliser or a weak reference's callback.
So the signal is also remembered, and `check` raises it again. All this applies to the main thread.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _State(threading.local):
    received = False
    deferred = False


_state = _State()


def _handle(*_: object) -> None:
    _state.received = True
    check()


def check() -> None:
    """Raise `KeyboardInterrupt` if a watched signal has come."""
    if _state.received and not _state.deferred:
        raise KeyboardInterrupt


@contextmanager
def watched(sigterm: bool = False) -> Iterator[None]:
    """Watch Ctrl-C, unless the program ignores it or has a handler of its own.

    Args:
        sigterm: Treat SIGTERM as Ctrl-C.
    """
    wanted = {
        signal.SIGINT: signal.getsignal(signal.SIGINT) is signal.default_int_handler,
        signal.SIGTERM: sigterm,
    }
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, _handle)
        for number in wanted
        if wanted[number] and on_main_thread
    }
    try:
        yield
        check()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if previous:
            _state.received = False


@contextmanager
def deferred() -> Iterator[None]:
    """Let the block finish before a watched signal takes effect."""
    _state.deferred = True
    try:
        yield
    finally:
        _state.deferred = False
    check()
