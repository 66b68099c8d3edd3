"""Names that one process at a time can hold, and that the kernel frees when it dies.

They are abstract sockets, so like DDS on localhost they are per network namespace.
"""

import socket


def address(name: str) -> str:
    """Where a datagram reaches the holder of `name`."""
    return f"\0armgym/{name}"[:100]


def take(name: str) -> socket.socket | None:
    """Hold `name` until the returned socket is closed, or return `None` if another holds it."""
    lock = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        lock.bind(address(name))
    except OSError:
        lock.close()
        return None
    return lock


def is_held(name: str) -> bool:
    """Whether a living process holds `name`."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(address(name)) == 0
