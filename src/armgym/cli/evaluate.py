"""`armgym eval`: how well a run's policy does, on any backend or on the arm."""

import argparse
import dataclasses
import json
from pathlib import Path
from typing import Any

from armgym import interrupts
from armgym.cli.train import add_env_options, env_arguments
from armgym.errors import BackendError, ConfigError


def add_commands(commands: Any) -> None:
    """Add `eval`."""
    parser = commands.add_parser("eval", help="evaluate a trained policy", description=__doc__)
    add = parser.add_argument
    add("folder", metavar="DIR", help="a run folder from `armgym train`")
    add("--id", help="another id than the one it was trained on, such as the real arm's")
    add("--episodes", type=int, default=100, metavar="N", help="how many (default: 100)")
    add("--seed", type=int, default=0, metavar="S", help="the same seed gives the same goals")
    add("--gif", type=Path, metavar="FILE", help="film the first five episodes")
    add("--json", action="store_true", help="print the result as JSON")
    add_env_options(parser)
    parser.set_defaults(run=_run)


@interrupts.watched(sigterm=True)
def _run(parsed: argparse.Namespace) -> None:
    from armgym.teaching.gif import save_gif
    from armgym.training import Policy, evaluate

    if parsed.gif and not (parsed.gif.suffix == ".gif" and parsed.gif.parent.is_dir()):
        raise ConfigError(f"--gif takes a .gif in a folder that exists, not {parsed.gif}")
    policy = Policy(parsed.folder)
    frames: list[Any] = []
    with policy.make_env(parsed.id, **env_arguments(parsed)) as env:
        result = evaluate(policy, env, parsed.episodes, parsed.seed, frames if parsed.gif else None)
    print(json.dumps(dataclasses.asdict(result)) if parsed.json else result)
    if parsed.gif:
        save_gif(frames, parsed.gif)
    if result.stopped:
        raise BackendError(f"stopped in episode {result.episodes}: {result.stopped}")
