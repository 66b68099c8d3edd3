"""A way to stop the guard on this machine that needs no ROS, whose discovery can take seconds."""

import contextlib
import socket

from armgym.errors import BackendError
from armgym.ros import domains, locks

STOPPED = "stopped", "`armgym stop` was run"
"""The fault's kind and message."""


def send_stop(namespace: str) -> bool:
    """Stop that guard, and say whether there is one. It reads this before its next check."""
    address = locks.address(domains.lock_name("guard", namespace))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        try:
            sender.sendto(b"stop", socket.MSG_DONTWAIT, address)
        except ConnectionRefusedError:
            return False
        except BlockingIOError:  # its queue is full of stops
            pass
    return True


class StopSocket:
    """The guard's end. Only one guard at a time can have it."""

    def __init__(self, namespace: str) -> None:
        if not (lock := locks.take(domains.lock_name("guard", namespace))):
            raise BackendError(f"another guard runs at {namespace}: end it first")
        self._socket = lock

    def stop_requested(self) -> bool:
        """Whether a stop has come since the last call."""
        requested = False
        with contextlib.suppress(BlockingIOError):
            while self._socket.recv(1, socket.MSG_DONTWAIT):
                requested = True
        return requested
