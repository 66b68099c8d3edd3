"""A script that expands one xacro file within limits on time and memory.

It reads a JSON request from standard input, and writes the URDF to standard output, or the reason
for failing to standard error. It does not import armgym, so that it starts quickly.
"""

import json
import resource
import signal
import sys
import types
from collections.abc import Mapping

MAX_CPU_SECONDS = 3
MAX_MEMORY_BYTES = 1 << 30

ABSENT = "/absent-package/share"
"""`$(find)` gives a folder in here for an unknown package. Only using a file of it is an error."""


def expand(text: str, path: str, arguments: Mapping[str, str]) -> str:
    """Expand `text`, which is the content of the file at `path`."""
    import xacro

    xacro.init_stacks(path)
    document = xacro.parse(text)
    xacro.process_doc(document, mappings=dict(arguments))
    return document.toxml()


def _provide_package_index(folders: Mapping[str, str]) -> None:
    """xacro resolves `$(find)` with ament's index, which may be absent and knows no checkouts."""
    index = types.ModuleType("ament_index_python.packages")
    vars(index).update(
        get_package_share_directory=lambda name: folders.get(name, f"{ABSENT}/{name}"),
        PackageNotFoundError=KeyError,
    )
    sys.modules[index.__name__] = sys.modules["ament_index_python"] = index


def _cause(error: BaseException) -> str:
    """xacro wraps an error again for each expression that it was in, and repeats its text."""
    context = ""
    while inner := getattr(error, "exc", None):
        if type(inner).__name__ == "ArgException":
            return f"the xacro argument {str(inner)!r} has no value; give one with --xacro-arg"
        error, context = inner, getattr(error, "suffix", None) or context
    if isinstance(error, MemoryError):
        return f"expanding it takes more than the limit of {MAX_MEMORY_BYTES >> 30} GiB of memory"
    if isinstance(error, RecursionError):
        return "its macros or includes call each other without end"
    if isinstance(error, OSError):
        return f"{error.strerror}: {error.filename}"
    return " ".join(f"{error} {context}".split())[:500]


def main() -> None:
    """Serve the one request. The last line of standard error is the cause of a failure."""
    request = json.load(sys.stdin)
    _provide_package_index(request.pop("packages"))
    _, inherited = resource.getrlimit(resource.RLIMIT_AS)
    if not 0 <= inherited < MAX_MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, inherited))
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)  # its signal ends the process
    try:
        sys.stdout.buffer.write(expand(**request).encode())
    except Exception as error:  # xacro lets the errors of expat, eval and open through
        import xacro

        file = xacro.filestack[-1] if xacro.filestack else request["path"]
        sys.exit(_cause(error) + ("" if file == request["path"] else f" (in {file})"))


if __name__ == "__main__":
    main()
