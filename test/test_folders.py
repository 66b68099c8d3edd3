"""Read-only places. Root can write anywhere, so a path below a plain file stands for one."""

import os
import tempfile
from pathlib import Path

import pytest

from armgym import folders
from armgym.errors import BackendError
from support.reach import PLAIN, python

ELSEWHERE = ("ROS_HOME", "ROS_LOG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR")


@pytest.fixture
def homeless(tmp_path):
    (tmp_path / "file").touch()
    variables = {key: value for key, value in os.environ.items() if key not in ELSEWHERE}
    return variables | {"HOME": str(tmp_path / "file/home"), "TMPDIR": str(tmp_path)}


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param({"backend": "gazebo", "render_mode": "human"}, marks=pytest.mark.gazebo),
        pytest.param({"backend": "ros2", "observation_mode": "rgb"}, marks=pytest.mark.ros),
    ],
    ids=["gazebo", "ros2"],
)
def test_an_env_runs_with_a_home_that_cannot_be_written(arguments, homeless):
    printed = python(
        "import logging, os, sys, gymnasium\n"
        "logging.basicConfig(stream=sys.stdout)\n"
        f"with gymnasium.make({PLAIN!r}, **{arguments}) as env:\n"
        "    env.reset()\n"
        "    env.step(env.action_space.sample())\n"
        "print(os.environ['HOME'])",
        env=homeless | {"MPLBACKEND": "agg"},
    )
    assert printed == homeless["HOME"]


def test_compiled_code_is_cached_when_the_installation_is_read_only_too(tmp_path, homeless):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "installed.py").write_text(
        "from armgym.model.kernels.compiler import compiled\n@compiled\ndef twice(x): return 2 * x"
    )
    homeless.pop("NUMBA_CACHE_DIR", None)
    assert python("import installed; print(installed.twice(2))", env=homeless, cwd=tmp_path) == "4"
    assert list(tmp_path.glob("armgym-*/numba/*/installed.twice*.nbc"))


def test_a_substitute_that_others_could_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    first = Path(folders.substitute("cache"))
    assert Path(folders.substitute("cache")) == first
    first.parent.chmod(0o777)
    other = Path(folders.substitute("cache"))
    assert other != first
    assert other.parent.stat().st_mode & 0o077 == 0


def test_with_no_temporary_folder_the_error_says_what_to_set(monkeypatch):
    def absent():
        raise FileNotFoundError

    monkeypatch.setattr(tempfile, "gettempdir", absent)
    with pytest.raises(BackendError, match="set TMPDIR"):
        folders.substitute("cache")
