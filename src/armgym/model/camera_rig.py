"""An env's cameras together, mounted on its robot."""

from collections.abc import Container, Mapping
from typing import NamedTuple

import numpy as np

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.model.camera import Camera, info_topic
from armgym.model.robot import Robot


class Carrier(NamedTuple):
    """The body that a simulator attaches a camera to. Simulators merge links that are fixed.

    Attributes:
        joint: The last joint that moves the camera, or `None` if none does.
        link: That joint's child, or the base.
        pose: The camera's in that link's frame, shape (4, 4).
    """

    joint: str | None
    link: str
    pose: Array


def load_rig(
    sources: Mapping[str, str], robot: Robot, size: tuple[int, int] | None
) -> dict[str, Camera]:
    """The cameras by name, from what `Camera.load` takes for each. All have frames of `size`."""
    cameras = {}
    for name, source in sources.items():
        camera = _mounted(Camera.load(source, size), robot, source)
        cameras[name] = camera.with_frames_unlike(robot.kinematics.links)
    _refuse_shared_ros_names(cameras)
    return cameras


def carrier(camera: Camera, robot: Robot, moving: Container[int]) -> Carrier:
    """Where a camera goes in a simulator that has the joints `moving`, and the rest at home."""
    kinematics = robot.kinematics
    mount = camera.link or kinematics.base_link
    frame = kinematics.links[mount][0]
    while frame and frame - 1 not in moving:
        frame = int(kinematics.tree.parent[frame - 1])
    link = next(name for name, (own, _) in kinematics.links.items() if own == frame)
    poses = kinematics.link_poses(robot.home[None])
    offset = np.linalg.inv(poses[link][0]) @ poses[mount][0]
    return Carrier(robot.joints[frame - 1] if frame else None, link, offset @ camera.pose)


def _mounted(camera: Camera, robot: Robot, source: str) -> Camera:
    """The same camera, with `end_effector` turned into a link of this robot."""
    kinematics = robot.kinematics
    if camera.end_effector:
        tool = np.linalg.inv(kinematics.ee_mount) @ robot.tool.mount[0]
        return camera.placed(robot.profile.ee_link, tool @ camera.pose)
    if camera.link is not None and camera.link not in kinematics.links:
        raise ConfigError(f"camera {source}: {unknown('link', camera.link, kinematics.links)}")
    return camera


def _refuse_shared_ros_names(cameras: Mapping[str, Camera]) -> None:
    """On every backend, so that cameras that work in MuJoCo also work on ROS."""
    owners: dict[str, str] = {}
    for name, camera in cameras.items():
        own = [camera.rgb_topic, camera.depth_topic]
        drivers = filter(None, (camera.driver_rgb_topic, camera.driver_depth_topic))
        used = [f"the TF frame {frame}" for frame in (camera.frame, camera.optical_frame)]
        used += [f"the topic {topic}" for topic in (*own, *drivers, *map(info_topic, own))]
        for what in used:
            if owners.setdefault(what, name) != name:
                raise ConfigError(
                    f"the cameras {owners[what]} and {name} both use {what}: give each its own "
                    "frame, and topics in a namespace of its own"
                )
