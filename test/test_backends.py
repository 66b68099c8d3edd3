"""One contract, for every backend."""

import pytest

from support.contract import BackendContract


class TestMujoco(BackendContract):
    arguments = {"backend": "mujoco"}  # noqa: RUF012


@pytest.mark.gazebo
class TestGazebo(BackendContract):
    arguments = {"backend": "gazebo"}  # noqa: RUF012


@pytest.mark.ros
class TestRos2(BackendContract):
    arguments = {"backend": "ros2"}  # noqa: RUF012
