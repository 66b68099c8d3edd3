"""The set-up scripts, the tiers and the packaging.

scripts/run is tried on a small project with the real scripts, whose dependencies are wheels made
here, so nothing is downloaded.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
import tomllib
import venv
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

import armgym

ROOT = Path(__file__).resolve().parents[1]
ISOLATED = ROOT / "scripts/isolated"
PYPROJECT = """
[project]
dependencies = ["gym_like"]
[project.optional-dependencies]
dev = []
train = ["trainer"]
rllib = ["gym_like==1"]
"""
DEADLINE = 120


def call(*command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, timeout=DEADLINE, check=False, **options
    )


def write_wheel(folder, name, version, *requires):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", f"version = {version!r}")
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """The variables of a machine with an empty cache, and a folder of wheels as its index."""
    home = tmp_path_factory.mktemp("a home")
    wheels = tmp_path_factory.mktemp("wheels")
    for name, version in [("gym_like", "1"), ("gym_like", "2"), ("torch", "1+cpu"), ("torch", "2")]:
        write_wheel(wheels, name, version)
    write_wheel(wheels, "trainer", "1", "torch")
    for name, version in [("newcomer", "1"), ("numpy", "99"), ("coverage", "7.6.1")]:
        write_wheel(wheels, name, version)
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "ARMGYM_ENV": "venv",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
    }


class Clone:
    def __init__(self, root, machine):
        self.root, self.machine = root, machine
        self.script = root / "scripts/run"
        shutil.copytree(ROOT / "scripts", root / "scripts")
        self.write("pyproject.toml", PYPROJECT)
        self.write("src/armgym/__main__.py", "import sys; print(sys.argv[1:])")
        self.write("src/armgym/__init__.py", "")
        self.write("src/armgym/model/warm.py", "print('warmed')")
        self.write("examples/reach/01_scripted_reacher.py", "print('the demo')")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def depend_on(self, requirement):
        self.write("pyproject.toml", PYPROJECT.replace('["gym_like"]', f'["{requirement}"]'))

    def run(self, *command, **variables):
        return call(self.script, *command, env=self.machine | variables, cwd=self.root.parent)

    def start(self, *command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [self.script, *command], env=self.machine, start_new_session=True, text=True, **pipes
        )

    def value(self, module, name, **variables):
        result = self.run("python", "-c", f"import {module}; print({module}.{name})", **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()


@pytest.fixture
def clone(tmp_path, machine):
    return Clone(tmp_path / "a clone", machine)


class TestRun:
    def test_runs_the_demo_and_sets_up_only_once(self, clone):
        first, second = clone.run(), clone.run()
        assert first.stdout == second.stdout == "the demo\n"
        assert "warmed" in first.stderr
        assert second.stderr == ""

    def test_keeps_the_callers_folder_arguments_and_exit_status(self, clone):
        result = clone.run("sh", "-c", 'pwd; echo "$1"; exit 7', "sh", "two words")
        assert result.stdout.splitlines() == [str(clone.root.parent), "two words"]
        assert result.returncode == 7

    def test_puts_the_clones_source_before_the_callers_path(self, clone):
        path = clone.value("os", "environ['PYTHONPATH']", PYTHONPATH="/mine")
        assert path == f"{clone.root}/src:/mine"
        assert clone.run("armgym", "list").stdout == "['list']\n"

    def test_clones_share_an_environment_whatever_their_other_settings(self, clone, tmp_path):
        other = Clone(tmp_path / "other", clone.machine)
        other.write("pyproject.toml", PYPROJECT + "[tool.ruff]\nline-length = 70\n")
        assert other.value("sys", "prefix") == clone.value("sys", "prefix")

    def test_follows_an_edit_once_however_many_ask_at_a_time(self, clone):
        clone.depend_on("newcomer")
        runs = [clone.start("python", "-c", "import newcomer") for _ in range(3)]
        messages = "".join(run.communicate(timeout=DEADLINE)[1] for run in runs)
        assert [run.returncode for run in runs] == [0, 0, 0], messages
        assert messages.count("installing packages") == 1

    def test_recovers_from_being_killed_in_mid_set_up(self, clone):
        clone.depend_on("newcomer>=1")
        with clone.start("true") as run:
            assert any("installing" in line for line in run.stderr)
            time.sleep(0.1)
            os.killpg(run.pid, signal.SIGKILL)
        assert run.returncode == -signal.SIGKILL
        assert clone.value("newcomer", "version") == "1"

    def test_completes_a_package_that_an_interrupted_pip_left_half_installed(self, clone):
        clone.depend_on("gym_like>=0.1")
        info = Path(clone.value("gym_like", "__file__")).with_name("torch-1+cpu.dist-info")
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: torch\nVersion: 1+cpu\n")
        assert clone.value("torch", "version", ARMGYM_EXTRAS="train") == "1+cpu"

    def test_a_failed_set_up_does_not_run_the_command(self, clone):
        clone.depend_on("unheard_of")
        result = clone.run("echo", "ran")
        assert (result.returncode, result.stdout) == (1, "")
        assert "unheard" in result.stderr

    def test_training_is_installed_on_first_use_with_the_cpu_torch(self, clone):
        clone.depend_on("gym_like>=1")
        clone.write("learn.py", "def main():\n    import stable_baselines3\n")
        script = clone.root / "learn.py"
        clone.run("pip", "install", "newcomer")
        assert "train packages" not in clone.run("cat", script).stderr
        assert "train packages" in clone.run("python", script).stderr
        assert clone.value("torch", "version") == "1+cpu"
        assert {"trainer==1", "newcomer==1"} <= {*clone.run("pip", "freeze").stdout.split()}

    def test_rllibs_pin_reaches_only_those_who_ask(self, clone):
        assert clone.value("gym_like", "version", ARMGYM_EXTRAS="rllib") == "1"
        assert clone.value("gym_like", "version") == "2"

    def test_a_cache_that_cannot_be_made_gets_one_line_with_the_remedy(self, clone):
        result = clone.run("echo", "ran", HOME=os.devnull)
        (line,) = result.stderr.splitlines()
        assert (result.returncode, result.stdout) == (1, "")
        assert "XDG_CACHE_HOME" in line

    def test_an_old_environment_is_removed_once_no_clone_or_process_uses_it(self, clone, tmp_path):
        other = Clone(tmp_path / "other", clone.machine)
        for each in clone, other:
            each.depend_on("gym_like>=0.2")
            old = Path(each.value("sys", "prefix"))

        def old_survives_a_set_up(name):
            assert Clone(tmp_path / name, clone.machine).run("true").returncode == 0
            return old.exists()

        clone.depend_on("gym_like")
        assert clone.value("sys", "prefix") != str(old)
        assert old.exists(), "the other clone uses it"
        with other.start("sh", "-c", "echo started; exec cat") as running:
            assert running.stdout.readline() == "started\n"
            shutil.rmtree(other.root)
            assert old_survives_a_set_up("while it runs")
        assert not old_survives_a_set_up("after it has ended")
        assert not list(old.parent.glob(f"{old.name}*"))

    def test_an_environment_that_was_deleted_by_hand_is_made_again(self, clone):
        clone.depend_on("gym_like>=0.3")
        shutil.rmtree(clone.value("sys", "prefix", ARMGYM_EXTRAS="train"))
        assert clone.value("trainer", "version", ARMGYM_EXTRAS="train") == "1"

    @pytest.mark.parametrize(
        ("variable", "choices"),
        [("ARMGYM_ENV", "conda and venv"), ("ARMGYM_EXTRAS", "train, rllib")],
    )
    def test_a_bad_setting_gets_one_line_with_the_choices(self, clone, variable, choices):
        result = clone.run("true", **{variable: "nonsense"})
        (line,) = result.stderr.splitlines()
        assert result.returncode == 1
        assert "'nonsense'" in line
        assert choices in line


class TestInstallJazzy:
    @pytest.fixture
    def ubuntu(self, tmp_path, machine):
        """The variables of a machine with Jazzy sourced, and Ubuntu 24.04's NumPy and coverage."""
        jazzy = tmp_path / "jazzy"
        (jazzy / "bin").mkdir(parents=True)
        (jazzy / "bin/ros2").write_text(f"#!{sys.executable}\n")
        (jazzy / "bin/ros2").chmod(0o755)
        for name, version in [("numpy", "1.26.4"), ("coverage", "7.4.4")]:
            shutil.unpack_archive(write_wheel(tmp_path, name, version), jazzy / "packages", "zip")
        path = f"{jazzy}/bin:{machine['PATH']}"
        return machine | {"ROS_DISTRO": "jazzy", "PATH": path, "PYTHONPATH": f"{jazzy}/packages"}

    def test_without_dev_it_keeps_numpy_and_replaces_the_coverage_that_breaks_numba(
        self, ubuntu, tmp_path
    ):
        ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
        requires = [line for line in ours if line.startswith(("numpy", "coverage"))]
        wheel = write_wheel(tmp_path, "project", "1", *requires, "trainer")
        clone = Clone(tmp_path / "src/armgym", ubuntu)
        clone.write(
            "pyproject.toml",
            '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
        )
        clone.write(
            "backend.py",
            "import shutil\ndef build_editable(folder, *_):\n"
            f"    shutil.copy({str(wheel)!r}, folder)\n    return {wheel.name!r}",
        )
        path = f"{clone.root}/src:{ubuntu['PYTHONPATH']}"
        env = ubuntu | {"ARMGYM_EXTRAS": "train", "PYTHONPATH": path}

        result = call(clone.root / "scripts/install-jazzy", "venv", env=env, cwd=tmp_path)

        assert result.returncode == 0, result.stderr
        added = {info.stem for info in tmp_path.glob(".venv/lib/*/site-packages/*.dist-info")}
        assert {"coverage-7.6.1", "torch-1+cpu"} <= added
        assert "numpy-99" not in added


