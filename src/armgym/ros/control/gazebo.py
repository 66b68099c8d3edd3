"""gz_ros2_control inside a Gazebo server that the arm node steps."""

import itertools
import math
import time
import xml.etree.ElementTree as ET
from functools import partial
from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Time
from rclpy.logging import LoggingSeverity, set_logger_level
from rosgraph_msgs.msg import Clock

from armgym.arrays import Array, Mask
from armgym.core import Command, InitialState, State
from armgym.core.realtime import Rate, sleep_until
from armgym.errors import ConfigError
from armgym.model.servos import TIME_CONSTANT
from armgym.ros.control.arm import CONTROLLER, START_TIMEOUT, Ros2ControlArm
from armgym.ros.stack import Stack
from armgym.sim.gazebo.elements import add
from armgym.sim.gazebo.sdf import SdfWorld
from armgym.sim.gazebo.server import Server
from armgym.sim.ticks import Ticks

DEFAULT_TICK = 0.01

TELEPORT_TICKS = 4
"""The controller answers a tick late, so a reset pins the arm until it has caught up."""

GOAL_CLOCK, STRIDE, GOALS_PER_STRIDE = "_goal_clock", 7, 10
"""The controller's node uses its clock to forget goals, 10 s after they end; trajectories run on
the manager's. On /clock it would keep a hundred, and with one due exactly when the world pauses,
its executor would spin. So it gets a clock that jumps 7 s every ten goals."""


def add_ros2_control(world: SdfWorld, parameter_file: str, gain: float) -> ET.Element:
    """Give the world's first arm gz_ros2_control's plugin, and return its `<ros>` element."""
    library = Path(get_package_prefix("gz_ros2_control"), "lib/libgz_ros2_control-system.so")
    name = "gz_ros2_control::GazeboSimROS2ControlPlugin"
    plugin = add(world.arms[0], "plugin", filename=str(library), name=name)
    add(plugin, "parameters", parameter_file)
    add(plugin, "position_proportional_gain", gain)
    return add(plugin, "ros")


