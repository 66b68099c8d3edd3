"""A simulated stack of an env's own, out of sight of every other."""

import json
import sys
import uuid
from pathlib import Path

from armgym.core import Setup
from armgym.forks import TemporaryFolder
from armgym.paths import LAUNCH
from armgym.process import Child
from armgym.ros.domains import LOCAL_ONLY, free_domain
from armgym.ros.stack import namespace, terms


class PrivateStack:
    """The shipped launch file, on a ROS domain and a Gazebo partition that nothing else uses.

    Attributes:
        domain: Its ROS domain.
        child: `ros2 launch`, with all that it started.
    """

    def __init__(self, setup: Setup) -> None:
        self.domain, self._lock = free_domain()
        self._folder = TemporaryFolder()
        config, options = Path(self._folder.name, "config.yaml"), setup.options
        config.write_text(json.dumps(terms(setup)["config"]))
        arguments = {
            "robot": setup.robot.path,
            "namespace": namespace(setup),
            "config": config,
            "loop_rate": options.environment_loop_rate,
            "action_speed": options.move_time,
            "realtime": str(options.realtime_mode).lower(),
            "gui": str(options.gazebo_gui).lower(),
        }
        if setup.camera:
            arguments["camera"] = options.camera
        command = ["ros2", "launch", "--noninteractive", str(LAUNCH / "reach_sim.launch.py")]
        command += [f"{name}:={value}" for name, value in arguments.items()]
        environment = LOCAL_ONLY | {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_LOG_DIR": self._folder.name,
            "GZ_PARTITION": f"armgym_{uuid.uuid4().hex}",
            "ARMGYM_PYTHON": sys.executable,
            "PYTHONUNBUFFERED": "1",
        }
        self.child = Child("the ROS stack", command, environment)

    def close(self) -> None:
        """End every process of it."""
        self.child.close()
        self._folder.cleanup()
        self._lock.close()
