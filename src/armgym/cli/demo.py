"""`armgym demo`: the scripted reacher, or with `--id` a task's scripted expert."""

import argparse
from typing import Any


def add_commands(commands: Any) -> None:
    """Add `demo`. Its options, `--help` among them, are the example's own."""
    # No word starts with NUL, so this parser sees no options and passes them all on.
    parser = commands.add_parser(
        "demo",
        help="reach some goals, or with --id ID run that task's expert, and save a GIF",
        add_help=False,
        prefix_chars="\0",
    )
    parser.add_argument("arguments", nargs="*")
    parser.set_defaults(run=_run)


def _run(parsed: argparse.Namespace) -> int:
    from armgym.teaching.examples import load_example

    has_id = any(word.partition("=")[0] == "--id" for word in parsed.arguments)
    example = "contact/01_scripted_expert.py" if has_id else "reach/01_scripted_reacher.py"
    return load_example(example).main(parsed.arguments, "armgym demo")
