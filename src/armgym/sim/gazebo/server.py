"""A Gazebo server inside this process, which moves only when it is told to."""

import contextlib
import ctypes
import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gz import common5, math7, sim8

from armgym import folders, forks
from armgym.arrays import Array
from armgym.errors import BackendError
from armgym.loopback import sockets_on_loopback
from armgym.process import Child
from armgym.sim.gazebo.sdf import SdfWorld
from armgym.sim.gazebo.transport import transport_variables
from armgym.variables import environment

DISCOVERY_PORTS = (10317, 10318)


class Server:
    """Loads an `SdfWorld`, and runs its first tick.

    It has a Gazebo partition of its own and stays on loopback, unless `GZ_PARTITION` or `GZ_IP`
    say otherwise.

    Attributes:
        ecm: Gazebo's entity-component manager, valid until `close`.
        ticks: How many have been run.
        joints: Each arm's `gz.sim8.Joint`s, in the order of `joint_names`.
    """

    def __init__(self, scene: SdfWorld, joint_names: Sequence[str], gui: bool = False) -> None:
        if gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise BackendError("Gazebo's viewer needs a display, and DISPLAY is not set")
        os.environ.setdefault("GZ_IP", "127.0.0.1")
        common5.set_verbosity(1)
        self.ecm: Any = None
        found: dict[str, Any] = {}
        forks.note_started("gazebo")
        with (
            environment(transport_variables() | folders.gazebo_home()),
            _keeping_signals(),
            tempfile.NamedTemporaryFile("wb", dir=folders.temporary()) as file,
        ):
            file.write(scene.text().encode())
            file.flush()
            # Gazebo's discovery listens on every interface, whatever GZ_IP says.
            with sockets_on_loopback(DISCOVERY_PORTS if os.environ["GZ_IP"] == "127.0.0.1" else ()):
                self._fixture = sim8.TestFixture(file.name)
                self._fixture.on_pre_update(lambda _, ecm: found.update(ecm=ecm))
                self._fixture.finalize()
                self._server = self._fixture.server()
            self._server.run(True, 1, False)
            self._viewer = Child("Gazebo's viewer", ["gz", "sim", "-g"]) if gui else None
        if not found:
            raise BackendError("Gazebo could not load the world; its reasons are printed above")
        self.ecm, self.ticks = found["ecm"], 1

        arms = range(len(scene.arms))
        self.joints = [
            [sim8.Joint(self.model(f"arm_{i}").joint_by_name(self.ecm, n)) for n in joint_names]
            for i in arms
        ]
        self._every_joint = [joint for arm in self.joints for joint in arm]
        for joint in self._every_joint:
            joint.enable_position_check(self.ecm, True)
            joint.enable_velocity_check(self.ecm, True)
        self._bases = scene.bases
        self._markers = [self.model(f"marker_{i}") for i in arms if scene.visible]
        self._marked = np.full_like(scene.bases, np.nan)

    def model(self, name: str) -> Any:
        """The `gz.sim8.Model` of that name."""
        return sim8.Model(sim8.World(sim8.world_entity(self.ecm)).model_by_name(self.ecm, name))

    def run(self, ticks: int) -> None:
        """Advance the world by exactly that many ticks."""
        if not self._server.run(True, ticks, False):
            raise BackendError("Gazebo has stopped")
        self.ticks += ticks

    def read(self) -> tuple[Array, Array]:
        """The joints' positions and velocities, each of shape (n, joints)."""
        ecm, values = self.ecm, []
        for joint in self._every_joint:
            values += joint.position(ecm)
        for joint in self._every_joint:
            values += joint.velocity(ecm)
        both = np.array(values).reshape(2, len(self.joints), -1)
        return both[0], both[1]

    def command(self, velocities: Array) -> None:
        """Set every joint's velocity, shape (n, joints), for the next tick alone."""
        ecm = self.ecm
        for joint, value in zip(self._every_joint, velocities.reshape(-1, 1).tolist(), strict=True):
            joint.set_velocity(ecm, value)

    def teleport(self, arm: int, position: Array) -> None:
        """Put one arm at rest at `position` in the next tick."""
        for joint, value in zip(self.joints[arm], position.tolist(), strict=True):
            joint.reset_position(self.ecm, [value])
            joint.reset_velocity(self.ecm, [0.0])

    def mark(self, points: Array | None) -> None:
        """Move the markers, if anything can see them, in the next tick."""
        if self._markers and points is not None:
            for arm in np.flatnonzero((points != self._marked).any(axis=1)):
                where = math7.Pose3d(*(self._bases[arm] + points[arm]), 0, 0, 0)
                self._markers[arm].set_world_pose_cmd(self.ecm, where)
            self._marked[:] = points

    def close(self) -> None:
        """End the viewer and free the world."""
        if self._viewer:
            self._viewer.close()
        with _keeping_signals():
            self.ecm = self._server = self._fixture = None


@contextlib.contextmanager
def _keeping_signals() -> Iterator[None]:
    """Restore the SIGINT and SIGTERM handlers that Gazebo replaces. This works on any thread."""
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    put = ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
    handlers = {number: get(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            put(number, handler)
