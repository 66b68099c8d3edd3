"""Run one of our nodes as a process."""

import signal
import sys
from collections.abc import Callable
from typing import Any

from rclpy.experimental import EventsExecutor

from armgym.errors import ArmGymError
from armgym.ros.blocking_node import open_context

WAKE = 0.1
"""Seconds between looks at whether a signal has come."""


def run(build: Callable[[Any], Any]) -> int:
    """Spin the node that `build(context)` returns until a signal, then call its `close`.

    A signal is only noted, so that no callback is cut short and the node can still publish.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    context = open_context(arguments=sys.argv)
    executor = EventsExecutor(context=context)
    node = None
    try:
        node = build(context)
        executor.add_node(node)
        while not signals:
            executor.spin_once(WAKE)
    except ArmGymError as error:
        print(f"armgym: {error}", file=sys.stderr)
        return 1
    finally:
        executor.shutdown()
        if node:
            node.close()
            node.destroy_node()
        context.try_shutdown()
    return 0
