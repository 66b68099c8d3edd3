"""The shipped real-arm stack, on a ROS domain that nothing else uses, so never a user's arm."""

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import yaml

from armgym.paths import LAUNCH
from armgym.process import Child
from armgym.variables import environment
from support.stacks import own_domain

PLAIN = "armgym:RX200ReacherReal-v0"
NAMES = ["waist", "shoulder", "elbow", "wrist_angle", "wrist_rotate"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.01)
    return result


def real_env(id=PLAIN, allow_real_motion=True, **arguments):
    return gymnasium.make(id, allow_real_motion=allow_real_motion, **arguments)


def step_until_fault(env, steps=150):
    """Swing the waist, and return the terminal failure."""
    for step in range(steps):
        *_, truncated, info = env.unwrapped.step(np.array([(-1) ** (step // 8), 0, 0, 0, 0]))
        if truncated:
            assert not info["is_success"]
            return info["failure"]
    raise AssertionError("no fault came")


class BenchFiles:
    """The bench's settings and its log, which are all that a test or a user has of it."""

    def __init__(self, folder, **settings):
        self.port, self.file, self.log = (
            folder / "port",
            folder / "bench.yaml",
            folder / "bench.csv",
        )
        self._base = {**settings, "log": str(self.log)}
        self.set()

    def start(self):
        """The bench alone, at `port`."""
        command = [sys.executable, "-m", "armgym.bench", self.port, f"--settings={self.file}"]
        child = Child("the bench", command)
        wait_for(lambda: child.check() or "listens" in child.tail())
        return contextlib.closing(child)

    def set(self, **faults):
        """Lay `faults` over the first settings, in place of the last ones."""
        self.file.with_suffix(".next").write_text(yaml.safe_dump(self._base | faults))
        self.file.with_suffix(".next").replace(self.file)

    def rows(self, since=0.0):
        """Times, the five joints' true positions, their goals, and contact with the table."""
        lines = self.log.read_text().split("\n")[1:-1]
        first = next((n for n in range(len(lines) - 1, 0, -1) if _time(lines[n]) < since), 0)
        rows = np.loadtxt(lines[first:], delimiter=",", ndmin=2)
        return rows[:, 0], rows[:, 1:6], rows[:, 7:12], rows[:, 13] > 0

    @property
    def position(self):
        return self.rows(np.inf)[1][-1]

    @property
    def goals(self):
        return self.rows(np.inf)[2][-1]


def _time(line):
    return float(line.partition(",")[0])


class Rig(contextlib.ExitStack):
    """While it is entered, this process and its children are on the rig's domain."""

    def __enter__(self):
        self.enter_context(own_domain())
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        variables = {
            "ROS_HOME": str(self.folder),
            "ROS_LOG_DIR": str(self.folder),
            "TMPDIR": str(self.folder),
            "ARMGYM_PYTHON": sys.executable,
            "ALLOW_REAL_ROBOT_MOTION": "",
            "PYTHONUNBUFFERED": "1",
            "PYTHONPATH": f"{Path(__file__).parents[1]}:{os.environ.get('PYTHONPATH', '')}",
        }
        self.enter_context(environment(variables))
        self.bench = None
        return self

    def start(self, *command):
        return self.enter_context(contextlib.closing(Child(command[0], command)))

    def launch(self, *arguments, file="reach_real"):
        assert "arm_is_resting:=true" not in arguments or f"port:={self.bench.port}" in arguments
        path = str(LAUNCH / f"{file}.launch.py")
        return self.start("ros2", "launch", "--noninteractive", path, *arguments)

    def start_bench(self, **settings):
        """A bench that outlives any launch, as a real arm does."""
        self.bench = BenchFiles(self.folder, **settings)
        return self.enter_context(self.bench.start())

    def start_stack(self, way="use_bench", *arguments, **settings):
        """Return once the arm node is active."""
        from std_msgs.msg import Float64MultiArray

        from armgym.ros.blocking_node import BlockingNode

        if way == "use_bench":
            self.bench = BenchFiles(self.folder, **settings)
            arguments = (*arguments, f"bench:={self.bench.file}")
        self.stack = self.launch(f"{way}:=true", *arguments)
        wait_for(lambda: self.stack.check() or "Ready." in self.stack.tail(), 120)
        self.ros = self.enter_context(contextlib.closing(BlockingNode("test", "/rx200")))
        self._sent = [np.full(5, np.inf)]
        topic = "driver/position_controller/commands"
        self.ros.node.create_subscription(
            Float64MultiArray, topic, lambda message: self._sent.append(np.array(message.data)), 1
        )

    def pid(self, *words):
        """Of the one process of our stack whose command line has all of `words` in it."""
        children = psutil.Process(self.stack.pid).children()
        (found,) = (p for p in children if all(word in " ".join(p.cmdline()) for word in words))
        return found.pid

    @property
    def driver_pid(self):
        return self.pid("/xs_sdk ") if self.bench else self.pid("ros2_control_node", "/driver")

    @property
    def goals(self):
        """What the five servos were last told."""
        self.ros.drain()
        return self.bench.goals if self.bench else self._sent[-1]

    @contextlib.contextmanager
    def nothing_sent(self, linger=0.3):
        """Assert that the servos' goals stay as they are, once what was on its way has come."""
        time.sleep(linger)
        before = self.goals
        yield
        time.sleep(linger)
        np.testing.assert_array_equal(self.goals, before)
