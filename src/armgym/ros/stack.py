"""What a stack is: the settings that its processes share, and the terms that it offers an env."""

import argparse
import contextlib
import hashlib
import json
import logging
import math
import os
from dataclasses import dataclass
from typing import Any

from armgym.core import Setup
from armgym.settings.config import Config
from armgym.settings.options import Options

HARDWARE = ("gazebo", "mock", "driver", "embedded")
"""Under ros2_control: Gazebo, mock components or xs_sdk. `embedded` is Gazebo without it."""


@dataclass(frozen=True)
class Stack:
    """The settings of one stack, which the launch file hands to each process."""

    setup: Setup
    hardware: str

    @staticmethod
    def parser(description: str | None) -> argparse.ArgumentParser:
        """The command line that those processes share."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("hardware", choices=HARDWARE)
        parser.add_argument("options", type=json.loads, help="the env's arguments, as JSON")
        return parser

    @classmethod
    def parsed(cls, arguments: argparse.Namespace) -> "Stack":
        """The stack that a command line describes."""
        logging.getLogger(Config.__module__).setLevel(logging.ERROR)  # a task's keys are no news
        given = dict(arguments.options)
        with contextlib.suppress(KeyError, ValueError, ZeroDivisionError):  # `Options` says why
            given["action_cycle_time"] = 1 / float(given["environment_loop_rate"])
        options = Options.checked(given, "launch arguments")
        return cls(Setup.load(options), arguments.hardware)

    @property
    def namespace(self) -> str:
        """Of the arm node, the driver and the joint states."""
        return namespace(self.setup)

    @property
    def control_namespace(self) -> str:
        """Of the controllers and the guard. A real arm's differs, so no simulation can reach it."""
        return f"{self.namespace}/real" if self.setup.options.real else self.namespace


def namespace(setup: Setup) -> str:
    """The absolute ROS namespace of a setup's arm."""
    return "/" + (setup.options.namespace or setup.robot.name).strip("/")


def how_to_join(stack: Stack, domain: int) -> str:
    """The call that attaches an env to `stack`, for its launch to print."""
    options = stack.setup.options
    arguments = ["allow_real_motion=True"] if options.real else ["attach=True"]
    arguments += ["realtime_mode=True"] * (options.realtime_mode and not options.real)
    if stack.namespace != f"/{stack.setup.robot.name}":
        arguments.append(f"namespace={stack.namespace!r}")
    for name in ("robot", "config", "environment_loop_rate", "action_speed"):
        if (value := getattr(options, name)) != type(options).model_fields[name].default:
            arguments.append(f"{name}={value!r}")
    env = f"armgym:RX200Reacher{'Real' if options.real else 'Sim'}-v0"
    how = f"With ROS_DOMAIN_ID={domain}, join it by gymnasium.make({env!r}, {', '.join(arguments)})"
    if stack.hardware == "gazebo" and "GZ_PARTITION" in os.environ:
        how += f". Gazebo is on GZ_PARTITION={os.environ['GZ_PARTITION']}"
    return how


def terms(setup: Setup) -> dict[str, Any]:
    """All that an env and a stack have to agree on, as plain data."""
    robot, options = setup.robot, setup.options
    shape = (robot.kinematics.tree.origin, robot.lower, robot.upper, robot.speed)
    digest = hashlib.sha256(repr([(part.round(6) + 0).tolist() for part in shape]).encode())
    return {
        "real": options.real,
        "robot": f"{robot.name} ({digest.hexdigest()[:8]})",
        "robot_file": str(robot.path),
        "realtime_mode": options.realtime_mode,
        "environment_loop_rate": options.environment_loop_rate,
        "action_speed": options.move_time,
        "camera": setup.camera and setup.camera.model_dump(mode="json"),
        "config": setup.config.model_dump(mode="json", include=set(Config.model_fields)),
    }


def disagreement(env: dict[str, Any], stack: dict[str, Any]) -> str | None:
    """Why a stack must refuse an env, or `None`. An env may be stricter, never looser."""
    if env["real"] != stack["real"]:
        kinds = ("a real arm", "Sim") if stack["real"] else ("a simulation", "Real")
        return "this stack is {}, and the env has a {} id".format(*kinds)
    ours, theirs = stack["config"], env["config"]
    problems = [
        f"{key} is {env[key]} in the env and {stack[key]} in the stack"
        for key in ("robot", "realtime_mode", "environment_loop_rate", "action_speed")
        if env[key] != stack[key]
    ]
    if theirs["gazebo_time_step"] not in (None, ours["gazebo_time_step"]) and not env["real"]:
        problems.append("the stack has another gazebo_time_step")
    problems += [
        f"the env does not know of the obstacle {box['name']!r}"
        for box in ours["obstacles"]
        if box not in theirs["obstacles"]
    ]
    if env["real"]:
        problems += [f"the env's {key} is looser than the stack's" for key in _looser(theirs, ours)]
    elif env["camera"]:
        have, want = stack["camera"], env["camera"]
        if not have or have | {"size": None} != want | {"size": None}:
            problems.append("the stack does not run the env's camera (see camera:=)")
    advice = "; give both the same arguments and configuration"
    return "; ".join(problems) + advice if problems else None


def _looser(env: dict[str, Any], stack: dict[str, Any]) -> list[str]:
    def least(config: dict[str, Any]) -> dict[str, list[float]]:
        """Each limit, turned so that more is safer."""
        return {
            "table_z + safety_z_margin": [config["table_z"] + config["safety_z_margin"]],
            "collision_margin": [config["collision_margin"]],
            "max_joint_delta": [-config["max_joint_delta"]],
            "max_ee_speed": [-config["max_ee_speed"]],
            "workspace_min": list(config["workspace_min"].values()),
            "workspace_max": [-value for value in config["workspace_max"].values()],
            "min_joint_pos": config["min_joint_pos"] or [],
            "max_joint_pos": [-value for value in config["max_joint_pos"] or []],
        }

    offered = least(env)
    return [
        key
        for key, needed in least(stack).items()
        if any(
            a < b for a, b in zip(offered[key] or [-math.inf] * len(needed), needed, strict=False)
        )
    ]
