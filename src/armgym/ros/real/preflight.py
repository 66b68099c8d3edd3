"""Before a launch starts anything, refuse if the arm already has a stack, or a driver too many.

A second xs_sdk would cut a raised arm's torque. Beside xs_sdk_sim, a real arm would move.
"""

import argparse
import sys
import time
from contextlib import closing

from armgym.ros import locks
from armgym.ros.real import stop_socket

STATES = "joint_states"
DISCOVERY = 4.0
"""Seconds to look for a driver. Where a first announcement is lost, the next comes after three."""


def rival(namespace: str, starts_driver: bool) -> str | None:
    """What stands in the way of a launch at `namespace`, with what to do about it."""
    elsewhere = "choose another namespace:= or ROS_DOMAIN_ID"
    if locks.is_held(stop_socket.name(namespace)):
        return f"another stack runs at {namespace}: end it, or {elsewhere}"
    if not starts_driver:
        return None

    from armgym.ros.blocking_node import BlockingNode

    with closing(BlockingNode("_armgym_launch", namespace)) as link:
        if link.spin(time.monotonic() + DISCOVERY, lambda: link.node.count_publishers(STATES)):
            return (
                f"a driver or a simulation already runs at {namespace}: pass join_driver:=true "
                f"to use that driver, or {elsewhere}"
            )
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("namespace")
    parser.add_argument("--starts-driver", action="store_true")
    sys.exit(rival(**vars(parser.parse_args())))
