"""Turn a launch file's arguments into the files of a stack. `arm.launch.py` runs this.

It is the only part of a launch that knows the task, and for a real arm it makes the checks that
come before anything starts.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from armgym import requirements
from armgym.core import Setup
from armgym.envs.catalogue import find
from armgym.errors import ArmGymError, ConfigError, MissingDependencyError
from armgym.ros import domains
from armgym.ros.real import preflight
from armgym.ros.real.dynamixel.motor_file import MotorFile
from armgym.ros.stack import DRIVERS, namespace
from armgym.ros.stack_files import describe, dump, write_stack
from armgym.ros.stack_spec import StackSpec
from armgym.settings.checking import Positive, Settings, parse_yaml
from armgym.sim.gazebo.transport import transport_variables
from armgym.tasks.base import Task
from armgym.tasks.loading import task_class
from armgym.tasks.reach import Reach

# The launch arguments that are arguments of the env, and the env's names for them
_OF_THE_ENV = {
    "robot": "robot",
    "namespace": "namespace",
    "config": "config",
    "servos": "servos",
    "loop_rate": "environment_loop_rate",
    "action_speed": "action_speed",
}

_REACHER_ID = "RX200ReacherGoalSim-v0"  # the one that the scripted reacher makes


class _Rate(Settings):
    loop_rate: Positive


def prepare(folder: Path, given: Mapping[str, str]) -> None:
    """Write the stack that the launch arguments ask for. Those that are empty are left out."""
    hardware, real = given["hardware"], given["hardware"] in DRIVERS
    arguments: dict[str, Any] = {
        ours: given[key] for key, ours in _OF_THE_ENV.items() if key in given
    }
    if not real and (hardware == "mock" or given["realtime"] == "true"):
        arguments["realtime_mode"] = True
    setup = _setup(given, arguments, real)
    if given.get("demo") == "true":
        dump(folder / "demo.yaml", _demo_flags(given, arguments, setup))

    parameters = {key: given[key] for key in ("discovery", "tracking_tolerance") if key in given}
    environment = {}
    message = _how_to_join(given["id"], arguments, real)
    if hardware == "gazebo":
        environment = transport_variables()
        message += f". Gazebo is on GZ_PARTITION={environment['GZ_PARTITION']}"
    if real:
        parameters |= _prepare_driver(folder, setup, given)
    else:
        preflight.refuse_simulation_beside_driver(namespace(setup))
    write_stack(folder, setup, environment, hardware=hardware, ready_message=message, **parameters)


def _setup(given: Mapping[str, str], arguments: Mapping[str, Any], real: bool) -> Setup:
    values = {**find(given["id"]).kwargs, **arguments}
    if values["real"] != real:
        kind, file = ("a real arm's", "real") if values["real"] else ("a simulated", "sim")
        raise ConfigError(f"{given['id']} is {kind} id: launch it with {file}.launch.py")
    task = task_class(values.pop("task"))
    if "loop_rate" in given:  # a stack has loop periods, and no steps
        rate = _Rate.checked({"loop_rate": given["loop_rate"]}, "launch arguments").loop_rate
        values["action_cycle_time"] = 1 / rate
    if camera := given.get("camera"):
        cameras = parse_yaml(camera.encode(), "camera:=") if camera.startswith("[") else camera
        values |= {"camera": cameras, "observation_mode": "rgbd+state"}
    if not real:
        values |= {
            "backend": "ros2",
            "gazebo_gui": given["gui"] == "true" and given["hardware"] == "gazebo",
        }
    options = task.options_type.checked(values, "launch arguments")
    return Setup.load(options, task.config_type, 1, task.scene)


def _demo_flags(given: Mapping[str, str], arguments: Mapping[str, Any], stack: Setup) -> list[str]:
    """The options of `armgym demo` for this stack, or a `ConfigError` if no demo can run on it."""
    id, task = given["id"], task_class(find(given["id"]).kwargs["task"])
    passed = {**arguments, "namespace": namespace(stack), "robot": str(stack.robot.path)}
    if stack.scene.objects and given["hardware"] == "mock":
        raise ConfigError(f"demo:=true needs Gazebo for {id}: mock hardware moves no objects")
    if task.expert is not Task.expert:
        who, flags = "the scripted expert", [f"--id={id}"]
        if "true" in (given["gui"], given["rviz"]) and not stack.options.realtime_mode:
            flags.append("--slow")
    elif issubclass(task, Reach):
        who, flags, id = "the scripted reacher", [], _REACHER_ID
        taken = passed.keys() & {"namespace", "robot", "config", "realtime_mode"}
        passed = {key: passed[key] for key in sorted(taken)}
    else:
        raise ConfigError(f"demo:=true has nothing to run: {task.__name__} defines no `expert`")

    try:
        env = _setup({"id": id, "gui": "false"}, passed, real=False)
        why = StackSpec.of(stack).refusal(StackSpec.of(env))
    except ConfigError as error:
        why = str(error)
    if why:
        raise ConfigError(f"demo:=true runs {who}, whose env does not fit this stack: {why}")
    flags += ["--realtime"] if passed.pop("realtime_mode", False) else []
    names = {ours: key.replace("_", "-") for key, ours in _OF_THE_ENV.items()}
    return [*flags, *(f"--{names[key]}={value}" for key, value in passed.items())]


def _how_to_join(id: str, arguments: Mapping[str, Any], real: bool) -> str:
    numbers = {
        k: float(v) for k, v in arguments.items() if k in ("environment_loop_rate", "action_speed")
    }
    keywords = {"allow_real_motion" if real else "attach": True, **arguments, **numbers}
    call = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
    id = id if ":" in id else f"armgym:{id}"
    return f"With ROS_DOMAIN_ID={domains.current()}, join it by gymnasium.make({id!r}, {call})"


def _prepare_driver(folder: Path, setup: Setup, given: Mapping[str, str]) -> dict[str, str]:
    """Write the driver's files, refuse what would be unsafe, and return the guard's parameters."""
    robot, hardware, starts = setup.robot, given["hardware"], given["start_driver"] == "true"
    if advice := requirements.missing_for_real_arm(interbotix=hardware != "forward_controller"):
        raise MissingDependencyError(advice)
    if given["use_bench"] == "true" and robot.name != "rx200":
        raise ConfigError(f"the bench is an rx200, and cannot stand in for {robot.name}")
    preflight.refuse_second_stack(namespace(setup))
    if starts:
        preflight.refuse_second_driver(namespace(setup), given["discovery"] == "LOCALHOST")

    if hardware == "forward_controller":
        (folder / "driver.urdf").write_text(describe(setup, "mock"), "utf-8")
        joints = {"ros__parameters": {"joints": list(robot.joints[: robot.dof])}}
        dump(folder / "driver.yaml", {"/**/position_controller": joints})
        return {}
    motors = MotorFile.find(robot.name, given.get("motor_configs", ""))
    port = Path(given.get("port", motors.port)).absolute()
    if starts and hardware == "xs_sdk":
        preflight.refuse_unready_arm(port, motors, robot)
    (folder / "motors").mkdir()
    copy = dump(folder / "motors" / motors.path.name, {**motors.values, "port": str(port)})
    return {"motor_configs": str(copy)}


def main() -> int:
    """Usage: python -m armgym.launching FOLDER [NAME:=VALUE...]"""
    folder, *words = sys.argv[1:]
    pairs = (word.partition(":=") for word in words)
    try:
        prepare(Path(folder), {name: value for name, _, value in pairs if value})
    except ArmGymError as error:
        print(f"armgym: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
