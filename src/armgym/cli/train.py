"""`armgym train`: from an id to a run folder."""

import argparse
import contextlib
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from armgym import interrupts
from armgym.errors import BackendError, ConfigError


def add_commands(commands: Any) -> None:
    """Add `train`."""
    parser = commands.add_parser("train", help="train a policy", description=__doc__)
    add = parser.add_argument
    add("id", help="an id from `armgym list`, or module:Id")
    add("--out", required=True, type=Path, metavar="DIR", help="the run folder")
    add("--algo", dest="algorithm", type=str.lower, metavar="A", help="sac (default), td3 or ppo")
    add("--steps", metavar="N", help="env steps in all (default: the algorithm's)")
    add("--seed", type=int, metavar="S", help="the same seed gives the same policy (default: 0)")
    add("--settings", metavar="FILE", help="YAML that overrides part of the training recipe")
    add("--real-id", metavar="ID", help="draw some of the episodes from this real arm")
    add("--real-share", type=float, metavar="P", help="the share of those (default: 0.1)")
    add("--no-progress", dest="progress", action="store_false", help="show no progress bar")
    existing = parser.add_mutually_exclusive_group().add_argument
    existing("--resume", action="store_true", help="go on from DIR's last checkpoint")
    existing("--overwrite", action="store_true", help="replace the run in DIR")
    add_env_options(parser)
    parser.set_defaults(run=_run)


def add_env_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `env_arguments` reads."""
    add = parser.add_argument_group("the env").add_argument
    add("--backend", metavar="B", help="ros2, gazebo or mujoco")
    add("--config", metavar="FILE", help="YAML that overrides part of the env's configuration")
    add(
        "--env-arg",
        action="append",
        default=[],
        metavar="K=V",
        help="any argument of gymnasium.make, with V in YAML; may be repeated",
    )
    add("--attach", action="store_true", help="join a stack that `ros2 launch` started")
    add("--allow-real-motion", action="store_true", help="consent to moving a real arm")


def env_arguments(parsed: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `gymnasium.make` that the command line gives."""
    from armgym.settings.checking import parse_yaml
    from armgym.training.numbers import with_numbers

    flags = "backend", "config", "attach", "allow_real_motion"
    arguments = {
        key: value for key in flags if (value := getattr(parsed, key)) not in (None, False)
    }
    for pair in parsed.env_arg:
        key, equals, text = pair.partition("=")
        if not (key and equals and text):
            raise ConfigError(f"--env-arg takes K=V, such as delta_coeff=0.1, not {pair!r}")
        if key in arguments:
            raise ConfigError(f"the env's argument {key} is given twice")
        where = f"--env-arg {key}"
        value = parse_yaml(os.fsencode(text), where)
        arguments[key] = with_numbers(value, where, only_exponents=True)
    return arguments


@interrupts.watched(sigterm=True)
def _run(parsed: argparse.Namespace) -> None:
    from armgym import training
    from armgym.training.run_folder import CHECKPOINT

    if parsed.real_share is not None and not (parsed.real_id or parsed.resume):
        raise ConfigError("--real-share needs --real-id")
    keys = "algorithm", "seed", "settings", "real_id", "real_share"
    chosen = {key: value for key in keys if (value := getattr(parsed, key)) is not None}
    common = {"steps": parsed.steps, "progress": parsed.progress}
    given, folder = env_arguments(parsed), shlex.quote(str(parsed.out))
    checkpoint = parsed.out.expanduser() / CHECKPOINT
    before = _modified(checkpoint)
    try:
        if parsed.resume:
            _refuse_changes(checkpoint.parent, given, {"id": parsed.id, **chosen})
            training.resume(parsed.out, env_arguments=given, **common)
        else:
            common["overwrite"] = parsed.overwrite
            training.train(parsed.id, parsed.out, env_arguments=given, **common, **chosen)
    except (KeyboardInterrupt, BackendError):
        if before and parsed.overwrite and _modified(checkpoint) == before:
            print(f"{folder} still holds the old run, unchanged", file=sys.stderr)
        elif _modified(checkpoint):
            print(f"{folder} holds the last checkpoint: add --resume to go on", file=sys.stderr)
        raise
    print(f"Saved {folder}. To try it: armgym eval {folder}")


def _modified(path: Path) -> int | None:
    with contextlib.suppress(OSError):
        return path.stat().st_mtime_ns
    return None


def _refuse_changes(folder: Path, given: dict[str, Any], chosen: dict[str, Any]) -> None:
    """The command that began a run may be repeated with `--resume`, but not altered."""
    from armgym.training.run import Manifest

    run = Manifest.read(folder)
    stored = {**dict(run), "algorithm": run.recipe.algorithm}
    if settings := chosen.pop("settings", None):
        task = run.make_env(run.id, run.resolved_in(folder, given), {}).unwrapped.task
        recipe = run.recipe.overridden(task, settings)
        if recipe.with_steps(run.recipe.steps) != run.recipe:
            raise ConfigError(f"the run was begun with other settings than those in {settings}")
    for key, value in chosen.items():
        if value != stored[key]:
            raise ConfigError(f"the run was begun with {key} {stored[key]}, not {value}")
