"""`python -m armgym.model.warm` compiles the inner loops now, so that no `reset` has to."""

from armgym.model.robot import Robot
from armgym.model.safety import Safety
from armgym.model.scene import Scene
from armgym.settings.config import Config


def warm() -> None:
    """Run each compiled loop once. The result serves every robot."""
    robot = Robot("rx200")
    config = Config.load(None, robot.name, {})
    home = robot.home[None]
    tip = robot.kinematics.ee_position(home)
    robot.kinematics.solve(tip, home[:, : robot.dof], *robot.target_limits(config))
    Safety(robot, config, Scene()).check(home, home)


if __name__ == "__main__":
    warm()
