"""Keep a library's discovery off the network, where it has no setting for that."""

import contextlib
import os
import socket
from collections.abc import Container, Iterator


@contextlib.contextmanager
def sockets_on_loopback(ports: Container[int]) -> Iterator[None]:
    """Tie the UDP sockets that the block opens on those ports to the loopback interface."""
    before = {os.fstat(one.fileno()).st_ino for one in _udp_sockets(ports)}
    yield
    for one in _udp_sockets(ports):
        if os.fstat(one.fileno()).st_ino not in before:
            with contextlib.suppress(PermissionError):  # before Linux 5.7, only root may
                one.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


def _udp_sockets(ports: Container[int]) -> Iterator[socket.socket]:
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        try:
            borrowed = socket.socket(fileno=descriptor)
        except OSError:  # most descriptors are not sockets
            continue
        try:
            udp = (borrowed.family, borrowed.type) == (socket.AF_INET, socket.SOCK_DGRAM)
            if udp and borrowed.getsockname()[1] in ports:
                yield borrowed
        finally:
            borrowed.detach()
