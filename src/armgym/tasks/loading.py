"""Find the class of a registered task."""

from typing import Any

from gymnasium.envs.registration import load_env_creator


def task_class(task: type | str) -> Any:
    """`task` itself, or the class that `module:Class` names."""
    return load_env_creator(task) if isinstance(task, str) else task