class GazeboArm(Ros2ControlArm):
    """The world only ever runs whole loop periods, and is never reset."""

    def __init__(self, node: Any, stack: Stack) -> None:
        super().__init__(node, stack)
        setup, options = stack.setup, stack.setup.options
        tick, self._ticks, self._moving = Ticks.of_setup(setup, DEFAULT_TICK, options.period / 5)
        self._tick, self._tick_ns = tick, int(tick * 1e9)
        self._target = setup.robot.home[None]
        if self._moving < 2:
            raise ConfigError(f"action_speed should be two ticks ({2 * tick:g} s) or more on ros2")
        self._rate = Rate(options.period) if options.realtime_mode else None
        self._idle_since: float | None = None

        rate = math.ceil(1e9 / self._tick_ns - 1e-3)
        self.parameters["/**/controller_manager"]["ros__parameters"]["update_rate"] = rate
        scene = SdfWorld(setup, tick, visible=options.gazebo_gui or setup.camera is not None)
        # The plugin moves a joint at `gain * rate` times its error. An ideal one arrives in a tick.
        gain = 1 / (rate * (TIME_CONSTANT if setup.compliant else tick))
        ros = add_ros2_control(scene, self.parameter_file(), gain)
        add(ros, "namespace", stack.namespace)
        # Without /clock, which trails the physics, the manager takes the simulator's own time.
        add(ros, "remapping", "controller_manager:/clock:=/unused_clock")
        add(ros, "remapping", f"{CONTROLLER}:/clock:={stack.namespace}/{GOAL_CLOCK}")
        self._goal_clock = self.ros.node.create_publisher(Clock, GOAL_CLOCK, 1)
        self._goal_count = itertools.count()

        self._camera = None
        if setup.camera:
            from armgym.ros.cameras.gazebo import GazeboCameras

            self._camera = GazeboCameras(node, setup, scene)
        # Without a description the plugin would block for ever.
        described = "robot_state_publisher to publish robot_description"
        self.ros.wait(lambda: node.count_publishers("robot_description"), START_TIMEOUT, described)
        self._server = Server(scene, options.gazebo_gui)
        self._entities = self._server.entities
        prefix = stack.namespace.strip("/").replace("/", ".")
        set_logger_level(f"{prefix}.{CONTROLLER}", LoggingSeverity.WARN)
        set_logger_level(f"{prefix}.controller_manager", LoggingSeverity.ERROR)
        self._pin(InitialState(self._target), self._ticks - 1)
        if self._camera:
            self._camera.start(self._server)

    def pump(self) -> None:
        """The manager loads and switches only while the physics runs."""
        self._run(self._ticks)

    def reset(self, which: Mask, start: InitialState) -> State:
        """Teleport the arm, with the controller told to hold it there."""
        self._prepare(start.marker, (start.position, 0))
        self._pin(start, self._ticks)
        if self._rate:
            self._rate.restart()
        return self.read()

    def advance(self, command: Command) -> State:
        """Run exactly one period's ticks. In real time they are spread up to its deadline."""
        if not self._rate:
            self._prepare(command.marker, *self._ramp(command.target))
            self._run(self._ticks)
            return self.read()
        late = self._rate.run_period(partial(self._run_in_real_time, self._rate, command))
        return self.read()._replace(late=late)

    def idle(self) -> State:
        """In real time the world goes on between goals. In lock-step it stands still."""
        if self._camera:
            self._camera.check()
        if self._rate:
            now, period = time.monotonic(), self.setup.options.period
            self._idle_since = max(self._idle_since or now - period, now - 1)
            while self._idle_since + period <= now:
                self._idle_since += period
                self._run(self._ticks)
        return self.read()

    def read(self) -> State:
        """Gazebo's own account of the joints."""
        return self._entities.read()

    def close(self) -> None:
        """End the bridge and the world."""
        if self._camera:
            self._camera.close()
        super().close()
        self._server.close()

    def _pin(self, start: InitialState, ticks: int) -> None:
        """Run ticks in which the arm and the scene are put at `start`."""
        poses = self.setup.slot_poses(start)[0]
        pinned = ticks if self.setup.compliant else min(TELEPORT_TICKS, ticks)
        for _ in range(pinned):
            self._entities.teleport(0, start.position[0], poses)
            self._server.run(1)
        self._run(ticks - pinned)

    def _ramp(self, target: Array) -> list[tuple[Array, float]]:
        """A command acts a tick late. So the second tick makes up for the first, and from then on
        the arm has the positions and the velocity that it has on the other backends."""
        if self.setup.compliant:  # whose law has that delay in it
            return [(target, self._moving * self._tick)]
        end = target, (self._moving - 1) * self._tick
        caught_up = self._target + (target - self._target) * 2 / self._moving, self._tick
        return [caught_up, end] if self._moving > 2 else [end]

    def _run_in_real_time(self, rate: Rate, command: Command) -> None:
        self._prepare(command.marker, *self._ramp(command.target))
        for left in range(self._ticks, 0, -1):
            sleep_until(rate.deadline - left * self._tick)
            self._run(1)

    def _prepare(self, marker: Array | None, *waypoints: tuple[Array, float]) -> None:
        if self._camera:
            self._camera.check()
        self._idle_since = None
        strides, rest = divmod(next(self._goal_count), GOALS_PER_STRIDE)
        if not rest:
            self._goal_clock.publish(Clock(clock=Time(sec=STRIDE * strides)))
        self.send(*waypoints)
        self._target = waypoints[-1][0]
        self.barrier()
        self._entities.mark(marker)

    def _run(self, ticks: int) -> None:
        if self.setup.compliant:
            for _ in range(ticks):
                self._entities.couple_fingers(self._tick)
                self._server.run(1)
        elif ticks:
            self._server.run(ticks)
        self.stamp_ns = self._server.ticks * self._tick_ns
