from contextlib import closing

import numpy as np
import psutil
import pytest

from armgym import backends
from armgym.core import Command, InitialState, Setup
from armgym.core.sharded import Sharded
from armgym.errors import BackendError, FaultError
from armgym.failure import Failure
from armgym.model.camera import Camera, Images
from armgym.settings.options import Options
from armgym.sim.mujoco.backend import MujocoBackend
from support.batches import assert_same

CAMERA = Camera.load("kinect")
STUCK = Failure("stuck", "the waist is stuck", recoverable=False)


def load(count, backend="mujoco"):
    setup = Setup.load(Options(backend=backend), count=count)
    return setup, np.tile(setup.robot.home, (count, 1))


def play(backend, home):
    """Different moves for each arm, with resets of some between them."""
    rng = np.random.default_rng(0)
    with closing(backend):
        states = [backend.reset(np.ones(len(home), bool), InitialState(home))]
        for _ in range(5):
            target = home.copy()
            target[:, :5] += rng.uniform(-0.1, 0.1, (len(home), 5))
            states.append(backend.advance(Command(target)))
            states.append(backend.reset(rng.random(len(home)) < 0.3, InitialState(home)))
        assert backend.capture(CAMERA, depth=False) is None
        return [state[:2] for state in (*states, backend.read())]


@pytest.mark.parametrize("workers", [True, False])
def test_uneven_shards_act_as_one_backend(workers):
    setup, home = load(5)
    sharded = Sharded(setup, MujocoBackend, 3, workers)
    assert_same(play(sharded, home), play(MujocoBackend(setup), home))


@pytest.mark.gazebo
def test_two_gazebo_worlds_share_a_process(monkeypatch):
    monkeypatch.setattr("armgym.sim.gazebo.ARMS_PER_WORLD", 2)
    setup, home = load(3, "gazebo")
    worlds = backends.start(setup)
    assert isinstance(worlds, Sharded)
    positions = [np.array(play(one, home))[:, 0] for one in (worlds, MujocoBackend(setup))]
    np.testing.assert_allclose(*positions, atol=1e-4)


class Stack(MujocoBackend):
    """As a ROS stack: it has a camera, and after a fault it refuses to move."""

    faulted = False

    def reset(self, which, start):
        self.faulted = False
        return super().reset(which, start)

    def advance(self, command):
        if self.faulted:
            raise FaultError(STUCK.message)
        self.faulted = command.target[0, 0] > 0.1
        return super().advance(command)._replace(faults={0: STUCK} if self.faulted else {})

    def capture(self, camera, depth):
        return Images(np.full((1, 2, 2, 3), self.faulted), np.ones((1, 2, 2)) if depth else None)


def test_a_fault_belongs_to_its_arm_until_the_reset_and_the_others_go_on():
    setup, home = load(3)
    with closing(Sharded(setup, Stack, 3, workers=False)) as backend:
        target = home.copy()
        target[1, 0] = 0.2
        assert backend.advance(Command(target)).faults == {1: STUCK}
        assert backend.capture(CAMERA, depth=True).rgb[:, 0, 0, 0].tolist() == [0, 1, 0]
        target[:, 0] = -0.05
        state = backend.advance(Command(target))
        assert state.faults == {1: STUCK}
        np.testing.assert_allclose(state.position[:, 0], [-0.05, 0.2, -0.05], atol=1e-4)
        assert not backend.reset(np.arange(3) == 1, InitialState(home)).faults


def test_a_shard_that_cannot_start_ends_the_others():
    def start(share):
        if share.count == 2:
            raise BackendError("no room for two")
        return MujocoBackend(share)

    before = set(psutil.Process().children())
    with pytest.raises(BackendError, match="no room for two") as caught:
        Sharded(load(3)[0], start, 2)
    assert "envs 1 to 2" in caught.value.__notes__[0]
    assert set(psutil.Process().children()) <= before
