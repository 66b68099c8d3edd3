"""A Gazebo server inside this process, which moves only when it is told to."""

import contextlib
import ctypes
import os
import signal
import tempfile
from collections.abc import Iterator
from typing import Any

from gz import common5, sim8

from armgym import folders, forks
from armgym.errors import BackendError
from armgym.loopback import sockets_on_loopback
from armgym.process import Child
from armgym.sim.gazebo.entities import Entities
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
        entities: The arms and the scene, valid likewise.
    """

    def __init__(self, world: SdfWorld, gui: bool = False) -> None:
        if gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise BackendError("Gazebo's viewer needs a display, and DISPLAY is not set")
        os.environ.setdefault("GZ_IP", "127.0.0.1")
        common5.set_verbosity(1)
        self.ecm: Any = None
        # Gazebo hands out its entities only to a callback, in every tick. Python code there could
        # raise Ctrl-C, which would leave the server running for ever. This method is C, and keeps
        # its arguments.
        found = BaseException()
        forks.note_started("gazebo")
        with (
            environment(transport_variables() | folders.gazebo_home()),
            _keeping_signals(),
            tempfile.NamedTemporaryFile("wb", dir=folders.temporary()) as file,
        ):
            file.write(world.text().encode())
            file.flush()
            # Gazebo's discovery listens on every interface, whatever GZ_IP says.
            with sockets_on_loopback(DISCOVERY_PORTS if os.environ["GZ_IP"] == "127.0.0.1" else ()):
                self._fixture = sim8.TestFixture(file.name)
                self._fixture.on_pre_update(found.__init__)  # type: ignore[misc]
                self._fixture.finalize()
                self._server = self._fixture.server()
            self._server.run(True, 1, False)
            self._viewer = Child("Gazebo's viewer", ["gz", "sim", "-g"]) if gui else None
        if not found.args:
            raise BackendError("Gazebo could not load the world; its reasons are printed above")
        self.ecm, self.ticks = found.args[1], 1
        self.entities = Entities(self.ecm, world)

    def run(self, ticks: int) -> None:
        """Advance the world by exactly that many ticks."""
        if not self._server.run(True, ticks, False):
            raise BackendError("Gazebo has stopped")
        self.ticks += ticks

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
