"""One batch of arms over several backends, most often in worker processes."""

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from armgym.arrays import Mask
from armgym.core.backend import Backend
from armgym.core.setup import Setup
from armgym.core.values import Command, InitialState, State
from armgym.model.camera import Camera, Images
from armgym.workers import Worker

Start = Callable[[Setup], Backend]


def cores() -> int:
    """How many cores this process may use. `taskset` narrows them."""
    return len(os.sched_getaffinity(0))


class Sharded(Backend):
    """The arms, divided evenly and in order among `shards` backends.

    Args:
        setup: That of the whole batch.
        start: Starts the backend of one shard.
        shards: How many.
        workers: Give each a process, so that they work at once. Otherwise they take turns here.
    """

    def __init__(self, setup: Setup, start: Start, shards: int, workers: bool = True) -> None:
        edges = [setup.count * shard // shards for shard in range(shards + 1)]
        self._rows = [slice(*pair) for pair in itertools.pairwise(edges)]
        self._shards: list[Worker | _InProcess] = []
        with contextlib.ExitStack() as undo:
            undo.callback(self.close)
            for rows in self._rows:
                share = dataclasses.replace(setup, count=rows.stop - rows.start)
                build = partial(_Shard, start, share)
                name = f"the worker of envs {rows.start} to {rows.stop - 1}"
                self._shards.append(Worker(name, build) if workers else _InProcess(build()))
                if len(self._shards) >= cores():  # more at once would miss their start's deadline
                    self._shards[-cores()].receive()
            for shard in self._shards[max(0, shards - cores() + 1) :]:
                shard.receive()
            self._states: dict[int, State] = {}
            self.read()
            undo.pop_all()

    def reset(self, which: Mask, start: InitialState) -> State:
        """Only the shards that hold one of those arms are asked."""
        asked = [index for index, rows in enumerate(self._rows) if which[rows].any()]
        return self._update("reset", asked, which, *start)

    def advance(self, command: Command) -> State:
        """A shard whose arms have all faulted holds, and is left alone until its reset."""
        asked = [i for i, state in self._states.items() if len(state.faults) < len(state.position)]
        return self._update("advance", asked, *command)

    def read(self) -> State:
        """Every shard's state."""
        return self._update("read", range(len(self._shards)))

    def capture(self, camera: Camera, depth: bool) -> Images | None:
        """The shards' own frames, if they have cameras."""
        frames = self._ask_all("capture", itertools.repeat((camera, depth)))
        return None if frames[0] is None else Images(*self._joined(frames))

    def get_state(self) -> Any:
        """Each shard's, with its faults."""
        return self._ask_all("get_state", itertools.repeat(())), dict(self._states)

    def set_state(self, saved: Any) -> None:
        """See `Backend`."""
        self._ask_all("set_state", zip(saved[0]))
        self._states = dict(saved[1])

    def close(self) -> None:
        """End every shard, even if one fails to."""
        with contextlib.ExitStack() as ending:
            for shard in self._shards:
                ending.callback(shard.close)

    def _ask_all(self, method: str, arguments: Iterable[tuple[Any, ...]]) -> list[Any]:
        for shard, own in zip(self._shards, arguments, strict=False):
            shard.send(method, *own)
        return [shard.receive() for shard in self._shards]

    def _update(self, method: str, asked: Sequence[int], *fields: Any) -> State:
        for index in asked:
            rows = self._rows[index]
            parts = [field[rows] if isinstance(field, np.ndarray) else field for field in fields]
            self._shards[index].send(method, *parts)
        for index in asked:
            self._states[index] = State(*self._shards[index].receive())
        late = any(self._states[index].late for index in asked)
        return State(*self._joined(self._states.values()))._replace(late=late)

    def _joined(self, values: Iterable[tuple[Any, ...]]) -> list[Any]:
        """The batch's fields from each shard's: rows in order, mappings by arm, else the first."""
        fields: list[Any] = []
        for parts in zip(*values, strict=True):
            if isinstance(parts[0], np.ndarray):
                fields.append(np.concatenate(parts))
            elif isinstance(parts[0], dict):
                pairs = zip(self._rows, parts, strict=True)
                fields.append({rows.start + k: v for rows, part in pairs for k, v in part.items()})
            else:
                fields.append(parts[0])
        return fields


class _Shard:
    """A backend that takes and gives bare fields, which are quick to pickle."""

    def __init__(self, start: Start, setup: Setup) -> None:
        self._backend = start(setup)
        self.capture, self.close = self._backend.capture, self._backend.close
        self.get_state, self.set_state = self._backend.get_state, self._backend.set_state

    def reset(self, which: Mask, *start: Any) -> list[Any]:
        return _fields(self._backend.reset(which, InitialState(*start)))

    def advance(self, *command: Any) -> list[Any]:
        return _fields(self._backend.advance(Command(*command)))

    def read(self) -> list[Any]:
        return _fields(self._backend.read())


def _fields(state: State) -> list[Any]:
    return [dict(field) if isinstance(field, Mapping) else field for field in state]


class _InProcess:
    """A `Worker`'s interface to a shard in this process."""

    def __init__(self, shard: _Shard) -> None:
        self._shard, self.close = shard, shard.close
        self._result: Any = None

    def send(self, method: str, *arguments: Any) -> None:
        self._result = getattr(self._shard, method)(*arguments)

    def receive(self) -> Any:
        return self._result
