"""A simulated stack that an env starts for itself, and that no other can see."""

import sys
from pathlib import Path

from armgym.core import Setup
from armgym.forks import TemporaryFolder
from armgym.paths import LAUNCH
from armgym.process import Child
from armgym.ros.domains import free_domain
from armgym.ros.stack_files import write_stack
from armgym.sim.gazebo.transport import transport_variables


class PrivateStack:
    """The shipped launch file, on a ROS domain and a Gazebo partition that nothing else uses.

    Attributes:
        domain: Its ROS domain.
        child: `ros2 launch`, with all that it started.
    """

    def __init__(self, setup: Setup) -> None:
        self.domain, self._lock = free_domain()
        self._folder = TemporaryFolder()
        folder = Path(self._folder.name)
        write_stack(folder, setup, transport_variables(given={}))
        command = ["ros2", "launch", "--noninteractive", str(LAUNCH / "arm.launch.py")]
        environment = {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_LOG_DIR": str(folder),
            "ARMGYM_PYTHON": sys.executable,
            "PYTHONUNBUFFERED": "1",
        }
        self.child = Child("the ROS stack", [*command, f"stack:={folder}"], environment)

    def close(self) -> None:
        """End every process of it."""
        self.child.close()
        self._folder.cleanup()
        self._lock.close()
