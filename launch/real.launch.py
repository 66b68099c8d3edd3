"""Any task's real arm, behind the guard. Read docs/real-arm.md first. Launching moves nothing."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)

# Each way to get a driver: the guard's adapter for it, and what it means
WAYS = {
    "arm_is_resting": ("xs_sdk", "Start xs_sdk, once the arm is seen to lie in its sleep pose"),
    "join_driver": ("xs_sdk", "Use an xs_sdk that already runs"),
    "use_bench": ("xs_sdk", "Start xs_sdk on an emulated arm"),
    "use_sim": ("xs_sdk_sim", "The vendor's xs_sdk_sim in place of xs_sdk"),
    "use_mock_hardware": ("forward_controller", "ros2_control's mock components as the driver"),
}
OPTIONAL = {
    "bench": "A file of settings for the emulated arm",
    "port": "The serial port; by default, the motor file's",
    "motor_configs": "xs_sdk's motor file; by default, the vendor's",
    "tracking_tolerance": "Radians that a still joint may be from its command; 0.03 by default",
}


def generate_launch_description():
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("id", description="A real id, or module:Id for one of your own"),
            *(
                argument(name, default_value="false", description=about, choices=["true", "false"])
                for name, (_, about) in WAYS.items()
            ),
            *(
                argument(name, default_value="", description=text)
                for name, text in OPTIONAL.items()
            ),
            OpaqueFunction(function=choose_driver),
            IncludeLaunchDescription(str(Path(__file__).with_name("arm.launch.py"))),
        ]
    )


def choose_driver(context):
    given = context.launch_configurations
    chosen = [way for way in WAYS if given[way] == "true"]
    if not chosen:
        raise RuntimeError(
            "starting the driver cuts the motors' torque, and a raised arm falls: lay it in its "
            "sleep pose and pass arm_is_resting:=true, join a running driver with "
            "join_driver:=true, or rehearse with use_bench:=true"
        )
    if len(chosen) > 1:
        raise RuntimeError(f"{' and '.join(chosen)} exclude each other: pass one")
    if given["bench"] and chosen != ["use_bench"]:
        raise RuntimeError(f"bench:= needs use_bench:=true, not {chosen[0]}:=true")
    return [
        SetLaunchConfiguration("hardware", WAYS[chosen[0]][0]),
        SetLaunchConfiguration("start_driver", str(chosen != ["join_driver"]).lower()),
        SetLaunchConfiguration("demo", "false"),
    ]
