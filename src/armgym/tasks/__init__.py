"""The task layer: observations, rewards and resets. It knows no simulator and no ROS."""

from armgym.model.scene import Obstacle, Scene
from armgym.robot.arm import Reading
from armgym.tasks.base import GoalTask, Task, Verdict

__all__ = ["GoalTask", "Obstacle", "Reading", "Scene", "Task", "Verdict"]
