"""Read, command and place the arms and the scene of a running world."""

import math
from typing import Any

import numpy as np
from gz import math7, sim8

from armgym.arrays import Array
from armgym.core import State
from armgym.model.servos import moving_joints
from armgym.sim.gazebo.sdf import OBJECT_JOINTS, SdfWorld

SINK = 1e-5
"""Metres by which a reset lowers an object, so that it touches what it lies on from the start."""

FOLLOWING = 0.5
"""The share of its error that the second finger makes up in a tick."""


class Entities:
    """Commands and placements take effect in the next tick.

    Attributes:
        moving: The indices of the joints that Gazebo has, among the robot's.
        joints: Those joints of each arm, as `gz.sim8.Joint`s.
    """

    def __init__(self, ecm: Any, world: SdfWorld) -> None:
        setup, arms = world.setup, range(len(world.arms))
        self._ecm, self._bases, self._gripper = ecm, world.bases, setup.robot.gripper
        self.moving = moving_joints(setup.robot, setup.compliant)
        names = [setup.robot.joints[index] for index in self.moving]
        self.joints = [self._joints(f"arm_{arm}", names) for arm in arms]
        self._every_joint = [joint for arm in self.joints for joint in arm]
        self._columns = np.array(self.moving)
        self._rest = np.array([np.tile(setup.robot.home, (len(arms), 1))] * 2) * [[[1]], [[0]]]

        scene = setup.scene
        objects = range(len(scene.objects))
        others = range(objects.stop, len(scene.slots) - len(scene.markers) * (not world.visible))
        self._objects = [
            [self._joints(f"slot_{k}_{i}", OBJECT_JOINTS) for k in objects] for i in arms
        ]
        self._others = [[self.model(f"slot_{k}_{i}") for k in others] for i in arms]
        self._markers = [self.model(f"marker_{i}") for i in arms if world.visible]
        self._marked = np.full_like(world.bases, np.nan)

    def model(self, name: str) -> Any:
        """The `gz.sim8.Model` of that name."""
        return sim8.Model(sim8.World(sim8.world_entity(self._ecm)).model_by_name(self._ecm, name))

    def read(self) -> State:
        """The joints and the objects."""
        ecm, values = self._ecm, []
        for joint in self._every_joint:
            values += joint.position(ecm)
        for joint in self._every_joint:
            values += joint.velocity(ecm)
        both = self._rest.copy()
        both[:, :, self._columns] = np.array(values).reshape(2, len(self.joints), -1)
        if not self._objects[0]:
            return State(both[0], both[1])
        poses = [[self._pose(joints) for joints in arm] for arm in self._objects]
        return State(both[0], both[1], objects=np.array(poses))

    def command(self, velocities: Array) -> None:
        """Set the velocity of every joint in `joints`, for one tick alone."""
        ecm = self._ecm
        for joint, value in zip(self._every_joint, velocities.reshape(-1, 1).tolist(), strict=True):
            joint.set_velocity(ecm, value)

    def servo(self, references: list[float], rate: float) -> None:
        """Move the first arm's first joints at `rate` times their error, for one tick alone."""
        ecm = self._ecm
        for joint, reference in zip(self.joints[0], references, strict=False):
            joint.set_velocity(ecm, [rate * (reference - joint.position(ecm)[0])])

    def couple_fingers(self, tick: float) -> None:
        """Have the first arm's second finger follow its leader, for one tick alone.

        gz_ros2_control's own mimic joints crash, and two separate servos push an object sideways.
        """
        if self._gripper:
            ecm, (multiplier, offset) = self._ecm, self._gripper.coupling
            leader, follower = self.joints[0][-2:]
            error = leader.position(ecm)[0] * multiplier + offset - follower.position(ecm)[0]
            follower.set_velocity(ecm, [error * FOLLOWING / tick])

    def teleport(self, arm: int, position: Array, poses: Array | None = None) -> None:
        """Put one arm at rest at `position`, and its scene's slots at `poses`, shape (slots, 7)."""
        for joint, value in zip(self.joints[arm], position[self.moving].tolist(), strict=True):
            self._reset(joint, [value])
        rows = iter([] if poses is None else poses.tolist())
        for joints, (x, y, z, *quaternion) in zip(self._objects[arm], rows, strict=False):
            for joint, values in zip(
                joints, ([x], [y], [z - SINK], _turn(quaternion)), strict=True
            ):
                self._reset(joint, values)
        for model, (x, y, z, *vector, w) in zip(self._others[arm], rows, strict=False):
            where = math7.Pose3d(*(self._bases[arm] + (x, y, z)), w, *vector)
            model.set_world_pose_cmd(self._ecm, where)

    def mark(self, points: Array | None) -> None:
        """Move the markers, if anything can see them."""
        if self._markers and points is not None:
            for arm in np.flatnonzero((points != self._marked).any(axis=1)):
                where = math7.Pose3d(*(self._bases[arm] + points[arm]), 0, 0, 0)
                self._markers[arm].set_world_pose_cmd(self._ecm, where)
            self._marked[:] = points

    def _joints(self, model: str, names: Any) -> list[Any]:
        joints = [sim8.Joint(self.model(model).joint_by_name(self._ecm, name)) for name in names]
        for joint in joints:
            joint.enable_position_check(self._ecm, True)
            joint.enable_velocity_check(self._ecm, names is not OBJECT_JOINTS)
        return joints

    def _reset(self, joint: Any, position: list[float]) -> None:
        joint.reset_position(self._ecm, position)
        joint.reset_velocity(self._ecm, [0.0] * len(position))

    def _pose(self, joints: list[Any]) -> list[float]:
        *position, x, y, z = (value for joint in joints for value in joint.position(self._ecm))
        angle = math.hypot(x, y, z)
        scale = math.sin(angle / 2) / angle if angle else 0.0
        return [*position, x * scale, y * scale, z * scale, math.cos(angle / 2)]


def _turn(quaternion: list[float]) -> list[float]:
    """The rotation vector, which is a ball joint's position."""
    *vector, w = quaternion
    sine = math.hypot(*vector)
    return [part * 2 * math.atan2(sine, w) / sine if sine else 0.0 for part in vector]
