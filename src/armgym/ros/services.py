"""Call a ROS service of your own from a task or a script, and never wait for ever."""

import math
import time
from typing import Any, Protocol

from armgym.core import Backend
from armgym.errors import ConfigError

TIMEOUT = 5.0
"""Seconds to find a service and get its answer, unless the caller gives others."""


class _Arm(Protocol):
    def start(self) -> Backend: ...


def call_service(arm: _Arm, kind: Any, name: str, request: Any, timeout: float = TIMEOUT) -> Any:
    """The response of a service in the arm's ROS domain, or else a `DeadlineError`.

    The request is sent once. A service that answers too late may still have acted on it.

    Args:
        arm: A task's `self.arm`, or `env.unwrapped.arm`. Its backend is started if it was not yet.
        kind: The service's type, such as `std_srvs.srv.Trigger`.
        name: The service's name. A relative one is in the namespace of the env's node.
        request: A `kind.Request`.
        timeout: Seconds on the wall clock, which goes on while a simulation stands still.
    """
    if not 0 < timeout < math.inf:
        raise ConfigError(f"the timeout should be a positive number of seconds, not {timeout!r}")
    ros = getattr(arm.start(), "ros", None)
    if ros is None:
        raise ConfigError(
            f"calling the service {name} needs backend='ros2', in a process that was not forked "
            "after ROS had started"
        )
    deadline = time.monotonic() + timeout
    ros.find(kind, name, timeout)
    return ros.call(kind, name, request, round(max(deadline - time.monotonic(), 0), 2))
