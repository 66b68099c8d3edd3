"""Trossen Robotics' xs_sdk."""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from armgym import requirements
from armgym.arrays import Array
from armgym.core import Setup
from armgym.errors import MissingDependencyError
from armgym.ros.real.drivers.base import Driver
from armgym.ros.real.dynamixel.health import DynamixelHealth, to_radians
from armgym.ros.real.dynamixel.motor_file import EEPROM, MotorFile
from armgym.ros.real.health import MotorHealth

try:
    from interbotix_xs_msgs.msg import JointGroupCommand
    from interbotix_xs_msgs.srv import RegisterValues, RobotInfo
except ImportError:
    raise MissingDependencyError(requirements.NO_INTERBOTIX) from None

GROUP = "arm"
ANSWER_TIMEOUT = 0.5
"""Seconds after which a question counts as lost, and the next is asked."""

Question = tuple[Any, Any, Callable[[Any], object]]
"""A client, a request, and what takes the response."""


class Interbotix(Driver):
    """Asks one question at a time, since each holds up the driver's bus for a millisecond or two.

    Args:
        motors: The arm's motor file, or `None` for xs_sdk_sim, which has no registers to watch.
    """

    def __init__(self, node: Any, namespace: str, setup: Setup, motors: MotorFile | None) -> None:
        self._node, self._namespace, self._setup, self._motors = node, namespace, setup, motors
        self.command_topic = f"{namespace}/commands/joint_group"
        self._commands: Any = None
        self._info_client = node.create_client(RobotInfo, f"{namespace}/get_robot_info")
        self._register_client = node.create_client(
            RegisterValues, f"{namespace}/get_motor_registers"
        )
        self._info: Any = None
        self._profile: list[int] | None = None
        self._goal_ticks: list[int] = []
        self._eeprom: dict[str, dict[str, int]] = {}
        self._pending: tuple[Any, Any, float] | None = None

        settings = itertools.cycle(self._questions_on_settings())
        self.health = MotorHealth()
        self._when_following: Iterator[Question] = iter(())
        self._when_idle: Iterator[Question] = settings
        if motors:
            self.health = health = DynamixelHealth(motors.ids)
            self._when_following = watch = (
                self._read(register, partial(self._note_health, health, motor, register), motor)
                for register, motor in health.schedule()
            )
            goals = itertools.repeat(self._read("Goal_Position", self._note_goals))
            self._when_idle = map(next, itertools.cycle([watch, goals, watch, settings]))

    def is_up(self) -> bool:
        """Whether its services are there."""
        return bool(self._register_client.service_is_ready())

    def take_command(self) -> None:
        """Become a publisher of commands. Only the guard does."""
        self._commands = self._node.create_publisher(JointGroupCommand, self.command_topic, 1)

    def command(self, goals: Array) -> None:
        """See `Driver`."""
        self.health.goals = goals
        self._commands.publish(JointGroupCommand(name=GROUP, cmd=goals.tolist()))

    def poll(self, now: float, following: bool) -> None:
        """While the guard does not follow, this also reads how the motors are set."""
        if self._pending:
            client, future, asked_at = self._pending
            if not future.done() and now - asked_at < ANSWER_TIMEOUT:
                return
            client.remove_pending_request(future)
            self._pending = None
        questions = self._when_following if following else self._when_idle
        if self.is_up() and (question := next(questions, None)):
            client, request, take = question
            future = client.call_async(request)
            future.add_done_callback(lambda done: take(done.result()))
            self._pending = client, future, now

    @property
    def has_answered(self) -> bool:
        """See `Driver`."""
        motors = self._motors.ids if self._motors else ()
        asked = all(len(self._eeprom.get(motor, ())) == len(EEPROM) for motor in motors)
        return asked and self._info is not None and self._profile is not None

    def setup_problem(self) -> str | None:
        """A driver that is absent or silent, other joints, mirrored motors or a slow profile."""
        if not self.is_up():
            return f"no driver answers at {self._namespace}: run `armgym doctor`"
        if not self.has_answered:
            return "the driver does not tell how its motors are set: run `armgym doctor`"
        robot, info = self._setup.robot, self._info
        if list(info.joint_names) != (ours := list(robot.joints[: robot.dof])):
            return f"the driver's arm is {list(info.joint_names)}, and ours is {ours}"
        if self._motors and (problem := self._motors.eeprom_problem(self._eeprom)):
            return problem
        advice = "park the arm, end the driver, and let real.launch.py start it"
        if info.mode != "position":
            return f"the arm's motors are in {info.mode!r} mode, not 'position': {advice}"
        slowest = max(self._profile or [0])
        if info.profile_type == "time" and slowest > 1000 * self._setup.options.period:
            return f"the motor profile spends {slowest} ms on every move: {advice}"
        return None

    def _questions_on_settings(self) -> Iterator[Question]:
        request = RobotInfo.Request(cmd_type="group", name=GROUP)
        yield self._info_client, request, partial(setattr, self, "_info")
        yield self._read("Profile_Velocity", self._note_profile)
        for motor, register in itertools.product(self._motors.ids if self._motors else (), EEPROM):
            yield self._read(register, partial(self._note_eeprom, motor, register), motor)

    def _read(self, register: str, take: Callable[[list[int]], None], motor: str = "") -> Question:
        """Of one motor, or of the arm's group. The values stop at the first read that fails."""
        kind = "single" if motor else "group"
        request = RegisterValues.Request(cmd_type=kind, name=motor or GROUP, reg=register)
        return self._register_client, request, lambda response: take(list(response.values))

    def _note_health(
        self, health: DynamixelHealth, motor: str, register: str, values: list[int]
    ) -> None:
        health.note(time.monotonic(), motor, register, values[0] if values else None)

    def _note_goals(self, values: list[int]) -> None:
        """They count when two reads agree, since one may be a late reply to another question."""
        if len(values) == self._setup.robot.dof and values == self._goal_ticks:
            self.health.goals = np.array([to_radians(value) for value in values])
        self._goal_ticks = values

    def _note_profile(self, values: list[int]) -> None:
        if len(values) == self._setup.robot.dof:
            self._profile = values

    def _note_eeprom(self, motor: str, register: str, values: list[int]) -> None:
        if values:
            self._eeprom.setdefault(motor, {})[register] = values[0]
