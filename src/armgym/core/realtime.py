"""Real time: loop periods that end at a fixed rate on the wall clock."""

import time
from collections.abc import Callable
from typing import Any

from armgym.arrays import Mask
from armgym.core.backend import Backend
from armgym.core.values import Command, InitialState, State
from armgym.model.camera import Camera, Images


def sleep_until(moment: float) -> None:
    """Return once `time.monotonic()` has reached `moment`."""
    time.sleep(max(moment - time.monotonic(), 0))


class Rate:
    """Deadlines one period apart, so that the time that a policy takes does not add up.

    Args:
        period: In seconds.
        wait: Passes the time until a `time.monotonic()`, as by handling messages.

    Attributes:
        deadline: When the present period ends, or 0 before the first.
    """

    def __init__(self, period: float, wait: Callable[[float], object] = sleep_until) -> None:
        self._period, self._wait = period, wait
        self.deadline = 0.0

    def restart(self) -> None:
        """Let the next period begin when it is asked for."""
        self.deadline = 0.0

    def run_period(self, work: Callable[[], object]) -> bool:
        """Do `work`, wait for the period's end, and say whether its deadline was missed.

        After a miss the deadlines count from now: no period is cut short to catch up.
        """
        now = time.monotonic()
        deadline = (self.deadline or now) + self._period
        missed = deadline <= now
        self.deadline = deadline = now + self._period if missed else deadline
        work()
        missed = missed or time.monotonic() > deadline
        self._wait(deadline)
        return missed


class RealtimeBackend(Backend):
    """A simulator whose periods take as long on the wall clock as in simulated time."""

    def __init__(self, simulator: Backend, period: float) -> None:
        self._simulator, self.survives_fork = simulator, simulator.survives_fork
        self._rate = Rate(period)

    def reset(self, which: Mask, start: InitialState) -> State:
        """Resetting every arm also restarts the deadlines."""
        if which.all():
            self._rate.restart()
        return self._simulator.reset(which, start)

    def advance(self, command: Command) -> State:
        """Return at the end of the period, not before."""
        states: list[State] = []
        late = self._rate.run_period(lambda: states.append(self._simulator.advance(command)))
        return states[0]._replace(late=late)

    def read(self) -> State:
        """The simulator's state."""
        return self._simulator.read()

    def capture(self, camera: Camera, depth: bool) -> Images | None:
        """The simulator's frame."""
        return self._simulator.capture(camera, depth)

    def get_state(self) -> Any:
        """The simulator's."""
        return self._simulator.get_state()

    def set_state(self, saved: Any) -> None:
        """This also restarts the deadlines."""
        self._simulator.set_state(saved)
        self._rate.restart()

    def close(self) -> None:
        """Close the simulator."""
        self._simulator.close()
