"""Stored runs, and short trainings."""

from pathlib import Path

from support.reach import GOAL

FORMAT_1 = Path(__file__).parents[1] / "training/format_1"
"""Runs from the first release. Never write them again: later versions have to open these."""

FORMAT_2 = FORMAT_1.with_name("format_2")
"""The same for format 2."""

TINY = {
    "network": [8],
    "episode_steps": 10,
    "sac": {"arguments": {"learning_starts": 20, "batch_size": 8}},
    "td3": {"arguments": {"learning_starts": 20, "batch_size": 8}},
    "ppo": {"arguments": {"n_steps": 10, "batch_size": 10, "n_epochs": 1}},
}


def briefly(folder, id=GOAL, env=None, **options):
    """A few steps of training on MuJoCo, with a few updates."""
    from armgym.training import train

    options = {"steps": 30, "settings": TINY, **options}
    return train(id, folder, env_arguments={"backend": "mujoco", **(env or {})}, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
