"""The env node: the `ros2` backend, which talks to an arm node."""

import contextlib
import time
from typing import Any

from armgym.arrays import Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.errors import BackendError, DeadlineError
from armgym.model.camera import Camera, Images
from armgym.ros import domains, locks, messages
from armgym.ros.blocking_node import BlockingNode, GoalClient
from armgym.ros.cameras.feed import CameraFeed
from armgym.ros.private import PrivateStack
from armgym.ros.stack import namespace
from armgym.ros.stack_spec import StackSpec
from armgym_ros.action import Reset, Step
from armgym_ros.srv import Claim, Read

ATTACH_TIMEOUT = 30.0
"""Seconds for a launched stack to become active."""
START_TIMEOUT = 90.0
"""Seconds for a private one to."""
STEP_TIMEOUT = 5.0
"""Seconds for the arm node to answer, on top of the period itself."""
REAL_GOAL_LIFETIME = 0.5
"""Seconds after which a real arm no longer starts on a goal that was held up."""
RELEASE_TIMEOUT = 1.0
RETRY = 0.1


class Client(Backend):
    """Owns one arm node, from its construction until `close`.

    Attributes:
        ros: The env node.
        stack: The private stack, unless the env is attached.
        stamp_ns: The time of the last state.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self.stamp_ns = setup, 0
        self.stack: PrivateStack | None = None
        self._feeds: dict[tuple[Camera, bool], CameraFeed] = {}
        self._timeout = STEP_TIMEOUT + setup.options.period
        with contextlib.ExitStack() as cleanup:
            if setup.options.attach:
                # A stack that is still starting here gets a while, before the network is tried.
                local = domains.stack_is_on_loopback(namespace(setup), ATTACH_TIMEOUT / 3)
                self.ros = BlockingNode("armgym_env", namespace(setup), loopback=local)
            else:
                self.stack = stack = cleanup.enter_context(contextlib.closing(PrivateStack(setup)))
                self.ros = BlockingNode(
                    "armgym_env", namespace(setup), None, stack.domain, stack.child, loopback=True
                )
            cleanup.callback(self.ros.close)
            self._name = self.ros.node.get_name()
            if alive := locks.take(self._name):
                cleanup.enter_context(alive)
            self._actions = {
                Step: GoalClient(self.ros, Step, "arm/step"),
                Reset: GoalClient(self.ros, Reset, "arm/reset"),
            }
            self._claim(ATTACH_TIMEOUT if setup.options.attach else START_TIMEOUT)
            if setup.options.attach:
                cleanup.callback(self._release)
            for action in self._actions.values():
                action.find()
            self._cleanup = cleanup.pop_all()

    def reset(self, which: Mask, start: InitialState) -> State:
        """The arm node's `reset` action."""
        return self._act(Reset, start) if which.any() else self.read()

    def advance(self, command: Command) -> State:
        """The arm node's `step` action."""
        return self._act(Step, command)

    def read(self) -> State:
        """The arm node's `read` service."""
        return self._unpack(self.ros.ask(Read, "arm/read", Read.Request(), self._timeout))

    def capture(self, camera: Camera, depth: bool) -> Images | None:
        """The frame on the camera's topics that goes with the last state.

        A real camera's frames can be fitted to any size, but Gazebo draws only `image_size`.
        """
        options, running = self.setup.options, self.setup.cameras.values()
        if not (running if options.real else camera in running):
            return None
        depth = depth or (options.observation_mode == "rgbd+state" and camera in running)
        if (camera, depth) not in self._feeds:
            self._feeds[camera, depth] = CameraFeed(self.ros.node, camera, depth, self.ros.wait)
        return self._feeds[camera, depth].frame(self.stamp_ns, exact=not options.real)

    def close(self) -> None:
        """Give the arm up, and end a private stack."""
        self._cleanup.close()

    def result_of(self, action: Any, goal_id: Any) -> Any:
        """The last goal's result, from the action or, once that has forgotten it, from `read`."""
        result = self._actions[action].result(goal_id, self._timeout)
        request = Read.Request(goal_id=goal_id.uuid.tolist())
        return result or self.ros.ask(Read, "arm/read", request, self._timeout)

    def _claim(self, seconds: float) -> None:
        request = Claim.Request(
            client=self._name,
            terms=StackSpec.of(self.setup).model_dump_json(),
            consent=self.setup.options.consents,
        )
        deadline = time.monotonic() + seconds
        try:
            response = self.ros.ask(Claim, "arm/claim", request, seconds)
        except DeadlineError as error:
            if self.stack:
                raise
            launch = "real" if self.setup.options.real else "sim"
            raise DeadlineError(
                f"{error}: start `ros2 launch armgym_ros {launch}.launch.py id:=ID`, with this "
                f"namespace and ROS_DOMAIN_ID={self.ros.node.context.get_domain_id()}"
            ) from None
        while not response.ready:
            if time.monotonic() > deadline:
                raise DeadlineError(f"waited {seconds:g} s, and {response.message}")
            self.ros.spin(time.monotonic() + RETRY)
            response = self.ros.ask(Claim, "arm/claim", request, self._timeout)
        if not response.granted:
            raise BackendError(f"{namespace(self.setup)}/arm refused the env: {response.message}")

    def _release(self) -> None:
        request = Claim.Request(client=self._name, release=True)
        with contextlib.suppress(BackendError):  # a stack that has gone needs no telling
            self.ros.call(Claim, "arm/claim", request, RELEASE_TIMEOUT)

    def _act(self, action: Any, value: Command | InitialState) -> State:
        lifetime = REAL_GOAL_LIFETIME if self.setup.options.real else self._timeout
        if isinstance(value, InitialState) and self.setup.options.real:
            value = value._replace(poses=None)  # to its stack, every obstacle is fixed
        goal = messages.pack_goal(value, self._name, time.time() + lifetime)
        return self._unpack(self.result_of(action, self._actions[action].send(goal, self._timeout)))

    def _unpack(self, result: Any) -> State:
        if result.error:
            raise BackendError(
                self.stack.child.explain(result.error) if self.stack else result.error
            )
        self.stamp_ns = result.state.stamp_ns
        return messages.unpack_state(result.state)
