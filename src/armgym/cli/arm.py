"""`armgym stop`, `recover`, `park` and `doctor`: commands for a real arm."""

import argparse
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from armgym import requirements
from armgym.errors import ConfigError, MissingDependencyError
from armgym.ros.real import stop_socket

_COMMANDS = {
    "stop": ("make the real arm hold until it is recovered", "The arm holds, with its torque on."),
    "recover": ("clear the real arm's fault; nothing moves", "The arm is ready."),
    "park": ("move the real arm to its sleep pose", "The arm is parked. It can be switched off."),
}


def add_commands(commands: Any) -> None:
    """Add `stop`, `recover`, `park` and `doctor`."""
    for name, (purpose, done) in _COMMANDS.items():
        parser = commands.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("--namespace", default="rx200", help="default: %(default)s")
        parser.set_defaults(run=partial(_run, name, done))
    purpose = "check a real arm's set-up, without moving it"
    parser = commands.add_parser("doctor", help=purpose, description=purpose)
    parser.add_argument("--robot", default="rx200", help="a robot's name or its file")
    parser.add_argument("--namespace", help="default: the robot's name")
    parser.add_argument("--port", type=Path, help="default: the motor file's, /dev/ttyDXL")
    parser.add_argument("--motor-configs", default="", metavar="FILE", help="default: the vendor's")
    parser.set_defaults(run=_doctor)


def _run(name: str, done: str, parsed: argparse.Namespace) -> None:
    namespace = "/" + parsed.namespace.strip("/")
    if not (name == "stop" and stop_socket.send_stop(namespace)):
        if advice := requirements.missing_for_client():
            raise MissingDependencyError(advice)
        from armgym.ros.real import commands

        (_park if name == "park" else getattr(commands, name))(namespace)
    print(done)


def _park(namespace: str) -> None:
    from armgym import backends
    from armgym.core import InitialState
    from armgym.robot.homing import Homing
    from armgym.ros.real.commands import setup_of

    setup = setup_of(namespace)
    if setup.robot.sleep is None:
        raise ConfigError(f"{setup.robot.path} has no `sleep` pose to park in")
    with closing(backends.start(setup)) as arm, closing(Homing(setup)) as homing:
        homing.reset(arm, InitialState(setup.robot.sleep[None]))


def _doctor(parsed: argparse.Namespace) -> int:
    from armgym.core import Setup
    from armgym.ros.real.doctor import examine
    from armgym.settings.options import Options

    arguments = {"robot": parsed.robot, "namespace": parsed.namespace, "real": True}
    setup = Setup.load(Options.checked(arguments, "arguments"))
    failed = False
    for finding in examine(setup, parsed.motor_configs, parsed.port):
        print(finding, flush=True)
        failed |= not finding.passed
    return int(failed)
