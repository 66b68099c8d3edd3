"""The task layer: observations, rewards and resets. It knows no simulator and no ROS."""

from armgym.model.scene import Obstacle, Scene
from armgym.robot.action_terms import ActionTerm, JointTerm, PositionTerm
from armgym.robot.readings import Reading
from armgym.tasks.base import GoalTask, Task, Verdict

__all__ = [
    "ActionTerm",
    "GoalTask",
    "JointTerm",
    "Obstacle",
    "PositionTerm",
    "Reading",
    "Scene",
    "Task",
    "Verdict",
]
