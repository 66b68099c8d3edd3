"""Usage: requirements.py EXTRA...

Print the project's dependencies and those of each EXTRA, as a requirements file for this Python.
"""

import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"armgym: needs Python 3.11 or 3.12, and {sys.executable} is {sys.version.split()[0]}")

import tomllib

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
extras = [line for name in sys.argv[1:] for line in project["optional-dependencies"][name]]
print(f"# for Python {sys.version_info[:2]} of {sys.base_prefix}")
print(*sorted(project["dependencies"] + extras), sep="\n")
