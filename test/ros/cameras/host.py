"""Host Gazebo's camera as the arm node does, and print what a ROS user sees, as JSON.

It has a process of its own because Ogre takes over the process's EGL display.
"""

import json
import os
import signal
import time

import gymnasium
import numpy as np
import psutil
import rclpy
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from tf2_ros import Buffer, TransformListener
from tf_transformations import quaternion_matrix

import armgym  # noqa: F401
from armgym.errors import BackendError
from armgym.ros.cameras.feed import CameraFeed
from armgym.ros.cameras.gazebo import GazeboCameras
from armgym.sim.gazebo.sdf import SdfWorld
from armgym.sim.gazebo.server import Server

TICK, TICKS = 1 / 120, 4  # 30 Hz: a period that Gazebo's sensors cannot count in milliseconds
INFOS = "/rx200/zed2/left/camera_info", "/rx200/zed2/depth/camera_info"


def main():
    arguments = {"observation_mode": "rgb", "environment_loop_rate": 30, "backend": "gazebo"}
    env = gymnasium.make("RX200Zed2ReacherSim-v0", config={"image_size": (160, 120)}, **arguments)
    setup = env.unwrapped.arm.setup
    rclpy.init()
    node = rclpy.create_node("host")

    def wait(condition, seconds, what):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, what
            rclpy.spin_once(node, timeout_sec=0.02)

    scene = SdfWorld(setup, TICK, visible=True)
    camera = GazeboCameras(node, setup, scene)
    server = Server(scene)
    server.run(TICKS - 1)
    camera.start(server)

    infos, tree = {}, Buffer()
    listener = TransformListener(tree, node)  # noqa: F841
    for topic in INFOS:
        node.create_subscription(CameraInfo, topic, lambda m, t=topic: infos.update({t: m}), 1)
    feed, shots = CameraFeed(node, setup.camera, False, wait), []
    while len(shots) < 10 or (len(infos) < len(INFOS) and len(shots) < 1000):
        point = [0.25, (0.15, -0.15, -0.1)[len(shots) % 3], 0.2]
        server.run(TICKS - 1)
        server.entities.mark(np.array([point]))
        server.run(1)
        rgb = feed.frame(server.ticks * int(TICK * 1e9), exact=True).rgb[0].astype(int)
        row, column = np.argwhere(rgb[..., 0] > 2 * rgb[..., 1] + 20).mean(axis=0)
        shots.append((point, (column, row)))

    frames = infos[INFOS[0]].header.frame_id, "rx200/base_link", Time()
    wait(lambda: tree.can_transform(*frames), 30, "TF")
    transform = tree.lookup_transform(*frames).transform
    offset, turn = transform.translation, transform.rotation
    to_optical = quaternion_matrix([turn.x, turn.y, turn.z, turn.w])
    to_optical[:3, 3] = offset.x, offset.y, offset.z

    camera.check()
    bridge = next(p for p in psutil.Process().children() if p.name().startswith("parameter_b"))
    os.kill(bridge.pid, signal.SIGKILL)
    try:
        wait(camera.check, 30, "the bridge's end")
    except BackendError as error:
        death = str(error)
    camera.close()
    camera.close()
    server.close()
    seen = {
        "shots": shots,
        "to_optical": to_optical.tolist(),
        "infos": [(m.header.frame_id, m.width, m.height, list(m.k)) for m in infos.values()],
        "death": death,
        "children": len(psutil.Process().children()),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
