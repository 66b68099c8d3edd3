"""A ROS node on which every wait has a wall-clock deadline."""

import contextlib
import os
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from armgym.errors import BackendError, DeadlineError
from armgym.folders import redirect_ros_logs
from armgym.loopback import sockets_on_loopback
from armgym.process import Child
from armgym.ros import domains
from armgym.variables import environment

POLL = 0.02
"""Seconds between looks at what no message announces: discovery, and a child's death."""

DISCOVERY_TIMEOUT = 10.0


def open_context(domain: int | None = None, arguments: Sequence[str] = ()) -> Any:
    """A context of our own, which leaves the user's context and signal handlers alone."""
    redirect_ros_logs()
    context, signals = rclpy.Context(), SignalHandlerOptions.NO
    rclpy.init(args=[*arguments], context=context, domain_id=domain, signal_handler_options=signals)
    return context


class BlockingNode:
    """A node that spins only while its caller waits, on the caller's thread.

    Args:
        name: The start of the node's name, which is made unique.
        namespace: The node's.
        context: One to share. Otherwise the node opens its own, on `domain`.
        loopback: Keep that context off the network, whatever the environment says.
        child: The process at the other end, if it is ours. Its death ends any wait at once, and
            errors quote its log.
    """

    def __init__(
        self,
        name: str,
        namespace: str,
        context: Any = None,
        domain: int | None = None,
        child: Child | None = None,
        loopback: bool = False,
    ) -> None:
        self.child = child
        with environment(domains.LOCAL_ONLY if loopback else {}):
            self._own_context = None if context else open_context(domain)
        context = context or self._own_context
        # Fast DDS reads its profiles once for the whole process, which is the user's, so the
        # stack's own profile cannot serve here.
        with sockets_on_loopback(domains.ports(context.get_domain_id()) if loopback else ()):
            self.node = rclpy.create_node(
                f"{name}_{uuid.uuid4().hex[:12]}",
                namespace=namespace,
                context=context,
                use_global_arguments=False,
                start_parameter_services=False,
                enable_rosout=False,
            )
        with contextlib.redirect_stderr(sys.__stderr__):  # it needs one with a file descriptor
            self._executor = EventsExecutor(context=context)
        self._executor.add_node(self.node)
        self._clients: dict[str, Any] = {}

    def wait(self, condition: Callable[[], object], seconds: float, what: str) -> None:
        """Spin until `condition()` holds, or raise a `DeadlineError` that names `what`."""
        if not self.spin(time.monotonic() + seconds, condition):
            problem = f"waited {seconds:g} s in vain for {what}"
            raise DeadlineError(self.child.explain(problem) if self.child else problem)

    def spin(self, until: float, condition: Callable[[], object] = bool) -> bool:
        """Handle messages until `time.monotonic()` is `until`, or sooner if `condition()` holds."""
        while not condition():
            if self.child:
                self.child.check()
            left = until - time.monotonic()
            if left <= 0:
                self.drain()  # if we were the slow one, the answer is waiting
                return bool(condition())
            self._executor.spin_once(min(left, POLL))
        return True

    def drain(self) -> None:
        """Handle the messages that have already arrived."""
        self._executor.spin_until_future_complete(self._executor.create_task(bool), POLL * 10)

    def client(self, kind: Any, name: str) -> Any:
        """The client of a service, made on first use."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        return self._clients[name]

    def find(self, kind: Any, name: str, seconds: float = DISCOVERY_TIMEOUT) -> Any:
        """The client of a service, once the service is there."""
        client = self.client(kind, name)
        self.wait(client.service_is_ready, seconds, f"the service {client.service_name}")
        return client

    def call(
        self,
        kind: Any,
        name: str,
        request: Any,
        seconds: float,
        meanwhile: Callable[[], object] = bool,
    ) -> Any:
        """A service's response. The request is sent once.

        Args:
            meanwhile: Called again and again while the response is awaited.
        """
        client = self._clients.get(name) or self.find(kind, name, seconds)
        future = client.call_async(request)

        def answered() -> bool:
            if not future.done():
                meanwhile()
            return bool(future.done())

        try:
            self.wait(answered, seconds, f"an answer from {client.service_name}")
        finally:
            client.remove_pending_request(future)
        return future.result()

    def ask(self, kind: Any, name: str, request: Any, seconds: float) -> Any:
        """`call` for a request that is safe to repeat: a new service can lose its first reply."""
        deadline = time.monotonic() + seconds
        self.find(kind, name, seconds)
        while deadline - time.monotonic() > 2:
            try:
                return self.call(kind, name, request, 1)
            except DeadlineError:
                continue
        return self.call(kind, name, request, min(seconds, 2))

    def close(self) -> None:
        """Leave the graph. It can be called twice."""
        executor, self._executor = self._executor, None
        if executor:
            executor.shutdown()
            self.node.destroy_node()
            if self._own_context:
                self._own_context.try_shutdown()


class GoalClient:
    """An action client without the status and feedback topics.

    With them, rclpy's own decodes every recent goal's status several times for each new goal,
    which costs more than the step itself.
    """

    def __init__(self, ros: BlockingNode, action: Any, name: str) -> None:
        self._ros, self._name = ros, name
        self._send = action.Impl.SendGoalService, f"{name}/_action/send_goal"
        self._fetch = action.Impl.GetResultService, f"{name}/_action/get_result"
        for service in (self._send, self._fetch):
            ros.client(*service)

    def find(self) -> None:
        """Wait for the action's server."""
        for service in (self._send, self._fetch):
            self._ros.find(*service)

    def send(self, goal: Any, seconds: float) -> Any:
        """Have a goal accepted, and return its id."""
        request = self._send[0].Request(goal=goal)
        request.goal_id.uuid[:] = memoryview(os.urandom(16))
        if not self._ros.call(*self._send, request, seconds).accepted:
            raise BackendError(f"{self._name} rejected a goal")
        return request.goal_id

    def result(self, goal_id: Any, seconds: float) -> Any:
        """The goal's result, or `None` if we asked so late that the server has forgotten it."""
        response = self._ros.call(*self._fetch, self._fetch[0].Request(goal_id=goal_id), seconds)
        return response.result if response.status else None
