"""Find out what is installed without importing it, and say in one line what to do if not."""

import os
from importlib.util import find_spec
from pathlib import Path

STACK_PACKAGES = (
    "ros2launch",
    "controller_manager",
    "joint_trajectory_controller",
    "joint_state_broadcaster",
    "robot_state_publisher",
    "gz_ros2_control",
    "tf_transformations",
)


NO_INTERBOTIX = "the Interbotix driver is not installed and sourced: see docs/real-arm.md"


def package_share(name: str) -> Path | None:
    """The share folder of a ROS package in the sourced workspaces."""
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if Path(prefix, "share/ament_index/resource_index/packages", name).exists():
            return Path(prefix, "share", name)
    return None


def missing_packages(*names: str) -> str | None:
    """How to install those of the ROS packages that are absent."""
    absent = [name for name in names if not package_share(name)]
    debs = " ".join(f"ros-jazzy-{name.replace('_', '-')}" for name in absent)
    return f"ROS packages are missing: run `sudo apt install {debs}`" if absent else None


def missing_gazebo() -> str | None:
    """How to get Gazebo Harmonic with its Python bindings."""
    if find_spec("gz") and all(map(find_spec, ("gz.sim8", "gz.math7", "sdformat14"))):
        return None
    if package_share("gz_sim_vendor"):
        return (
            "this Gazebo has no Python bindings: run `sudo apt update && sudo apt upgrade` "
            "to get ros-jazzy-gz-sim-vendor 0.0.13 or later"
        )
    return (
        "Gazebo Harmonic is not installed for this Python: use scripts/run with micromamba on "
        "PATH, or `conda install -c conda-forge gz-sim8 gz-tools2 gz-math7-python "
        "sdformat14-python`"
    )


def missing_for_client() -> str | None:
    """How to get what the env needs to talk to an arm node."""
    if not find_spec("rclpy"):
        return "ROS 2 is not sourced: run `source /opt/ros/jazzy/setup.bash`, or use scripts/run"
    if not package_share("armgym_ros"):
        return (
            "armgym_ros is not built and sourced: run `colcon build && source install/setup.bash`"
        )
    return None


def missing_for_real_arm(interbotix: bool = True) -> str | None:
    """How to get what a real arm's stack needs, with the vendor's driver or on mock hardware."""
    names = ["controller_manager", "joint_trajectory_controller", "robot_state_publisher"]
    names += ["joint_state_topic_hardware_interface"]
    names += [] if interbotix else ["joint_state_broadcaster", "position_controllers"]
    absent = interbotix and not all(map(package_share, ("interbotix_xs_msgs", "interbotix_xs_sdk")))
    return missing_for_client() or missing_packages(*names) or (NO_INTERBOTIX if absent else None)


def missing_for_stack() -> str | None:
    """How to get what a simulated stack needs."""
    return missing_for_client() or missing_packages(*STACK_PACKAGES) or missing_gazebo()
