"""Any task's arm in Gazebo Harmonic under ros2_control. An env joins it with `attach=True`."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.substitutions import IfElseSubstitution, LaunchConfiguration

FLAGS = {
    "gui": "Open Gazebo's viewer",
    "realtime": "Run on the wall clock, not in lock-step",
    "use_mock_hardware": "No Gazebo; always in real time",
    "demo": "Also run the task's scripted expert, or for reach the scripted reacher",
}


def generate_launch_description():
    argument = DeclareLaunchArgument
    hardware = IfElseSubstitution(LaunchConfiguration("use_mock_hardware"), "mock", "gazebo")
    return LaunchDescription(
        [
            argument("id", description="A simulated id, or module:Id for one of your own"),
            argument("servos", default_value="", description="ideal or compliant, as `servos=`"),
            argument("camera", default_value="", description="A name or file, or [kinect,wrist]"),
            *(
                argument(name, default_value="false", description=about, choices=["true", "false"])
                for name, about in FLAGS.items()
            ),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("arm.launch.py")),
                launch_arguments={"hardware": hardware}.items(),
            ),
        ]
    )
