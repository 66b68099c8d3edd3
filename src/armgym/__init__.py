"""Gymnasium environments for robot arms. Importing this registers the ids.

`import armgym as gym` stands in for Gymnasium: `gym.make` gives each env a process of its own, and
any name that is not ours is Gymnasium's.
"""

import importlib
from typing import Any

import gymnasium

from armgym import forks  # noqa: F401 (it has to see every fork, even one before the first env)
from armgym.envs.expert import Expert
from armgym.envs.proxy import make
from armgym.envs.registry import register, register_shipped
from armgym.envs.snapshot import get_state, set_state
from armgym.errors import ArmGymError
from armgym.failure import Failure
from armgym.teaching.trace import StepResult, Trace

__version__ = "0.1.0"
__all__ = [
    "ArmGymError",
    "Expert",
    "Failure",
    "StepResult",
    "Trace",
    "get_state",
    "make",
    "register",
    "set_state",
]

register_shipped()


def __getattr__(name: str) -> Any:
    if name == "wrappers":  # ours, which offers Gymnasium's too
        return importlib.import_module("armgym.wrappers")
    if name in gymnasium.__all__:
        return getattr(gymnasium, name)
    raise AttributeError(f"module 'armgym' has no attribute {name!r}")
