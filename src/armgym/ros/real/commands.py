"""Stop, recover and describe a launched real arm."""

import json
import time
from contextlib import closing
from typing import Any

from std_srvs.srv import Trigger

from armgym.core import Setup
from armgym.errors import BackendError, DeadlineError
from armgym.ros import domains
from armgym.ros.blocking_node import DISCOVERY_TIMEOUT, POLL, BlockingNode
from armgym.ros.real.client import GUARD, stop_request
from armgym.ros.real.stop_socket import STOPPED
from armgym.settings.options import Options

STOP_TIMEOUT = 5.0
RECOVER_TIMEOUT = 30.0


def stop(namespace: str) -> None:
    """Latch a fault in a guard on another machine. `stop_socket` reaches one on this machine."""
    with _connect("armgym_stop", namespace) as ros:
        client, deadline = ros.client(*GUARD), time.monotonic() + STOP_TIMEOUT
        sent: list[Any] = []  # again and again: what is sent before discovery is complete is lost
        while not any(future.done() for future in sent):
            if time.monotonic() > deadline:
                raise DeadlineError(
                    f"NOT STOPPED: no guard answers at {namespace} on this ROS_DOMAIN_ID. If the "
                    "arm is moving, use its power switch"
                )
            sent.append(client.call_async(stop_request(*STOPPED)))
            ros.spin(time.monotonic() + POLL, sent[-1].done)


def recover(namespace: str) -> None:
    """Clear a fault whose cause has gone. Nothing moves."""
    with _connect("armgym_recover", namespace) as ros:
        _describe(ros)
        ros.find(Trigger, "arm/recover")
        answer = ros.call(Trigger, "arm/recover", Trigger.Request(), RECOVER_TIMEOUT)
    if not answer.success:
        raise BackendError(answer.message)


def setup_of(namespace: str) -> Setup:
    """That of the launched real arm, with the obstacles that the stack or its last env knew of."""
    with _connect("armgym_park", namespace) as ros:
        spec = _describe(ros)
    if not spec["real"]:
        raise BackendError(f"{namespace} is a simulation, which needs no parking")
    arguments = {
        key: spec[key] for key in ("environment_loop_rate", "action_speed", "config", "real")
    }
    arguments |= {"robot": spec["robot_file"], "namespace": namespace, "allow_real_motion": True}
    arguments["action_cycle_time"] = 1 / spec["environment_loop_rate"]
    return Setup.load(Options.checked(arguments, "the stack's settings"))


def _connect(name: str, namespace: str) -> "closing[BlockingNode]":
    return closing(BlockingNode(name, namespace, loopback=domains.stack_is_on_loopback(namespace)))


def _describe(ros: BlockingNode) -> Any:
    try:
        answer = ros.ask(Trigger, "arm/describe", Trigger.Request(), DISCOVERY_TIMEOUT)
    except DeadlineError as error:
        raise DeadlineError(
            f"{error}: is real.launch.py running, with this namespace and ROS_DOMAIN_ID?"
        ) from None
    return json.loads(answer.message)
