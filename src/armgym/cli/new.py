"""`armgym new`: write the package of a new task or robot."""

import argparse
from pathlib import Path
from typing import Any

from armgym.templates.package import Package


def add_commands(commands: Any) -> None:
    """Add `new task` and `new robot`."""
    new = commands.add_parser("new", help="write the package of a new task or robot")
    kinds = new.add_subparsers(title="kinds", metavar="KIND", required=True)
    task = kinds.add_parser("task", help="a task, for simulation and the real arm")
    robot = kinds.add_parser("robot", help="an arm, from its URDF or xacro")
    for parser, run in ((task, _task), (robot, _robot)):
        parser.add_argument("name", metavar="NAME", help="the package, which is written to ./NAME/")
        parser.set_defaults(run=run)

    task.add_argument("--goal", action="store_true", help="with goal-conditioned ids, for HER")
    task.add_argument("--object", action="store_true", help="with a cube and the gripper")
    robot.add_argument("--urdf", type=Path, required=True, metavar="FILE", help="URDF or xacro")
    robot.add_argument("--ee-link", required=True, metavar="LINK", help="the end effector")
    for flag, metavar, about in (
        ("--xacro-arg", "NAME=VALUE", "an argument of the xacro file"),
        ("--package", "NAME=FOLDER", "a ROS package that is neither installed nor beside FILE"),
    ):
        robot.add_argument(
            flag, type=_pair, action="append", default=[], metavar=metavar, help=f"{about} (repeat)"
        )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.removesuffix(":"), value  # xacro's own spelling is NAME:=VALUE


def _task(parsed: argparse.Namespace) -> None:
    from armgym.templates.task import write_task

    package = Package(parsed.name, Path())
    _announce(package, write_task(package, parsed.goal, parsed.object), "task.py")


def _robot(parsed: argparse.Namespace) -> None:
    from armgym.templates.robot import write_robot

    package = Package(parsed.name, Path())
    packages = {name: Path(folder).expanduser() for name, folder in parsed.package}
    id = write_robot(package, parsed.urdf, parsed.ee_link, dict(parsed.xacro_arg), packages)
    _announce(package, id, "robot.yaml")


def _announce(package: Package, id: str, file: str) -> None:
    print(
        f"Wrote {package.folder}/. Look for FILL IN in {package.source / file}.\n"
        f"  pip install -e ./{package.folder}\n"
        f"  pytest {package.folder}\n"
        f"  armgym train {package.name}:{id} --out runs/{package.name}"
    )
