"""The episodes of a training: their table and their curve."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from armgym.training.run_folder import EPISODES

WINDOW = 20
"""Episodes in the running mean."""


class Episode(NamedTuple):
    """One training episode, with its exploration noise.

    Attributes:
        step: Of the whole run, at which it ended.
        real: 1 if it was a real arm's.
    """

    step: int
    length: int
    reward: float
    success: int
    real: int


def read_episodes(folder: Path) -> list[Episode]:
    """The rows of a run's `episodes.csv`."""
    _, *rows = csv.reader((folder / EPISODES).read_text().splitlines())
    return [Episode(int(a), int(b), float(c), int(d), int(e)) for a, b, c, d, e in rows]


def running_mean(values: Sequence[float]) -> Any:
    """The mean of each value and those before it, `WINDOW` at most."""
    sums = np.cumsum([0, *values])
    ends = np.arange(1, len(sums))
    starts = np.maximum(ends - WINDOW, 0)
    return (sums[ends] - sums[starts]) / (ends - starts)


def write_episodes(episodes: Sequence[Episode], file: IO[bytes]) -> None:
    """Write the table."""
    lines = (",".join(map(str, row)) for row in (Episode._fields, *episodes))
    file.write("".join(f"{line}\n" for line in lines).encode())


def write_curve(episodes: Sequence[Episode], title: str, file: IO[bytes]) -> None:
    """Draw success and reward against steps."""
    figure = Figure((7, 4.5), layout="constrained")
    figure.suptitle(f"{title}: mean of {WINDOW} training episodes")
    success, reward = figure.subplots(2, sharex=True)
    steps = [episode.step for episode in episodes]
    success.plot(steps, 100 * running_mean([episode.success for episode in episodes]))
    success.set(ylabel="success (%)", ylim=(-3, 103))
    reward.plot(steps, running_mean([episode.reward for episode in episodes]))
    reward.set(ylabel="reward", xlabel="steps")
    figure.savefig(file, format="png")
