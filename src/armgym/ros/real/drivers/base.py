"""What the guard needs of a driver."""

from abc import ABC, abstractmethod

from armgym.arrays import Array
from armgym.ros.real.health import MotorHealth


class Driver(ABC):
    """A driver that publishes `joint_states` in the stack's namespace.

    Attributes:
        command_topic: Where the guard alone may publish.
        health: What is known of the motors.
    """

    command_topic: str
    health: MotorHealth

    @property
    def has_answered(self) -> bool:
        """Whether the driver has told all that `setup_problem` goes by."""
        return True

    @abstractmethod
    def command(self, goals: Array) -> None:
        """Send the arm's servos to `goals`, shape (dof,)."""

    @abstractmethod
    def setup_problem(self) -> str | None:
        """Why the driver, as it is set up, must not be given commands."""

    def poll(self, now: float, following: bool) -> None:  # noqa: B027
        """Ask for the motors' health, without waiting. It is called fifty times a second."""
