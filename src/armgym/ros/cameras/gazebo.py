"""Gazebo's own cameras, with their ROS topics and TF frames."""

import math
import os
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import rclpy
import yaml
from ament_index_python import get_package_prefix
from geometry_msgs.msg import TransformStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from tf2_ros import StaticTransformBroadcaster
from tf_transformations import quaternion_from_euler

from armgym import folders
from armgym.core import Setup
from armgym.errors import DeadlineError
from armgym.model.camera import Camera, info_topic
from armgym.paths import CONFIG
from armgym.process import Child
from armgym.ros.cameras import sensors
from armgym.ros.cameras.feed import EVERY_FRAME, HISTORY
from armgym.sim.gazebo.sdf import SdfWorld
from armgym.sim.gazebo.server import Server
from armgym.variables import environment

START_TIMEOUT = 45.0
"""Seconds for the renderer to start and the first frames to cross the bridge."""

WARM_FRAMES = 2
"""Frames of each topic that have to arrive at the start. The first can be off the period."""

POLL = 0.05

_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_OPTICAL_RPY = (-math.pi / 2, 0, -math.pi / 2)


class GazeboCameras:
    """Adds `setup.cameras` to a visible `scene`, and starts one bridge for them.

    After `start`, each whole loop period of simulated time ends with frames stamped with it.
    """

    def __init__(self, node: Any, setup: Setup, scene: SdfWorld) -> None:
        assert scene.visible, "a camera needs a visible scene"
        cameras, base_link = list(setup.cameras.values()), setup.robot.kinematics.base_link
        self._node = node
        self._image_topics = [name for one in cameras for name in (one.rgb_topic, one.depth_topic)]
        self._ticks = sensors.add_cameras(scene, cameras, setup.options.period)
        self._config = tempfile.NamedTemporaryFile("w", suffix=".yaml")  # noqa: SIM115
        routes = [route for index, one in enumerate(cameras) for route in _routes(index, one)]
        yaml.safe_dump(routes, self._config)
        self._bridge = _start_bridge(self._image_topics, self._config.name, node.get_namespace())
        self._tf = StaticTransformBroadcaster(node)
        self._tf.sendTransform([frame for one in cameras for frame in _frames(one, base_link)])

    def start(self, server: Server) -> None:
        """Run whole loop periods until frames come through. Gazebo draws only for a subscriber."""
        context = self._node.context
        probe = rclpy.create_node(
            "_camera_probe",
            namespace=self._node.get_namespace(),
            context=context,
            use_global_arguments=False,
            start_parameter_services=False,
        )
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(probe)
        seen: dict[str, list[Any]] = {topic: [] for topic in self._image_topics}
        for topic, frames in seen.items():
            probe.create_subscription(Image, topic, frames.append, EVERY_FRAME, raw=True)
        deadline = time.monotonic() + START_TIMEOUT
        try:
            while silent := [topic for topic, frames in seen.items() if len(frames) < WARM_FRAMES]:
                self.check()
                if time.monotonic() > deadline:
                    problem = f"Gazebo sent no frames to {silent[0]} in {START_TIMEOUT:g} s"
                    raise DeadlineError(self._bridge.explain(problem))
                with environment(folders.gazebo_home()):  # Ogre starts, and opens its log
                    server.run(self._ticks)
                for _ in seen:
                    executor.spin_once(POLL)
        finally:
            executor.shutdown()
            probe.destroy_node()

    def check(self) -> None:
        """Raise `BackendError` if the bridge has ended."""
        self._bridge.check()

    def close(self) -> None:
        """End the bridge and withdraw the frames. It can be called twice."""
        self._bridge.close()
        self._config.close()
        self._node.destroy_publisher(self._tf.pub_tf)


def _routes(index: int, camera: Camera) -> list[dict[str, Any]]:
    """The bridge's entries for one camera. Each image topic has its `camera_info` beside it."""
    images = {camera.rgb_topic: "image", camera.depth_topic: "depth_image"}
    infos = {info_topic(topic): "camera_info" for topic in images}
    return [
        {
            "ros_topic_name": topic,
            "gz_topic_name": f"{sensors.topic(index)}/{source}",
            "ros_type_name": f"sensor_msgs/msg/{kind}",
            "gz_type_name": f"gz.msgs.{kind}",
            "direction": "GZ_TO_ROS",
            "publisher_queue": HISTORY,
        }
        for kind, topics in (("Image", images), ("CameraInfo", infos))
        for topic, source in topics.items()
    ]


def _start_bridge(image_topics: Iterable[str], config: str, namespace: str) -> Child:
    program = Path(get_package_prefix("ros_gz_bridge"), "lib/ros_gz_bridge/parameter_bridge")
    # The bridge reads its configuration on the first heartbeat, which is in milliseconds.
    parameters = {"config_file": config, "subscription_heartbeat": 100}
    for topic in image_topics:
        parameters[f"qos_overrides.{topic}.publisher.durability"] = "transient_local"
    command = [
        str(program),
        "--ros-args",
        "-r",
        "__node:=camera_bridge",
        "-r",
        f"__ns:={namespace}",
    ]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={value}"]
    profile = os.environ.get(_PROFILE, str(CONFIG / "bridge_fastdds.xml"))
    return Child("the camera's bridge", command, {_PROFILE: profile})


def _frames(camera: Camera, base_link: str) -> list[Any]:
    frames = []
    for parent, child, position, rpy in (
        (camera.link or base_link, camera.frame, camera.position, camera.rpy),
        (camera.frame, camera.optical_frame, (0, 0, 0), _OPTICAL_RPY),
    ):
        frame = TransformStamped(child_frame_id=child)
        frame.header.frame_id = parent
        offset, turn = frame.transform.translation, frame.transform.rotation
        offset.x, offset.y, offset.z = map(float, position)
        turn.x, turn.y, turn.z, turn.w = map(float, quaternion_from_euler(*rpy))
        frames.append(frame)
    return frames
