"""Stop, recover and describe a launched real arm."""

import json
import time
from contextlib import closing
from typing import Any

from std_srvs.srv import Trigger

from armgym.core import Setup
from armgym.errors import BackendError, DeadlineError
from armgym.ros.blocking_node import DISCOVERY_TIMEOUT, POLL, BlockingNode
from armgym.ros.real.client import STOP
from armgym.ros.real.stop_socket import STOPPED
from armgym.settings.options import Options
from armgym_ros.srv import Stop

STOP_TIMEOUT = 5.0
RECOVER_TIMEOUT = 30.0


def stop(namespace: str) -> None:
    """Latch a fault in a guard on another machine. `stop_socket` reaches one on this machine."""
    request = Stop.Request(**STOPPED)
    with closing(BlockingNode("armgym_stop", namespace)) as link:
        client, deadline = link.client(*STOP), time.monotonic() + STOP_TIMEOUT
        sent: list[Any] = []  # again and again: what is sent before discovery is complete is lost
        while not any(future.done() for future in sent):
            if time.monotonic() > deadline:
                raise DeadlineError(
                    f"NOT STOPPED: no guard answers at {namespace} on this ROS_DOMAIN_ID. If the "
                    "arm is moving, use its power switch"
                )
            sent.append(client.call_async(request))
            link.spin(time.monotonic() + POLL, sent[-1].done)


def recover(namespace: str) -> None:
    """Clear a fault whose cause has gone. Nothing moves."""
    with closing(BlockingNode("armgym_recover", namespace)) as link:
        _describe(link)
        link.find(Trigger, "arm/recover")
        answer = link.call(Trigger, "arm/recover", Trigger.Request(), RECOVER_TIMEOUT)
    if not answer.success:
        raise BackendError(answer.message)


def setup_of(namespace: str) -> Setup:
    """That of the launched real arm, with the obstacles that the stack or its last env knew of."""
    with closing(BlockingNode("armgym_park", namespace)) as link:
        terms = _describe(link)
    if not terms["real"]:
        raise BackendError(f"{namespace} is a simulation, which needs no parking")
    arguments = {key: terms[key] for key in ("environment_loop_rate", "action_speed", "config")}
    arguments |= {"robot": terms["robot_file"], "namespace": namespace, "real": True}
    arguments |= {
        "allow_real_motion": True,
        "action_cycle_time": 1 / terms["environment_loop_rate"],
    }
    return Setup.load(Options.checked(arguments, "the stack's settings"))


def _describe(link: BlockingNode) -> Any:
    try:
        answer = link.ask(Trigger, "arm/describe", Trigger.Request(), DISCOVERY_TIMEOUT)
    except DeadlineError as error:
        raise DeadlineError(
            f"{error}: is reach_real.launch.py running, with this namespace and ROS_DOMAIN_ID?"
        ) from None
    return json.loads(answer.message)
