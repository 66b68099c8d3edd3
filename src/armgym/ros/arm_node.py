"""The arm node: a lifecycle node, and the only thing that commands the controllers."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionServer
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from armgym.core import Command, InitialState, State
from armgym.errors import ArmGymError, BackendError
from armgym.ros import locks, messages, running
from armgym.ros.arm_interface import ArmInterface, InProcessArm
from armgym.ros.ownership import Ownership
from armgym.ros.stack import Stack, how_to_join, terms
from armgym.ros.state_publisher import StatePublisher
from armgym_ros.action import Reset, Step
from armgym_ros.srv import Claim, Read

IDLE_PERIOD = 0.1
DIAGNOSTICS_PERIOD = 1.0
RESULT_LIFETIME = 0.03
"""Seconds that an action keeps a result, since each one kept slows the next goal. `read` has the
last result for clients that come later."""

_THE_ARM = np.ones(1, bool)


class ArmNode(LifecycleNode):
    """Configure loads the controllers, activate starts them, and deactivate holds the arm."""

    def __init__(self, stack: Stack, autostart: bool, context: Any) -> None:
        self._lock = locks.take(f"arm/{context.get_domain_id()}{stack.namespace}")
        if not self._lock:
            raise BackendError(
                f"another stack runs at {stack.namespace}: end it, or choose another namespace:= "
                "or ROS_DOMAIN_ID"
            )
        super().__init__("arm", namespace=stack.namespace, context=context)
        self._stack = stack
        self._terms = terms(stack.setup) | {"hardware": stack.hardware}
        self._ownership = Ownership(self, self._terms)
        self._arm: ArmInterface | None = None
        self._publisher: StatePublisher | None = None
        self._active = False
        self._problem = ""
        self._state: State | None = None
        self._last_goal = 0.0
        self._last_result: dict[bytes, Any] = {}
        self._counts = {"steps": 0, "resets": 0, "overruns": 0}

        for action, name in ((Step, "step"), (Reset, "reset")):
            execute = partial(self._execute, action)
            ActionServer(self, action, f"~/{name}", execute, result_timeout=RESULT_LIFETIME)
        self.create_service(Claim, "~/claim", self._claim)
        self.create_service(Read, "~/read", self._read)
        self.create_service(Trigger, "~/describe", self._describe)
        self.create_service(Trigger, "~/recover", self._recover)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.create_timer(DIAGNOSTICS_PERIOD, self._diagnose)
        self.create_timer(IDLE_PERIOD, self._idle)
        if autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    self.close()
                    raise BackendError("the arm node could not start")

    def on_configure(self, _: Any) -> Any:
        """Start the simulator if there is one, and load the controllers."""
        return self._transition("configure", self._configure)

    def on_activate(self, _: Any) -> Any:
        """Start the controllers, which hold the arm where it is."""
        return self._transition("activate", self._activate)

    def on_deactivate(self, _: Any) -> Any:
        """Hold the arm, and refuse goals."""
        self._active = False
        return self._transition("deactivate", self._hosted().hold)

    def on_cleanup(self, _: Any) -> Any:
        """Unload the controllers."""
        return self._transition("clean up", self._hosted().unload)

    def on_shutdown(self, _: Any) -> Any:
        """Free everything."""
        return self._transition("shut down", self.close)

    def close(self) -> None:
        """Free the backend. A real arm goes on holding its pose."""
        arm, self._arm, self._active = self._arm, None, False
        if arm:
            arm.close()

    def _transition(self, name: str, work: Callable[[], None]) -> Any:
        try:
            work()
        except Exception as error:  # rclpy would swallow it without a word
            reason = error if isinstance(error, ArmGymError) else repr(error)
            self._problem = f"could not {name}: {reason}"
            self.get_logger().error(self._problem)
            return TransitionCallbackReturn.FAILURE
        self._problem = ""
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        self._arm = self._arm or _start(self, self._stack)
        self._arm.load()  # first, which gives discovery its time
        if not self._publisher:
            if self._stack.hardware != "driver" and self.count_publishers("joint_states"):
                raise BackendError(
                    f"{self._stack.namespace}/joint_states already has a publisher, perhaps a real "
                    "arm's driver: choose another namespace:= or ROS_DOMAIN_ID"
                )
            self._publisher = StatePublisher(self, self._stack)

    def _activate(self) -> None:
        self._hosted().activate()
        self._active = True
        self.get_logger().info(f"Ready. {how_to_join(self._stack, self.context.get_domain_id())}")

    def _hosted(self) -> ArmInterface:
        if self._arm is None:
            raise BackendError("the arm node is not configured")
        return self._arm

    def _inactive(self) -> str:
        hint = f"run `ros2 lifecycle set {self.get_fully_qualified_name()} activate`"
        return f"the arm node is not active: {self._problem or hint}"

    def _execute(self, action: Any, handle: Any) -> Any:
        try:
            result = action.Result(state=self._show(self._move(action, handle.request)))
            handle.succeed()
        except ArmGymError as error:
            result = action.Result(error=str(error))
            handle.abort()
        self._last_goal, self._last_result = time.monotonic(), {bytes(handle.goal_id.uuid): result}
        return result

    def _move(self, action: Any, goal: Any) -> State:
        robot = self._stack.setup.robot
        if not (self._active and self._publisher):
            raise BackendError(self._inactive())
        if goal.client != self._ownership.owner:
            raise BackendError("the goal is not from the arm's owner: call `claim` first")
        if time.time() > goal.expires:
            raise BackendError("the goal expired before the arm node could start it")
        target = np.array(goal.target)
        if target.shape != robot.home.shape or len(goal.marker) not in (0, 3):
            raise BackendError(f"a goal needs {len(robot.home)} joints, and 0 or 3 marker values")
        if not ((robot.lower <= target) & (target <= robot.upper))[: robot.dof].all():
            raise BackendError(f"the target {target} is outside the joints' limits")
        marker = np.array(goal.marker)[None] if goal.marker else None
        self._publisher.marker(marker)
        if action is Reset:
            self._counts["resets"] += 1
            return self._hosted().reset(_THE_ARM, InitialState(target[None], marker))
        state = self._hosted().advance(Command(target[None], marker))
        self._counts["steps"] += 1
        self._counts["overruns"] += state.late
        return state

    def _show(self, state: State) -> Any:
        self._state, stamp_ns = state, self._hosted().stamp_ns
        if self._publisher:
            self._publisher.state(state, stamp_ns)
        return messages.pack(state, stamp_ns)

    def _idle(self) -> None:
        quiet = time.monotonic() - self._last_goal > self._stack.setup.options.period
        if self._arm and quiet:
            state = self._arm.idle()
            if self._active:
                self._show(state)

    def _claim(self, request: Any, response: Any) -> Any:
        response.ready = self._active
        if request.release:
            self._ownership.release(request.client)
        elif not self._active:
            response.message = self._inactive()
        else:
            problem = self._ownership.claim(request.client, request.terms, request.consent)
            response.granted, response.message = not problem, problem or ""
        return response

    def _read(self, request: Any, response: Any) -> Any:
        if result := self._last_result.get(bytes(request.goal_id)):
            response.state, response.error = result.state, result.error
        elif request.goal_id:
            response.error = "the arm node has no result for that goal"
        elif self._arm:
            response.state = messages.pack(self._arm.read(), self._arm.stamp_ns)
        else:
            response.error = self._inactive()
        return response

    def _describe(self, _: Any, response: Any) -> Any:
        known = self._terms | {"config": self._ownership.config}
        response.success, response.message = self._active, json.dumps(known)
        return response

    def _recover(self, _: Any, response: Any) -> Any:
        try:
            if not self._active:
                raise BackendError(self._inactive())
            self._hosted().recover()
            response.success = True
        except ArmGymError as error:
            response.message = str(error)
        return response

    def _diagnose(self) -> None:
        level, summary = "OK", "active"
        if not self._active:
            level, summary = "ERROR" if self._problem else "WARN", self._inactive()
        elif self._state and self._state.faults:
            level, summary = "ERROR", self._state.faults[0].message
        about = {key: self._terms[key] for key in ("real", "hardware", "realtime_mode")}
        values = {**about, "owner": self._ownership.owner, **self._counts}
        self._diagnostics.publish(messages.diagnostics(self, level, summary, values))


def _start(node: Any, stack: Stack) -> ArmInterface:
    if stack.hardware == "embedded":
        return InProcessArm(stack.setup)
    if stack.hardware == "gazebo":
        from armgym.ros.control.gazebo import GazeboArm

        return GazeboArm(node, stack)
    if stack.setup.options.real:
        from armgym.ros.real.guarded import GuardedArm

        return GuardedArm(node, stack)
    from armgym.ros.control.mock import MockArm

    return MockArm(node, stack)


def main() -> int:
    """Run the node until a signal comes."""
    parser = Stack.parser(__doc__)
    parser.add_argument("--autostart", action="store_true", help="configure and activate at once")
    given = parser.parse_args()
    return running.run(lambda context: ArmNode(Stack.parsed(given), given.autostart, context))


if __name__ == "__main__":
    sys.exit(main())
