"""A way to stop the guard on this machine that needs no ROS, whose discovery can take seconds."""

import contextlib
import os
import socket

from armgym.errors import BackendError
from armgym.ros import locks

STOPPED = {"kind": "stopped", "message": "`armgym stop` was run"}


def name(namespace: str) -> str:
    """Of the lock that the guard at `namespace` holds."""
    return f"guard/{int(os.environ.get('ROS_DOMAIN_ID') or 0)}{namespace}"


def send_stop(namespace: str) -> bool:
    """Stop that guard, and say whether there is one. It reads this before its next check."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        try:
            sender.sendto(b"stop", socket.MSG_DONTWAIT, locks.address(name(namespace)))
        except ConnectionRefusedError:
            return False
        except BlockingIOError:  # it has been rung already
            pass
    return True


class StopSocket:
    """The guard's end. Only one guard at a time can have it."""

    def __init__(self, namespace: str) -> None:
        if not (lock := locks.take(name(namespace))):
            raise BackendError(f"another guard runs at {namespace}: end it first")
        self._socket = lock

    def stop_requested(self) -> bool:
        """Since the last call."""
        rung = False
        with contextlib.suppress(BlockingIOError):
            while self._socket.recv(1, socket.MSG_DONTWAIT):
                rung = True
        return rung
