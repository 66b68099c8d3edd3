"""Arms in one embedded Gazebo world, driven by joint velocities."""

from typing import Any

import numpy as np

from armgym.arrays import Array, Mask
from armgym.core import Backend, Command, InitialState, Setup, State
from armgym.failure import Failure
from armgym.model.servos import TIME_CONSTANT, commanded_joints
from armgym.sim.divergence import RUNAWAY, diverged
from armgym.sim.gazebo.history import History
from armgym.sim.gazebo.sdf import SdfWorld
from armgym.sim.gazebo.server import Server
from armgym.sim.ticks import Ticks

DEFAULT_TICK = 0.05


class GazeboBackend(Backend):
    """Gazebo's physics. With compliant servos, a world holds one arm.

    Attributes:
        server: The Gazebo server, for reading the world's state from Gazebo itself.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self.ticks = setup, Ticks.of_setup(setup, DEFAULT_TICK)
        self._rates, self._shares = self.ticks.rates, self.ticks.shares[:, None]
        self.server = Server(self.world(setup), setup.options.gazebo_gui)
        self._entities = self.server.entities
        self._commanded = commanded_joints(setup.robot)
        self._still: Array = np.zeros((setup.count, len(self._entities.moving)))
        self._target = home = np.tile(setup.robot.home, (setup.count, 1))
        self._state = State(home.copy(), np.zeros_like(home))
        self._faults: dict[int, Failure] = {}
        self._history = History(setup.count)
        # Gazebo treats a joint as passive until its first command, so send one before any episode.
        self.reset(np.ones(setup.count, bool), InitialState(home))
        self.advance(Command(home))

    def world(self, setup: Setup) -> SdfWorld:
        """The world to load. A subclass can add to it."""
        return SdfWorld(setup, self.ticks.seconds, visible=setup.options.gazebo_gui)

    def reset(self, which: Mask, start: InitialState) -> State:
        """Teleport those arms. That takes a tick, which the others spend standing still."""
        if not which.any():
            return self.read()
        entities = self._entities
        poses = self._setup.slot_poses(start) if self._setup.scene.slots else None
        self._history.add_reset(which, start)
        entities.command(self._still)  # an interrupted period may have left a command behind
        for arm in np.flatnonzero(which).tolist():
            entities.teleport(arm, start.position[arm], None if poses is None else poses[arm])
            self._faults.pop(arm, None)
        entities.mark(start.marker)
        self.server.run(1)
        self._target = np.where(which[:, None], start.position, self._target)
        self._state.position[which], self._state.velocity[which] = start.position[which], 0
        if objects := len(self._setup.scene.objects):
            self._state = self._state._replace(objects=np.array(poses)[:, :objects])
        return self.read()

    def advance(self, command: Command) -> State:
        """Run one loop period. An env whose physics fails reads as it was, until its reset."""
        target = command.target.copy()
        for arm in np.flatnonzero(~(abs(target) < RUNAWAY).all(axis=1)).tolist():
            self._faults.setdefault(arm, diverged("Gazebo"))  # DART would end the process
        if self._faults:
            target[[*self._faults]] = self._target[[*self._faults]]
        self._history.add_step(command.target)
        self._entities.mark(command.marker)
        try:
            self._run_compliant(target) if self._setup.compliant else self._run_ideal(target)
        finally:  # after Ctrl-C too, or the next move would count from the wrong place
            self._target = target
            self._measure()
        return self.read()

    def read(self) -> State:
        """The state at the end of the last period."""
        position, velocity, *_, objects = self._state
        objects = None if objects is None else objects.copy()
        return State(position.copy(), velocity.copy(), dict(self._faults), objects=objects)

    def get_state(self) -> Any:
        """The resets and targets of the present episodes."""
        return self._history.saved()

    def set_state(self, saved: Any) -> None:
        """Play them again. Gazebo ignores commands in a tick that sets a velocity, so this is the
        only exact way."""
        begun = np.zeros((self._setup.count, 1), bool)
        for which, value in saved:
            if which is None:
                self.advance(Command(np.where(begun, value, self._target)))
            else:
                begun[which] = True
                self.reset(which, value)

    def close(self) -> None:
        """Free the world."""
        self.server.close()

    def _run_ideal(self, target: Array) -> None:
        move = target - self._state.position
        for rate in self._rates:
            self._entities.command(move * rate)
            self.server.run(1)

    def _run_compliant(self, target: Array) -> None:
        entities, start = self._entities, self._target[0, self._commanded]
        for references in (start + (target[0, self._commanded] - start) * self._shares).tolist():
            entities.servo(references, 1 / TIME_CONSTANT)
            entities.couple_fingers(self.ticks.seconds)
            self.server.run(1)

    def _measure(self) -> None:
        state, last = self._entities.read(), self._state
        parts = [state.velocity] if state.objects is None else [state.velocity, state.objects]
        for part in parts:
            if not np.maximum.reduce(abs(part), axis=None) < RUNAWAY:
                sound = (abs(part) < RUNAWAY).reshape(len(part), -1).all(axis=1)
                self._faults |= dict.fromkeys(np.flatnonzero(~sound).tolist(), diverged("Gazebo"))
        for arm in self._faults:
            state.position[arm], state.velocity[arm] = last.position[arm], last.velocity[arm]
            state = state._replace(objects=last.objects)
        self._state = state
