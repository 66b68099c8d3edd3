"""What the guard knows of an arm's motors. This needs no ROS."""

from armgym.arrays import Array
from armgym.failure import Failure


class MotorHealth:
    """The base is for a driver that tells nothing of its motors. Times are monotonic seconds.

    Attributes:
        sags: Whether the servos fall short under load, so that the guard has to make up for it.
        goals: What the arm's servos are holding, shape (dof,), where that is known.
        answers: How many times the driver has answered about a motor.
    """

    sags, answers = False, 0
    goals: Array | None = None

    def failed_read(self, arm: Array) -> str | None:
        """What these joint positions mean, if they are how the driver reports a failed read."""
        return None

    def fault(self, now: float, joint_is_stuck: bool = False) -> Failure | None:
        """What is wrong with the motors. A joint that is stuck lowers the bar for blaming one."""
        return None

    def allow_parking(self, now: float) -> None:
        """The user has asked to recover: let a motor that is only hot move for a while."""

    def warning(self) -> str | None:
        """What the user should know, short of a fault."""
        return None

    def readings(self) -> dict[str, object]:
        """The latest values, for `/diagnostics` and for the record of a fault."""
        return {}
