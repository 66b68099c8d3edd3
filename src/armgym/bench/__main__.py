"""Emulate a ReactorX-200 on a new pseudo-terminal, and make PORT a link to it."""

import argparse
import contextlib
import os
import select
import signal
import sys
import time
import tty
from pathlib import Path
from typing import NoReturn

from armgym.bench import protocol
from armgym.bench.arm import JOINTS, EmulatedArm
from armgym.bench.settings import BenchSettings
from armgym.errors import ArmGymError, ConfigError

PERIOD = 0.01
"""Seconds between rows of the log, and between looks at the settings' file."""
BYTE_TIME = 1e-5
"""At 1 Mbit/s."""


class Bench:
    """Serves the arm's bus on the wall clock. The only port that it opens is the one it makes."""

    def __init__(self, port: Path, file: Path | None, cleanup: contextlib.ExitStack) -> None:
        self._file, self._edited = file, _edited(file)
        self._arm = EmulatedArm(settings := BenchSettings.read(file))
        self._master, slave = os.openpty()
        tty.setraw(slave)
        port.symlink_to(os.ttyname(slave))  # which fails if anything, such as a real port, is there
        cleanup.callback(port.unlink, missing_ok=True)
        os.close(slave)  # or else the port would look busy
        self._log = settings.log and cleanup.enter_context(settings.log.open("x", buffering=1))
        self._write_row("time", *JOINTS, *(f"{name}_goal" for name in JOINTS), "touches_table")

    def serve(self) -> NoReturn:
        """Answer instructions for ever."""
        arm, receiver = self._arm, protocol.Receiver()
        began = due = time.monotonic()
        while True:
            data = self._receive(due - time.monotonic())
            arm.run_until((now := time.monotonic()) - began)
            # A motor is never late, but this process can be. A driver that has sent its next
            # instruction has given up on the last, and would mistake that reply for the new one.
            *_, reply = b"", *map(arm.answer, receiver.feed(data))
            if reply:
                delay = arm.settings.latency + BYTE_TIME * (len(data) + len(reply))
                time.sleep(max(now + delay - time.monotonic(), 0))
                if not select.select([self._master], [], [], 0)[0]:
                    os.write(self._master, reply)
            if now >= due:
                due = now + PERIOD
                self._reload()
                angles = (f"{angle:.5f}" for angle in (*arm.mechanics.position, *arm.goals))
                self._write_row(f"{now:.4f}", *angles, int(arm.mechanics.touches_table))

    def _receive(self, seconds: float) -> bytes:
        if select.select([self._master], [], [], max(seconds, 0))[0]:
            try:
                return os.read(self._master, 4096)
            except OSError:  # nobody has the port open
                time.sleep(PERIOD / 2)
        return b""

    def _reload(self) -> None:
        if (edited := _edited(self._file)) != self._edited:
            self._edited = edited
            try:
                self._arm.configure(BenchSettings.read(self._file))
            except ConfigError as error:
                print(f"armgym: the bench keeps its settings: {error}", file=sys.stderr)

    def _write_row(self, *values: object) -> None:
        if self._log:
            print(*values, sep=",", file=self._log)


def _edited(file: Path | None) -> tuple[int, int, int] | None:
    with contextlib.suppress(OSError):  # an editor may be replacing it
        if file:
            return (found := file.stat()).st_mtime_ns, found.st_ino, found.st_size
    return None


def main() -> int:
    """Run the bench until a signal comes."""
    parser = argparse.ArgumentParser("python -m armgym.bench", description=__doc__)
    parser.add_argument("port", type=Path, metavar="PORT", help="a path that does not exist yet")
    parser.add_argument("--settings", type=Path, metavar="FILE", help="read again when it changes")
    given = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        with contextlib.ExitStack() as cleanup:
            bench = Bench(given.port, given.settings, cleanup)
            print(f"The bench listens at {given.port}", flush=True)
            bench.serve()
    except KeyboardInterrupt:
        return 0
    except FileExistsError as error:
        print(f"armgym: {error.filename2 or error.filename} exists already", file=sys.stderr)
    except (ArmGymError, OSError) as error:
        print(f"armgym: {error}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
