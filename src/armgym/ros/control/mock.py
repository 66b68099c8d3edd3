"""ros2_control's mock hardware, which is wherever it is told to be."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from armgym.arrays import Mask
from armgym.core import Command, InitialState, State
from armgym.core.realtime import Rate
from armgym.ros import messages
from armgym.ros.control.arm import BROADCASTER, GOAL_TIMEOUT, Ros2ControlArm
from armgym.ros.stack import Stack


class MockArm(Ros2ControlArm):
    """A simulated arm without physics, always in real time."""

    def __init__(self, node: Any, stack: Stack) -> None:
        super().__init__(node, stack)
        self._rate = Rate(self.setup.options.period, self.ros.spin)
        home = self.setup.robot.home[None]
        self._state = State(home.copy(), np.zeros_like(home))
        self.ros.node.create_subscription(
            JointState, f"{BROADCASTER}/joint_states", self._on_state, 1
        )

    def reset(self, which: Mask, start: InitialState) -> State:
        """Jump there."""
        dof, position = self.setup.robot.dof, start.position

        def arrived() -> bool:
            offset, velocity = self._state.position - position, self._state.velocity
            return not (offset[:, :dof].any() or velocity[:, :dof].any())

        self.send_and_hold(position, 0)
        self.ros.wait(arrived, GOAL_TIMEOUT, "the mock hardware to arrive")
        self._rate.restart()
        return self.read()

    def advance(self, command: Command) -> State:
        """Send the ramp, and return at the period's end."""
        late = self._rate.run_period(
            lambda: self.send_and_hold(command.target, self.setup.options.move_time)
        )
        return self.read()._replace(late=late)

    def read(self) -> State:
        """The broadcaster's latest state."""
        self.ros.drain()
        return State(self._state.position.copy(), self._state.velocity.copy())

    def _on_state(self, message: Any) -> None:
        order = [message.name.index(name) for name in self.setup.robot.joints]
        position, velocity = np.array([message.position, message.velocity])[:, None, order]
        self._state = State(position, np.nan_to_num(velocity))
        self.stamp_ns = messages.nanoseconds(message.header.stamp)
