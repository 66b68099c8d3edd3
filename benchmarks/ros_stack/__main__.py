"""The ROS 2 stack's speed, repeatability and endurance. docs/ros.md has the figures.

scripts/run scripts/isolated python benchmarks/ros_stack [PART ...]
"""

import argparse
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import stock

sys.path.insert(0, str(Path(__file__).parents[2] / "test"))

from armgym.process import Child
from armgym.teaching.steering import towards
from support.stacks import open_loop, stack_processes


def make(backend="ros2", id="RX200ReacherSim-v0", **arguments):
    return gymnasium.make(f"armgym:{id}", backend=backend, **arguments)


def run(env, steps):
    """Steps per second on random actions, resets included."""
    start = time.perf_counter()
    for _ in range(steps):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
    return steps / (time.perf_counter() - start)


def compare(id, tick, steps):
    """Ours, with its task and safety check, beside the stock pattern without them."""
    with make(id=id, config={"gazebo_time_step": tick}) as env:
        task = env.unwrapped.task
        theirs = stock.steps_per_second(task.arm.setup, task.start_pose[0], tick, steps // 2)
        env.reset(seed=0)
        run(env, 200)
        ours = run(env, steps)
    rates = f"ours {ours:.0f} steps/s, stock {theirs:.0f}"
    print(f"{tick * 1000:g} ms ticks, {id}: {rates}: {ours / theirs:.1f}x")
    return ours, theirs


def speed():
    """Reach and pick-and-place, at the stock pattern's tick and at ours."""
    for id in "RX200ReacherSim-v0", "RX200PnPSim-v0":
        (_, theirs), (ours, _) = compare(id, 0.001, 300), compare(id, 0.01, 2000)
        print(f"our default against the stock 1 ms: {ours / theirs:.1f}x")


def fidelity():
    """Goals reached, and the same actions on another launch, under load, and without ROS."""
    with make() as env:
        first, reached = open_loop(env), 0
        for seed in range(50):
            env.reset(seed=seed)
            arm, task = env.unwrapped.arm, env.unwrapped.task
            reached += any(env.step(towards(arm, task.goal)[0])[4]["success"] for _ in range(100))
    print(f"scripted reacher: {reached} of 50 goals")
    burn = [sys.executable, "-c", "while True: pass"]
    with closing(Child("load", burn)), closing(Child("load", burn)), make() as env:
        apart = max(abs(open_loop(env) - first)[:, :-3].max() for _ in range(25))
    print(f"25 episodes of a second launch, under load: at most {apart:.1e} rad from the first")
    with make("gazebo") as env:
        gap = np.linalg.norm((open_loop(env) - first)[:, -3:], axis=1).max()
    print(f"end effector against embedded Gazebo: {gap * 1000:.1e} mm")


def starts():
    """20 cold starts, each in a new process, from the first `reset` until it returns."""
    code = (
        "import gymnasium, time; env = gymnasium.make('armgym:RX200ReacherSim-v0', backend='ros2');"
        "start = time.monotonic(); env.reset(); print(time.monotonic() - start); env.close()"
    )
    command = [sys.executable, "-c", code]
    seconds = [float(subprocess.check_output(command, timeout=120)) for _ in range(20)]
    print(
        f"20 cold starts: median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s"
    )


def soak():
    """50,000 steps, 1,000 further resets in mid-motion, and then the idle stack."""
    with make() as env:
        env.reset(seed=0)
        processes = [psutil.Process(), *stack_processes(env)]

        def cpu(these=processes):
            return sum(sum(process.cpu_times()[:2]) for process in these)

        def sample(first):
            before, rate = cpu(), run(env, 1000)
            memory = sum(process.memory_info().rss for process in processes) >> 20
            cost = f"{cpu() - before:.1f} ms of CPU each, {memory} MiB"
            print(f"steps {first:,} on: {rate:.0f} steps/s, {cost}")

        run(env, 100)
        sample(100)
        run(env, 47_900)
        sample(49_000)
        seconds = []
        for _ in range(1000):
            env.step(env.action_space.sample())
            start = time.perf_counter()
            env.reset()
            seconds.append(time.perf_counter() - start)
            assert abs(env.unwrapped.arm.position - env.unwrapped.arm.robot.home).max() < 1e-6
        early, late = (1000 * statistics.median(part) for part in (seconds[:100], seconds[-100:]))
        print(f"1,000 resets: {early:.1f} ms at first, {late:.1f} ms at last")
        before = cpu(processes[1:])
        time.sleep(10)
        print(f"idle stack: {(cpu(processes[1:]) - before) / 10:.1%} of a core")


PARTS = {part.__name__: part for part in (speed, fidelity, starts, soak)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], default="all")
chosen = parser.parse_args().parts
for name in PARTS if "all" in chosen else chosen:
    PARTS[name]()
