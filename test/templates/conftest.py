import contextlib
import shutil
import sys

import gymnasium
import pytest

from armgym.cli import main
from armgym.paths import EXAMPLES
from support.vendor import write_scara, write_seven_joints


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """The folders of fresh packages and of the filled-in examples, by name. All can be imported."""
    folder = tmp_path_factory.mktemp("generated")
    vendor = tmp_path_factory.mktemp("vendor")
    with contextlib.chdir(folder):
        assert main(["new", "task", "plain_task"]) == 0
        assert main(["new", "task", "goal_task", "--goal"]) == 0
        assert main(["new", "task", "object_task", "--object"]) == 0
        assert main(["new", "task", "object_goal_task", "--object", "--goal"]) == 0
        for name, file in (("acme", write_seven_joints(vendor)), ("scara", write_scara(vendor))):
            assert main(["new", "robot", name, "--urdf", str(file), "--ee-link", "tool"]) == 0
    shutil.rmtree(vendor)  # the packages stand by themselves

    examples = [file.parent for file in EXAMPLES.glob("extending/*/pyproject.toml")]
    folders = {each.name: each for each in (*folder.iterdir(), *examples)}
    registered = set(gymnasium.registry)
    with pytest.MonkeyPatch.context() as patch:
        for each in folders.values():
            patch.syspath_prepend(each / "src")
        yield folders
    for id in gymnasium.registry.keys() - registered:
        del gymnasium.registry[id]
    for name in folders:
        sys.modules.pop(name, None)
