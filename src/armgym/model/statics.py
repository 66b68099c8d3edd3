"""The load that gravity puts on the arm's joints."""

import numpy as np

from armgym.arrays import Array
from armgym.model import description
from armgym.model.robot import Robot

GRAVITY = 9.81


class Statics:
    """From the description's masses, for an arm whose base is level."""

    def __init__(self, robot: Robot) -> None:
        self._kinematics = kinematics = robot.kinematics
        # For each frame, the sum of mass times (x, y, z, 1) over the links that it carries
        self._moments = np.zeros((len(robot.joints) + 1, 4))
        for link in description.parse(robot.urdf).links:
            if link.inertial:
                frame, offset = kinematics.links[link.name]
                centre = (offset @ description.origin(link.inertial))[:, 3]
                self._moments[frame] += link.inertial.mass * centre
        carries = np.eye(len(self._moments))
        for joint in reversed(range(len(robot.joints))):
            carries[kinematics.tree.parent[joint]] += carries[joint + 1]
        self._carries = carries[1 : robot.dof + 1]

    def holding_torques(self, pose: Array) -> Array:
        """What each of the arm's joints exerts to hold `pose`, shape (joints,), in N m or N."""
        dof = self._kinematics.dof
        frames = self._kinematics.frames(pose[None])[0]
        carried = self._carries @ np.einsum("fij,fj->fi", frames, self._moments)
        axes, origins, mass = frames[1 : dof + 1, :3, 2], frames[1 : dof + 1, :3, 3], carried[:, 3]
        x, y, _ = (carried[:, :3] - mass[:, None] * origins).T
        turning, sliding = axes[:, 0] * y - axes[:, 1] * x, axes[:, 2] * mass
        return GRAVITY * np.where(self._kinematics.tree.slides[:dof], sliding, turning)
