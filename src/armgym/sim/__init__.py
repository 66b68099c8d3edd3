"""The simulators that run without ROS. Each is imported only when it starts."""

from armgym.core import Backend, Setup
from armgym.sim import gazebo


def start(name: str, setup: Setup) -> Backend:
    """Start `"gazebo"` or `"mujoco"` in this process."""
    if name == "gazebo":
        return gazebo.start(setup)
    from armgym.sim.mujoco.backend import MujocoBackend

    return MujocoBackend(setup)
