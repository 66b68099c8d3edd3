"""`real.launch.py` with the reach task."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration


def generate_launch_description():
    file, id = str(Path(__file__).with_name("real.launch.py")), "RX200ReacherReal-v0"
    return LaunchDescription(
        [
            DeclareLaunchArgument("id", default_value=id, description="The task"),
            IncludeLaunchDescription(file, launch_arguments=[("id", LaunchConfiguration("id"))]),
        ]
    )
