"""Tell when one env's physics has failed."""

from armgym.failure import Failure

RUNAWAY = 1e3
"""A position or a velocity this large means that the simulation has diverged."""


def diverged(simulator: str, warning: str = "") -> Failure:
    """The terminal failure of an env whose step was undone."""
    message = (
        f"{simulator}'s simulation of this env diverged. Check the description's inertias and the "
        f"scene, or shorten the tick with gazebo_time_step. {warning}"
    )
    return Failure("physics_failed", message.strip(), recoverable=False)