class TestIsolated:
    @pytest.fixture
    def namespaces_permitted(self):
        if "not permitted" in call(ISOLATED, "true").stderr:
            pytest.skip("namespaces are not permitted here")

    @pytest.fixture
    def no_namespaces(self, tmp_path):
        """The variables of a machine where `unshare` fails."""
        (tmp_path / "unshare").symlink_to(shutil.which("false"))
        return os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    @pytest.mark.usefixtures("namespaces_permitted")
    def test_the_command_has_its_own_loopback_and_nothing_else(self):
        with socket.create_server(("127.0.0.1", 0)) as outside:
            address = outside.getsockname()
            code = (
                f"import socket; server = socket.create_server({address});"
                f"socket.create_connection({address}); print(socket.if_nameindex()[0][1]);"
                "print(len(open('/proc/net/route').readlines()[1:]))"
            )
            result = call(ISOLATED, sys.executable, "-c", code)
        assert result.stdout.split() == ["lo", "0"], result.stderr

    @pytest.mark.parametrize("namespaces", [True, False])
    def test_consent_to_move_a_real_arm_is_not_passed_on(self, namespaces, no_namespaces):
        env = (os.environ if namespaces else no_namespaces) | {"ALLOW_REAL_ROBOT_MOTION": "1"}
        result = call(ISOLATED, "sh", "-c", "echo ${ALLOW_REAL_ROBOT_MOTION-unset}", env=env)
        assert result.stdout == "unset\n", result.stderr

    def test_without_namespaces_it_says_so_and_keeps_to_loopback(self, no_namespaces):
        mine = {"ROS_STATIC_PEERS": "robot", "GZ_RELAY": "robot", "GZ_PARTITION": "robot"}
        result = call(ISOLATED, "env", "-0", env=no_namespaces | mine)
        env = dict(entry.split("=", 1) for entry in result.stdout.split("\0")[:-1])
        assert "not permitted" in result.stderr
        assert "robot" not in map(env.get, mine)
        assert env["GZ_PARTITION"]
        assert (env["ROS_AUTOMATIC_DISCOVERY_RANGE"], env["GZ_IP"]) == ("LOCALHOST", "127.0.0.1")

    def test_without_namespaces_two_commands_get_two_domains(self, no_namespaces):
        command = ISOLATED, "sh", "-c", "echo $ROS_DOMAIN_ID; cat"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=no_namespaces, **pipes) as first:
            taken = int(first.stdout.readline())
            assert int(call(*command, env=no_namespaces, input="").stdout) != taken

    def test_without_namespaces_or_armgym_it_runs_nothing(self, no_namespaces, tmp_path):
        venv.create(tmp_path / "bare")
        bare = {"ARMGYM_PYTHON": str(tmp_path / "bare/bin/python"), "PYTHONPATH": ""}
        result = call(ISOLATED, "echo", "ran", env=no_namespaces | bare)
        (line,) = result.stderr.splitlines()
        assert (result.returncode, result.stdout) == (1, "")
        assert "scripts/run" in line

    # A lab PC, in a namespace: an arm's node and its guard's stop socket are on domain 0. The
    # arguments are a command that looks for them.
    LAB_PC = """
import os, subprocess, sys, rclpy
from armgym.ros import locks
os.environ["ROS_DOMAIN_ID"] = "0"
rclpy.init()
arm, guard = rclpy.create_node("arm"), locks.take("guard/0/rx200")
subprocess.run(sys.argv[1:], check=True)
"""
    LOOK = """
import os, sys, time, rclpy
from armgym.ros import locks
rclpy.init()
node, deadline = rclpy.create_node("look"), time.monotonic() + float(sys.argv[1])
while "arm" not in node.get_node_names() and time.monotonic() < deadline:
    time.sleep(0.05)
print("arm" in node.get_node_names(), locks.is_held(f"guard/{os.environ['ROS_DOMAIN_ID']}/rx200"))
"""

    @pytest.mark.dds
    @pytest.mark.usefixtures("namespaces_permitted")
    def test_without_namespaces_an_arm_on_the_same_pc_is_out_of_reach(self, no_namespaces):
        def look(*through, seconds):
            command = *through, sys.executable, "-c", self.LOOK, str(seconds)
            result = call(ISOLATED, sys.executable, "-c", self.LAB_PC, *command)
            assert result.returncode == 0, result.stderr
            return result.stdout.split()

        assert look(seconds=60) == ["True", "True"]
        fallback = "env", f"PATH={no_namespaces['PATH']}", ISOLATED
        assert look(*fallback, seconds=4) == ["False", "False"]


