"""Everything that armgym raises on purpose."""

import difflib
from collections.abc import Iterable
from typing import Self

from armgym.failure import Failure


class ArmGymError(Exception):
    """The base of all of armgym's errors."""


class ConfigError(ArmGymError, ValueError):
    """An argument, a configuration file or a robot description is wrong."""


class ActionError(ArmGymError, ValueError):
    """An action was refused before anything moved. The env is still usable."""


class MissingDependencyError(ArmGymError, ImportError):
    """Something that this feature needs is not installed. The message says how to get it."""


class ConsentError(ArmGymError, PermissionError):
    """A real arm would have moved without `allow_real_motion`."""


class CopyError(ArmGymError, TypeError):
    """A running env was to be copied or pickled."""


class BackendError(ArmGymError, RuntimeError):
    """The simulator, the ROS stack or a worker process failed or refused."""


class DeadlineError(BackendError, TimeoutError):
    """Something did not answer in time."""


class FaultError(BackendError):
    """The arm holds after a fault, and will not move until it is recovered."""

    @classmethod
    def after(cls, fault: Failure) -> Self:
        """The error that names `fault`, and says how to go on."""
        return cls(
            f"the arm holds after a fault, {fault.kind}: {fault.message}. Remove the cause, run "
            "`armgym recover`, and reset"
        )


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is not a known `what`, with the nearest choice or else all of them."""
    valid = sorted(choices)
    nearest = difflib.get_close_matches(str(name), valid, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"the choices are {', '.join(valid)}"
    return f"unknown {what} {name!r}; {hint}"
