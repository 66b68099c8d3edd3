"""Folders for other libraries' logs and caches, where their usual ones are read-only.

That is often so for the home folder in a container or on a cluster.
"""

import os
import stat
import tempfile
from pathlib import Path

from armgym.errors import BackendError


def writable(folder: str) -> bool:
    """Whether files can be made in `folder`, once it has been made. `~` is the home folder."""
    if folder.startswith("~") and not os.environ.get("HOME"):
        return False
    path = Path(folder).expanduser().absolute()
    nearest = next(one for one in (path, *path.parents) if os.access(one, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def temporary() -> Path:
    """The system's folder for temporary files."""
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:
        raise BackendError(
            "there is nowhere to write temporary files: set TMPDIR to a writable folder, such as "
            "/dev/shm"
        ) from None


def substitute(name: str) -> str:
    """A folder among the temporary files, which later runs find again. It is this user's alone."""
    root = temporary() / f"armgym-{os.getuid()}"
    root.mkdir(0o700, exist_ok=True)
    found = root.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        root = Path(tempfile.mkdtemp(prefix="armgym-"))  # another user could plant code in it
    (root / name).mkdir(exist_ok=True)
    return str(root / name)


def redirect(variable: str, usual: str) -> None:
    """Point a variable at a substitute, if the folder that it names, or `usual`, is read-only."""
    if not writable(os.environ.get(variable) or usual):
        os.environ[variable] = substitute(variable.lower())


def redirect_ros_logs() -> None:
    """Call this before ROS starts."""
    redirect("ROS_LOG_DIR", f"{os.environ.get('ROS_HOME') or '~/.ros'}/log")


def redirect_matplotlib() -> None:
    """Call this before importing Matplotlib, which would warn, and list the fonts in every run."""
    for variable, usual in ("XDG_CONFIG_HOME", "~/.config"), ("XDG_CACHE_HOME", "~/.cache"):
        redirect("MPLCONFIGDIR", f"{os.environ.get(variable) or usual}/matplotlib")


def gazebo_home() -> dict[str, str]:
    """Another `HOME`, if Gazebo cannot write to `~/.gz`. It has no variable for that folder."""
    usable = all(writable(f"~/.gz/{part}") for part in ("", "sim", "fuel", "rendering"))
    return {} if usable else {"HOME": substitute("home")}