class TestTiers:
    """With no AMENT_PREFIX_PATH the ros and interbotix tiers are absent on every machine."""

    MARKED = "@pytest.mark.{}\ndef test_it():\n    assert False"
    WHOLE_MODULE = "pytest.importorskip('launch_pytest.absent')"

    @pytest.fixture
    def run_suite(self, tmp_path):
        def run(source, **variables):
            shutil.copy(ROOT / "test/conftest.py", tmp_path)
            (tmp_path / "test_tier.py").write_text(f"import pytest\n{source}\n")
            (tmp_path / "test_core.py").write_text("def test_it():\n    assert True\n")
            env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables}
            return call(sys.executable, "-m", "pytest", "-q", cwd=tmp_path, env=env)

        return run

    @pytest.mark.parametrize("source", [MARKED.format("ros"), WHOLE_MODULE], ids=["mark", "import"])
    def test_an_absent_tier_is_reported_and_fails_only_when_required(self, run_suite, source):
        result = run_suite(source)
        ran, skipped, count = result.stdout.splitlines()[-3:]
        assert result.returncode == 0
        assert ran == "ran: core (1)"
        assert skipped.startswith("skipped: ros (")
        assert count.startswith("1 passed, 1 skipped")

        required = run_suite(source, ARMGYM_REQUIRE_ROS="1")
        assert required.returncode == 1
        assert "does not allow skipping ros" in required.stdout

    def test_the_interbotix_tier_is_never_required(self, run_suite):
        result = run_suite(self.MARKED.format("interbotix"), ARMGYM_REQUIRE_ROS="1")
        assert result.returncode == 0
        assert "skipped: interbotix" in result.stdout


class TestPackaging:
    def test_a_wheel_built_from_the_sdist_has_the_data_and_the_command(self, tmp_path):
        def build(target, source):
            command = (sys.executable, "-m", "hatchling", "build", "-t", target, "-d", tmp_path)
            result = call(*command, cwd=source)
            assert result.returncode == 0, result.stderr

        build("sdist", ROOT)
        name = f"armgym-{armgym.__version__}"
        with tarfile.open(tmp_path / f"{name}.tar.gz") as sdist:
            sdist.extractall(tmp_path, filter="data")
        build("wheel", tmp_path / name)

        data = {
            f"armgym/data/{path.relative_to(ROOT)}"
            for folder in ("config", "examples", "launch", "worlds")
            for path in (ROOT / folder).rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }
        with zipfile.ZipFile(tmp_path / f"{name}-py3-none-any.whl") as wheel:
            assert data == {file for file in wheel.namelist() if file.startswith("armgym/data/")}
            assert b"armgym = armgym.cli:main" in wheel.read(f"{name}.dist-info/entry_points.txt")

    def test_the_ros_package_has_the_librarys_version(self):
        assert ElementTree.parse(ROOT / "package.xml").findtext("version") == armgym.__version__
