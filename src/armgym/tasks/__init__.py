"""The task layer: observations, rewards and resets. It knows no simulator and no ROS."""

from armgym.model.scene import FreeObject, Marker, Obstacle, Scene
from armgym.robot.action_terms import (
    ActionTerm,
    GripperTerm,
    JointTerm,
    PoseTerm,
    PositionTerm,
    ToolTerm,
)
from armgym.robot.readings import Reading
from armgym.tasks.base import GoalTask, Task, Verdict

__all__ = [
    "ActionTerm",
    "FreeObject",
    "GoalTask",
    "GripperTerm",
    "JointTerm",
    "Marker",
    "Obstacle",
    "PoseTerm",
    "PositionTerm",
    "Reading",
    "Scene",
    "Task",
    "ToolTerm",
    "Verdict",
]
