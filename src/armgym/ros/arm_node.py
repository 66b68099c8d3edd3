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

from armgym import requirements
from armgym.arrays import Array, length
from armgym.core import Command, InitialState, State
from armgym.errors import ArmGymError, BackendError, ConfigError, MissingDependencyError
from armgym.ros import domains, locks, messages, running
from armgym.ros.arm_interface import ArmInterface, InProcessArm
from armgym.ros.ownership import Ownership
from armgym.ros.stack import Stack
from armgym.ros.stack_spec import StackSpec
from armgym.ros.state_publisher import StatePublisher
from armgym.ros.step_check import StepCheck
from armgym.sim.divergence import RUNAWAY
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

    def __init__(self, context: Any) -> None:
        super().__init__("arm", context=context)
        self._stack = stack = Stack.of_node(self)
        on_subnet = stack.parameters.discovery == "SUBNET"
        holders = ("subnet", "arm") if on_subnet else ("arm",)
        self._locks = [locks.take(domains.lock_name(one, stack.namespace)) for one in holders]
        if not all(self._locks):
            raise BackendError(
                f"another stack runs at {stack.namespace}: end it, or choose another namespace:= "
                "or ROS_DOMAIN_ID"
            )
        self._spec = StackSpec.of(stack.setup)
        self._ownership = Ownership(self, self._spec)
        self._check = StepCheck(stack.setup, self._ownership.config)
        self._target = stack.setup.robot.home[None]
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
        if self.declare_parameter("autostart", True).value:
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
        return self._transition("deactivate", self._interface().deactivate)

    def on_cleanup(self, _: Any) -> Any:
        """Unload the controllers."""
        return self._transition("clean up", self._interface().unload)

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
            if not self._stack.real and self.count_publishers("joint_states"):
                raise BackendError(
                    f"{self._stack.namespace}/joint_states already has a publisher, perhaps a real "
                    "arm's driver: choose another namespace:= or ROS_DOMAIN_ID"
                )
            self._publisher = StatePublisher(self, self._stack)

    def _activate(self) -> None:
        self._interface().activate()
        self._active = True
        self.get_logger().info(f"Ready. {self._stack.parameters.ready_message}")

    def _interface(self) -> ArmInterface:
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
        inside = (robot.lower <= target) & (target <= robot.upper)
        if not (inside[: robot.dof].all() and np.isfinite(target).all()):
            raise BackendError(f"the target {target} is outside the joints' limits")
        slots = len(self._stack.setup.scene.slots)
        if action is Reset and not _are_poses(np.array(goal.poses), slots):
            raise BackendError(f"a reset needs no poses, or {slots} with unit quaternions")
        value = messages.unpack_goal(InitialState if action is Reset else Command, goal)
        self._publisher.marker(value.marker)
        state = self._reset(value) if action is Reset else self._step(value)
        self._target = target[None]
        return state

    def _reset(self, start: InitialState) -> State:
        self._counts["resets"] += 1
        if self._publisher and self._stack.setup.scene.slots:
            self._check.place(start)
            self._publisher.scene.poses = self._stack.setup.slot_poses(start)[0]
        return self._interface().reset(_THE_ARM, start)

    def _step(self, command: Command) -> State:
        before = self._interface().state_before(command)
        if before and before.faults:
            return before
        if refusal := self._check.refusal(before.route_start if before else self._target, command):
            raise BackendError(f"the arm node refused an unsafe step: {refusal}")
        state = self._interface().advance(command)
        self._counts["steps"] += 1
        self._counts["overruns"] += state.late
        return state

    def _show(self, state: State) -> Any:
        self._state, stamp_ns = state, self._interface().stamp_ns
        if self._publisher:
            self._publisher.state(state, stamp_ns)
        return messages.pack_state(state, stamp_ns)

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
            before = self._ownership.config
            problem = self._ownership.claim(request.client, request.terms, request.consent)
            try:
                if self._ownership.config != before:
                    self._check = StepCheck(self._stack.setup, self._ownership.config)
            except ArmGymError as error:
                problem, self._ownership.config = str(error), before
                self._ownership.release(request.client)
            response.granted, response.message = not problem, problem or ""
        return response

    def _read(self, request: Any, response: Any) -> Any:
        if result := self._last_result.get(bytes(request.goal_id)):
            response.state, response.error = result.state, result.error
        elif request.goal_id:
            response.error = "the arm node has no result for that goal"
        elif self._arm:
            response.state = messages.pack_state(self._arm.read(), self._arm.stamp_ns)
        else:
            response.error = self._inactive()
        return response

    def _describe(self, _: Any, response: Any) -> Any:
        spec = self._spec.model_copy(update={"config": self._ownership.config})
        known = {**spec.model_dump(mode="json"), "hardware": self._stack.parameters.hardware}
        response.success, response.message = self._active, json.dumps(known)
        return response

    def _recover(self, _: Any, response: Any) -> Any:
        try:
            if not self._active:
                raise BackendError(self._inactive())
            self._interface().recover()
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
        about = {"real": self._spec.real, "realtime_mode": self._spec.realtime_mode}
        about |= self._stack.parameters.model_dump(include={"hardware"})
        values = {**about, "owner": self._ownership.owner, **self._counts}
        self._diagnostics.publish(messages.diagnostics(self, level, summary, values))


def _are_poses(values: Array, count: int) -> bool:
    if len(values) not in (0, 7 * count) or not (abs(values) < RUNAWAY).all():
        return False
    return bool(np.allclose(length(values.reshape(-1, 7)[:, 3:]), 1))


def _start(node: Any, stack: Stack) -> ArmInterface:
    if stack.parameters.hardware == "embedded":
        return InProcessArm(stack.setup)
    if stack.parameters.hardware == "gazebo":
        if advice := requirements.missing_for_stack():
            raise MissingDependencyError(advice)
        from armgym.ros.control.gazebo import GazeboArm

        return GazeboArm(node, stack)
    if stack.setup.compliant and not stack.real:
        raise ConfigError("mock hardware has no physics: objects and compliant servos need Gazebo")
    if stack.real:
        from armgym.ros.real.arm import GuardedArm

        return GuardedArm(node, stack)
    from armgym.ros.control.mock import MockArm

    return MockArm(node, stack)


if __name__ == "__main__":
    sys.exit(running.run(ArmNode))
