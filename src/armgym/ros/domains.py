"""Find a ROS domain that nothing on this machine uses. This needs no ROS."""

import os
import socket
from pathlib import Path

from armgym.errors import BackendError
from armgym.ros import locks

DOMAINS = (*range(215, 233), *range(100, 59, -1))
"""ROS domains whose ports are clear of Linux's ephemeral ones, the least used first."""

LOCAL_ONLY = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
}


def free_domain() -> tuple[int, socket.socket]:
    """An unused domain, and a lock that keeps it ours until it is closed."""
    for domain in DOMAINS:
        if str(domain) != os.environ.get("ROS_DOMAIN_ID") and (
            lock := locks.take(f"domain/{domain}")
        ):
            if not _has_participants(domain):
                return domain, lock
            lock.close()
    raise BackendError(f"all {len(DOMAINS)} ROS domains for private stacks are in use")


def ports(domain: int) -> range:
    """The UDP ports that DDS uses on a domain."""
    return range(7400 + 250 * domain, 7650 + 250 * domain)


def _has_participants(domain: int) -> bool:
    rows = Path("/proc/net/udp").read_text().splitlines()[1:]
    return any(int(row.split()[1].split(":")[1], 16) in ports(domain) for row in rows)
