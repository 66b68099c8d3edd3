"""Gazebo's camera as other ROS nodes see it."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.ros


@pytest.fixture(scope="module")
def seen():
    env = os.environ | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": uuid.uuid4().hex}
    command = [sys.executable, Path(__file__).with_name("host.py")]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def test_tf_and_camera_info_alone_locate_the_marker_in_each_periods_frame(seen):
    assert len(seen["infos"]) == 2
    for frame, width, height, matrix in seen["infos"]:
        assert (frame, width, height) == ("zed2_left_camera_optical_frame", 160, 120)
        for point, pixel in seen["shots"]:
            *scaled, depth = (
                np.reshape(matrix, (3, 3)) @ np.dot(seen["to_optical"], [*point, 1])[:3]
            )
            # Gazebo counts from the corner of a pixel, not from its centre.
            assert np.divide(scaled, depth) - 0.5 == pytest.approx(pixel, abs=0.5)


def test_a_bridge_that_dies_is_reported_and_closing_leaves_no_process(seen):
    assert seen["death"].startswith("the camera's bridge ended with exit code -9")
    assert seen["children"] == 0
