"""Read the XML of a URDF or xacro file, and expand its macros."""

import json
import logging
import re
import signal
import subprocess
import sys
import threading
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from xml.parsers import expat

from armgym.errors import ConfigError
from armgym.model import xacro_process
from armgym.model.elements import prune
from armgym.model.packages import Packages, not_found
from armgym.paths import CONFIG

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 4 << 20
"""Before and after expansion."""

SUBSTITUTION = re.compile(r"\$+[{(]")
"""The start of text that xacro evaluates. One more `$` in front escapes it."""

_XACRO = threading.Lock()  # it keeps its state in globals


def read(path: Path, arguments: Mapping[str, str], packages: Packages) -> ET.Element:
    """The file's `<robot>`, expanded and pruned."""
    with path.open("rb") as file:
        robot = _parse(file.read(MAX_FILE_BYTES + 1))
    if not any(element.tag.startswith("xacro:") for element in robot.iter()):
        prune(robot, check_numbers=False)  # `$(...)` in a tag that is dropped needs no value
        values = (value for element in robot.iter() for value in element.attrib.values())
        if not any(map(SUBSTITUTION.search, values)):
            return prune(robot)
    _declare_prefixes(robot)
    text = ET.tostring(robot, encoding="unicode")
    if path.is_relative_to(CONFIG):  # shipped files need no limits, nor the delay of a process
        with _XACRO:
            return prune(_parse(xacro_process.expand(text, str(path), arguments).encode()))
    return prune(_parse(_expand_within_limits(text, path, arguments, packages)))


def _parse(data: bytes) -> ET.Element:
    """Like ROS's parser, this knows no namespaces: a prefix is just a part of a name."""
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    builder, parser = ET.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    indented = data.lstrip().startswith(b"<?xml")  # XML allows nothing before that, but ROS does
    try:
        parser.Parse(data.lstrip() if indented else data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: its encoding
        raise ConfigError(f"it is not XML in UTF-8 or the encoding it declares: {error}") from None
    robot = builder.close()
    if robot.tag != "robot":
        raise ConfigError(f"it holds <{robot.tag}>, not URDF's <robot>")
    return robot


def _declare_prefixes(robot: ET.Element) -> None:
    """xacro's parser refuses a prefix that is not declared."""
    names = {name for element in robot.iter() for name in (element.tag, *element.attrib)}
    for prefix in {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}:
        robot.attrib.setdefault(f"xmlns:{prefix}", f"urn:{prefix}")


def _expand_within_limits(
    text: str, path: Path, arguments: Mapping[str, str], packages: Packages
) -> bytes:
    """xacro evaluates Python expressions, which only ending their process can interrupt."""
    folders = {name: str(found[0]) for name, found in packages.folders.items()}
    request = {"text": text, "path": str(path), "arguments": dict(arguments), "packages": folders}
    done = subprocess.run(
        [sys.executable, "-P", xacro_process.__file__],
        input=json.dumps(request).encode(),
        capture_output=True,
        check=False,
    )
    printed = done.stderr.decode(errors="replace").strip()
    if done.returncode == -signal.SIGPROF:
        seconds = xacro_process.MAX_CPU_SECONDS
        raise ConfigError(f"expanding it takes more than the limit of {seconds} s of CPU time")
    if done.returncode:
        cause = printed.rpartition("\n")[2] or f"xacro ended with exit code {done.returncode}"
        absent = re.search(rf"{xacro_process.ABSENT}/([^/\s]+)", cause)
        raise not_found(absent[1]) if absent else ConfigError(cause)
    if printed:
        logger.warning("xacro, on %s: %s", path, printed)
    return done.stdout
