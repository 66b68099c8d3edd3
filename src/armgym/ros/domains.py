"""ROS domains: finding an unused one, and keeping one on loopback. This needs no ROS."""

import os
import socket
import time
from pathlib import Path

from armgym.errors import BackendError, ConfigError
from armgym.paths import CONFIG
from armgym.ros import locks

DOMAINS = (*range(215, 233), *range(100, 59, -1))
"""ROS domains whose ports are clear of Linux's ephemeral ones, the least used first."""

LOCAL_ONLY = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
}


def current() -> int:
    """This process's ROS domain."""
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal():
        raise ConfigError(f"ROS_DOMAIN_ID should be a whole number, not {text!r}")
    return int(text)


def lock_name(holder: str, namespace: str = "") -> str:
    """Of a lock that stands for something on this machine, on the current domain."""
    return f"{holder}/{current()}{namespace}"


def stack_environment(discovery: str) -> dict[str, str]:
    """The variables that keep a stack's processes on loopback, or that open them to the subnet."""
    if discovery == "SUBNET":
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": discovery}
    if not (os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps").startswith("rmw_fastrtps"):
        return LOCAL_ONLY
    return LOCAL_ONLY | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # which leaves it all to the profile
        "ROS_LOCALHOST_ONLY": "",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG / "fastdds_loopback.xml"),
    }


def stack_is_on_loopback(namespace: str, patience: float = 0) -> bool:
    """Whether this machine has such a stack, or gets one within `patience` seconds."""
    deadline = time.monotonic() + patience
    while not locks.is_held(lock_name("arm", namespace)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return not locks.is_held(lock_name("subnet", namespace))


def free_domain() -> tuple[int, socket.socket]:
    """An unused domain, and a lock that keeps it ours until it is closed."""
    for domain in DOMAINS:
        if str(domain) != os.environ.get("ROS_DOMAIN_ID") and (
            lock := locks.take(f"domain/{domain}")
        ):
            if not has_participants(domain):
                return domain, lock
            lock.close()
    raise BackendError(f"all {len(DOMAINS)} ROS domains for private stacks are in use")


def ports(domain: int) -> range:
    """The UDP ports that DDS uses on a domain."""
    return range(7400 + 250 * domain, 7650 + 250 * domain)


def has_participants(domain: int) -> bool:
    """Whether a process on this machine has joined that domain."""
    rows = Path("/proc/net/udp").read_text().splitlines()[1:]
    return any(int(row.split()[1].split(":")[1], 16) in ports(domain) for row in rows)
