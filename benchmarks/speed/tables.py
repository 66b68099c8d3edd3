"""The figures as Markdown."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import cases
from cases import PEERS, Case


def report(results):
    """Every table that `results`, the figures of each `Case`, have rows for."""
    timed = {c: figures for c, figures in results.items() if c != cases.AGREEMENT and not c.task}
    costs = "CPU µs/step", "Reset ms", "Start-up s", "Memory MB"
    sections = {
        "Against the aims": _table(["What", "Against", "Measured", "Aim", "Met"], _aims(results)),
        "State observations": _table(
            ["Backend", "Interface", "Envs", "Steps/s", "With EE actions", *costs],
            _states(timed),
        ),
        "Pick-and-place": _table(
            ["Backend", "Interface", "Envs", "Steps/s", *costs], _picks(results)
        ),
        "Images": _table(
            ["Backend", "RGB, 84 × 84", "RGB-D, 84 × 84", "RGB, full size"],
            _images(timed),
            "Frames per second, with a step for each frame.\n\n",
        ),
    }
    tables = [f"### {heading}\n\n{table}" for heading, table in sections.items() if table]
    return "\n\n".join([_machine(), *tables])


def _machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("gymnasium", "mujoco", "numpy"))
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()}, with Python {platform.python_version()}, "
        f"{libraries}."
    )


def _aims(results):
    def ratio(case, other, figure="rate"):
        return results[case][figure] / results[other][figure]

    def row(what, against, value, unit, least=None, most=None):
        aim, met = (f"≥ {least:g}", value >= least) if least else (f"≤ {most:g}", value <= most)
        return what, against, _number(value) + unit, aim + unit, "yes" if met else "**no**"

    for what, case, against, other, least in cases.RATIOS:
        if {case, other} <= results.keys():
            yield row(what, against, ratio(case, other), "×", least)
    for what, case, against, batch, least in cases.PICK_RATIOS:
        peers = [cases.pick(peer, *batch) for peer in cases.PICK_PEERS]
        if {case, *peers} <= results.keys():
            value = min(ratio(case, peer) for peer in peers)
            yield row(f"Pick-and-place, {what}", against, value, "×", least)
    pairs = [(case._replace(actions="ee"), case) for case in results if case.actions == "joint"]
    if ratios := [ratio(ee, joint) for ee, joint in pairs if ee in results]:
        yield row("EE actions, at worst", "joint actions", min(ratios), "×", cases.LEAST_EE_RATIO)
    small, large = Case("mujoco", "vector", 256), Case("mujoco", "vector", 2560)
    if {small, large} <= results.keys():
        for what, growth in (
            ("Time", ratio(small, large)),
            ("Memory", ratio(large, small, "memory") * small.envs / large.envs),
        ):
            what = f"{what} per env, `mujoco`, 2,560 envs"
            yield row(what, "256 envs", growth, "×", most=cases.MOST_GROWTH)
    if one := results.get(Case("gazebo")):
        yield row(
            "First reset, `gazebo`", "", one["first_reset"], " s", most=cases.MOST_FIRST_RESET
        )
    if agreement := results.get(cases.AGREEMENT):
        what = "`mujoco`'s end effector, 40 open-loop steps"
        yield row(what, "`gazebo`'s", 1000 * agreement["gap"], " mm", most=cases.MOST_GAP_MM)


def _states(results):
    for case in dict.fromkeys(c._replace(actions="joint") for c in results if not c.images):
        joint, ee = results.get(case), results.get(case._replace(actions="ee"))
        yield (
            *(_subject(case.subject), case.interface, f"{case.envs:,}"),
            *(_number(figures["rate"]) if figures else "" for figures in (joint, ee)),
            *_costs(joint or ee),
        )


def _picks(results):
    for case, figures in results.items():
        if case.task:
            where = _subject(case.subject), case.interface, f"{case.envs:,}"
            yield *where, _number(figures["rate"]), *_costs(figures)


def _costs(figures):
    units = {"cpu": 1e6, "reset": 1e3, "start_up": 1, "memory": 1e-6}
    return [_number(figures[name] * unit) for name, unit in units.items()]


def _images(results):
    rates = {(c.subject, c.images): _number(f["rate"]) for c, f in results.items() if c.images}
    for subject in dict.fromkeys(subject for subject, _ in rates):
        kinds = "rgb-84", "rgbd-84", "rgb-full"
        yield _subject(subject), *(rates.get((subject, kind), "") for kind in kinds)


def _subject(name):
    return name if name in PEERS else f"`{name}`"


def _number(value):
    """Three significant figures, written out."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:.3g}"


def _table(headings, rows, caption=""):
    if not (rows := list(rows)):
        return ""
    lines = [headings, ["---"] * len(headings), *rows]
    return caption + "\n".join(f"| {' | '.join(line)} |" for line in lines)
