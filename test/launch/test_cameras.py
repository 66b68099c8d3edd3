"""Several cameras on a launched stack, as an env and as any other ROS node see them."""

from contextlib import closing

import numpy as np
import pytest
import yaml

pytest.importorskip("launch_pytest")

from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from tf2_ros import Buffer, TransformListener
from tf_transformations import quaternion_matrix

from armgym.errors import BackendError
from armgym.process import Child
from armgym.ros.blocking_node import BlockingNode
from support.contact import make
from support.reach import PLAIN
from support.stacks import listen, own_domain

pytestmark = pytest.mark.ros

GOAL, RADIUS = (0.25, 0, 0.15), 0.02


def test_tf_and_camera_info_locate_the_marker_in_a_moving_cameras_frames(tmp_path):
    (config := tmp_path / "config.yaml").write_text(yaml.safe_dump({"image_size": [160, 120]}))
    command = ["ros2", "launch", "armgym_ros", "sim.launch.py", f"id:={PLAIN}"]
    command += ["camera:=[kinect,wrist]", f"config:={config}"]
    joining = {"backend": "ros2", "attach": True, "config": config, "observation_mode": "rgb"}
    with (
        own_domain(),
        closing(Child("the launch", command)),
        closing(BlockingNode("onlooker", "/")) as ros,
    ):
        tree = Buffer()
        listener = TransformListener(tree, ros.node)  # noqa: F841
        infos = listen(ros, CameraInfo, "/wrist_camera/rgb/camera_info")
        ros.wait(lambda: ros.node.count_publishers("/rx200/joint_states"), 120, "the stack")
        with (
            make(PLAIN, camera=["kinect", "zed2"], **joining) as env,
            pytest.raises(BackendError, match="does not run the env's camera zed2"),
        ):
            env.reset()

        with make(PLAIN, camera="wrist", delta_coeff=0.25, **joining) as env:  # one of the two
            env.reset(options={"goal": GOAL})
            pixels = []
            for _ in range(8):  # until the marker is in view, and clear of the fingers
                env.step(np.array((0, -0.25, 0.25, 0.62, 0), np.float32))
            for _ in range(3):
                rgb = env.step(np.array((0.2, 0, 0, 0, 0.2), np.float32))[0].astype(int)
                now = Time(nanoseconds=env.unwrapped.arm.backend.stamp_ns)
                ros.wait(lambda: infos, 30, "camera_info")
                frames = infos[-1].header.frame_id, "rx200/base_link", now
                ros.wait(lambda frames=frames: tree.can_transform(*frames), 30, "TF")
                transform = tree.lookup_transform(*frames).transform
                offset, turn = transform.translation, transform.rotation
                to_optical = quaternion_matrix([turn.x, turn.y, turn.z, turn.w])
                to_optical[:3, 3] = offset.x, offset.y, offset.z
                x, y, z, _ = to_optical @ (*GOAL, 1)
                middle = np.array([x, y]) * z / (z**2 - RADIUS**2)  # of a sphere's outline
                expected = np.reshape(infos[-1].k, (3, 3))[:2] @ (*middle, 1) - 0.5
                pixels.append(np.argwhere(rgb[..., 0] > 2 * rgb[..., 1] + 20).mean(axis=0)[::-1])
                assert pixels[-1] == pytest.approx(expected, abs=0.5)
            assert np.linalg.norm(np.diff(pixels, axis=0), axis=1).min() > 3
