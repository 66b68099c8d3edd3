"""`python -m armgym.model.warm` compiles the inner loops now, so that no `reset` has to."""

import numpy as np

from armgym.model.robot import Robot
from armgym.model.safety import Safety
from armgym.model.scene import Scene
from armgym.model.speed_limits import SpeedLimits
from armgym.settings.config import Config


def warm() -> None:
    """Run each compiled loop once. The result serves every robot."""
    robot = Robot("rx200")
    config = Config.load(None, robot.name, {})
    home = robot.home[None]
    tip = robot.kinematics.ee_position(home)
    robot.kinematics.solve(tip, home[:, : robot.dof], *robot.target_limits(config))
    limits = robot.target_limits(config)
    robot.kinematics.solve_pose(robot.kinematics.ee_pose(home), home[:, : robot.dof], *limits)
    values = robot.tool.coordinates(home)
    robot.tool.solve(values, home, np.array(limits))
    robot.tool.step(np.empty((0, 5)), tip[0], np.array(limits), tip, home, home, home.copy())
    robot.needed_gripper.pace(home.copy(), home, home, home, home, 0.1)
    SpeedLimits(robot, config).limit(home[:, : robot.dof], home[:, : robot.dof], 0.1)
    safety = Safety(robot, config, Scene())
    bodies = safety.arrange(home, np.empty((1, 0, 7)))
    safety.check(home, home, bodies=bodies)
    safety.lifts(home, home, bodies)


if __name__ == "__main__":
    warm()
