"""An arm under a ros2_control node of its own, with a forward position controller."""

from typing import Any

from std_msgs.msg import Float64MultiArray

from armgym.arrays import Array
from armgym.ros.real.drivers.base import Driver
from armgym.ros.real.health import MotorHealth


class ForwardController(Driver):
    """The controller's joints are the arm's, from base to tip."""

    def __init__(self, node: Any, namespace: str) -> None:
        self.command_topic = f"{namespace}/driver/position_controller/commands"
        self.health = MotorHealth()
        self._commands = node.create_publisher(Float64MultiArray, self.command_topic, 1)

    def command(self, goals: Array) -> None:
        """See `Driver`."""
        self._commands.publish(Float64MultiArray(data=goals.tolist()))

    def setup_problem(self) -> str | None:
        """See `Driver`."""
        listens = self._commands.get_subscription_count()
        return None if listens else f"no controller listens on {self.command_topic}"
