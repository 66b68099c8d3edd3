"""Tiers: markers for what a test needs beyond a plain `pip install`.

A test whose tier is absent is skipped with the reason, and the run ends with a line for each tier.
With ARMGYM_REQUIRE_ROS=1 a skipped tier fails the run, unless it is optional.
"""

import logging
import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import pytest


@dataclass
class Tier:
    about: str
    modules: tuple[str, ...]
    ros_packages: tuple[str, ...] = ()
    optional: bool = False

    @cached_property
    def missing(self):
        """The names that are not installed. Nothing heavy is imported to find out."""
        return [name for name in self.modules if not has_module(name)] + [
            name for name in self.ros_packages if not has_ros_package(name)
        ]


TIERS = {
    "gazebo": Tier("Gazebo Harmonic's Python bindings", ("gz.sim8",)),
    "dds": Tier("rclpy and a built armgym_ros", ("rclpy", "armgym_ros")),
    "ros": Tier(
        "launch and ros2_control on ROS 2 Jazzy",
        ("launch", "launch_ros", "launch_pytest", "control_msgs", "controller_manager_msgs"),
        ("armgym_ros", "controller_manager", "gz_ros2_control", "joint_trajectory_controller"),
    ),
    "moveit": Tier("moveit_py", ("moveit",), ("moveit_kinematics", "moveit_planners_ompl")),
    "interbotix": Tier(
        "the Interbotix driver", ("interbotix_xs_msgs",), ("interbotix_xs_sdk",), optional=True
    ),
    "train": Tier("the train extra", ("stable_baselines3", "torch")),
    "rllib": Tier("the rllib extra (ARMGYM_EXTRAS=rllib)", ("ray",), optional=True),
}


def has_module(name):
    try:
        spec = find_spec(name)
    except ImportError:
        return False
    # A bare folder on the path, such as launch/, has a spec but no origin.
    return spec is not None and spec.origin is not None


def has_ros_package(name):
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    index = "share/ament_index/resource_index/packages"
    return any(Path(prefix, index, name).exists() for prefix in prefixes)


def tiers_of_skipped_module(path, reason):
    """The tiers that `pytest.importorskip` at the top of a module stands for."""
    marked = set(re.findall(r"\bmark\.(\w+)", path.read_text()))
    return [
        name
        for name, tier in TIERS.items()
        if (name in marked and tier.missing)
        or any(re.search(rf"import '{re.escape(module)}['.]", reason) for module in tier.modules)
    ]


class TierReport:
    """Skips the tests of absent tiers, and counts what ran."""

    def __init__(self, root):
        self.root = root
        self.tiers = {}
        self.ran = Counter()
        self.skipped = set()

    def pytest_collectreport(self, report):
        if report.skipped and (path := self.root / report.fspath).is_file():
            self.skipped.update(tiers_of_skipped_module(path, report.longrepr[2]))

    def pytest_collection_modifyitems(self, items):
        for item in items:
            self.tiers[item.nodeid] = [name for name in TIERS if item.get_closest_marker(name)]
            for name in self.tiers[item.nodeid]:
                if TIERS[name].missing:
                    item.add_marker(pytest.mark.skip(f"tier {name} needs {TIERS[name].about}"))

    def pytest_runtest_logreport(self, report):
        tiers = self.tiers.get(report.nodeid, [])
        if report.skipped:
            self.skipped.update(name for name in tiers if TIERS[name].missing)
        elif report.when == "call":
            self.ran.update(tiers or ["core"])

    def refused(self):
        required = os.environ.get("ARMGYM_REQUIRE_ROS") == "1"
        return sorted(name for name in self.skipped if required and not TIERS[name].optional)

    def pytest_sessionfinish(self, session):
        fine = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if self.refused() and session.exitstatus in fine:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter):
        yield
        terminalreporter.section("tiers")
        counts = [f"{name} ({self.ran[name]})" for name in ("core", *TIERS) if self.ran[name]]
        terminalreporter.line(f"ran: {', '.join(counts) or 'none'}")
        for name, tier in TIERS.items():
            if name in self.skipped:
                cause = (
                    f"{tier.missing[0]} is not installed" if tier.missing else "its import failed"
                )
                terminalreporter.line(f"skipped: {name} ({cause})")
        if refused := self.refused():
            message = f"FAILED: ARMGYM_REQUIRE_ROS=1 does not allow skipping {', '.join(refused)}"
            terminalreporter.line(message, red=True)


def pytest_configure(config):
    # launch_pytest brings in loggers that do not propagate, and so hide from `caplog`.
    logging.setLoggerClass(logging.Logger)
    for name, tier in TIERS.items():
        config.addinivalue_line("markers", f"{name}: needs {tier.about}")
    config.addinivalue_line("markers", "realtime: has deadlines on the wall clock, without DDS")
    config.pluginmanager.register(TierReport(config.rootpath))
