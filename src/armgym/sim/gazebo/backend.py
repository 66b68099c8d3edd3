"""Arms in one embedded Gazebo world, driven by joint velocities."""

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.sim.gazebo.sdf import SdfWorld
from armgym.sim.gazebo.server import Server
from armgym.sim.ticks import Ticks

DEFAULT_TICK = 0.05


class GazeboBackend(Backend):
    """Gazebo's physics with ideal servos.

    Attributes:
        server: The Gazebo server, for reading the world's state from Gazebo itself.
    """

    def __init__(self, setup: Setup) -> None:
        self.ticks = Ticks.of(setup.options, setup.config.gazebo_time_step or DEFAULT_TICK)
        self._rates = self.ticks.rates
        self.server = Server(self.world(setup), setup.robot.joints, setup.options.gazebo_gui)
        # Gazebo treats a joint as passive until its first command, so send one before any episode.
        self._still: Array = np.zeros((setup.count, len(setup.robot.joints)))
        self._position: Array = self._still.copy()
        self._velocity: Array = self._still.copy()
        home = np.tile(setup.robot.home, (setup.count, 1))
        self.reset(np.ones(setup.count, bool), InitialState(home))
        self.advance(Command(home))

    def world(self, setup: Setup) -> SdfWorld:
        """The world to load. A subclass can add to it."""
        return SdfWorld(setup, self.ticks.seconds, visible=setup.options.gazebo_gui)

    def reset(self, which: Mask, start: InitialState) -> State:
        """Teleport those arms. That takes a tick, which the others spend standing still."""
        self.server.command(self._still)  # an interrupted period may have left a command behind
        for arm in np.flatnonzero(which).tolist():
            self.server.teleport(arm, start.position[arm])
        self.server.mark(start.marker)
        self.server.run(1)
        self._position[which], self._velocity[which] = start.position[which], 0
        return self.read()

    def advance(self, command: Command) -> State:
        """Run one loop period."""
        move = command.target - self._position
        self.server.mark(command.marker)
        try:
            for rate in self._rates:
                self.server.command(move * rate)
                self.server.run(1)
        finally:  # after Ctrl-C too, or the next move would count from the wrong place
            self._position, self._velocity = self.server.read()
        return self.read()

    def read(self) -> State:
        """The state at the end of the last period."""
        return State(self._position.copy(), self._velocity.copy())

    def close(self) -> None:
        """Free the world."""
        self.server.close()
