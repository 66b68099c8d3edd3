"""A learner's figures, for TensorBoard."""

import io
import time
from numbers import Real
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from armgym.training.run_folder import LOG_SUFFIX, writing


class EventLog(KVWriter):
    """Keeps the figures in memory until it is given a folder, and then appends them to a file.

    Stable-Baselines3's own writer makes its file at once, and writes from a thread, whose errors
    on a full disk cannot be caught.
    """

    def __init__(self) -> None:
        self._unwritten = io.BytesIO()
        self._path: Path | None = None
        self._add(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def store_in(self, folder: Path) -> None:
        """Write all figures so far, and those to come, to a new file in `folder`."""
        if self._path is None:
            with writing(folder):
                folder.mkdir(exist_ok=True)
            self._path = folder / f"events.out.tfevents.{time.time():.6f}{LOG_SUFFIX}"
            self._flush()

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        """Add the numbers among `key_values`."""
        event = Event(wall_time=time.time(), step=step)
        for key, value in key_values.items():
            if isinstance(value, Real) and "tensorboard" not in key_excluded[key]:
                event.summary.value.add(tag=key, simple_value=value)
        self._add(event)

    def close(self) -> None:
        """Do nothing, because no file is kept open."""

    def _add(self, event: Any) -> None:
        RecordWriter(self._unwritten).write(event.SerializeToString())
        self._flush()

    def _flush(self) -> None:
        if self._path:
            data, self._unwritten = self._unwritten.getvalue(), io.BytesIO()
            with writing(self._path), self._path.open("ab") as file:
                file.write(data)
