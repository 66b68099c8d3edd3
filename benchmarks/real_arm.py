"""Measure the real arm's stack over the vendor's C++ driver and the bench, on its own ROS domain.

ARMGYM_EXTRAS=train scripts/run scripts/isolated python benchmarks/real_arm.py [PART...]

Positions are the bench's true ones, from its log, and not what the stack believes.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache, partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from armgym.bench.arm import MOUNTS
from armgym.motion import Router
from armgym.process import Child
from support.real_rig import Rig, real_env, step_until_fault
from support.routes import random_poses

SETTLE = 1.5
"""Seconds after the last target at which the arm counts as at rest."""
STEP_SIZES = (0.005, 0.02, 0.05, 0.15)


def ee(arm, positions):
    return arm.robot.kinematics.ee_position(np.atleast_2d(positions)[:, :5])


def step(env, action):
    *_, truncated, info = env.unwrapped.step(action)
    assert not truncated, info["failure"]


def straying(arm, bench, targets):
    """The end effector's greatest distance, in mm, from where the last 0.4 s of targets led."""
    times, path, *_ = bench.rows(targets[0][0])
    stamps, poses = np.array([t for t, _ in targets]), np.array([pose for _, pose in targets])
    worst = 0.0
    for moment, point in zip(times[::2], ee(arm, path[::2]), strict=True):
        if stamps[0] < moment < stamps[-1]:
            recent = np.linspace(moment - 0.4, moment, 200)
            line = np.column_stack([np.interp(recent, stamps, joint) for joint in poses.T])
            worst = max(worst, np.linalg.norm(ee(arm, line) - point, axis=1).min())
    return 1000 * worst


def rest(rig, env):
    """Routes to the corners of the workspace that the arm reaches, and to random poses in it."""
    arm, errors, targets = env.unwrapped.arm, [], []
    poses = random_poses(arm.setup, 2000)
    points = ee(arm, poses)
    extremes = [*points.argmin(axis=0), *points.argmax(axis=0), np.hypot(*points.T[:2]).argmax()]
    with Router(arm.setup, moveit=False) as router:
        for pose in poses[[*extremes, *range(13)]]:
            targets.append((time.monotonic(), arm.target[0]))
            for target in router.route(arm.target[0], pose):
                arm.follow(target[None], None).without_fault()
                targets.append((time.monotonic(), target))
            time.sleep(SETTLE)
            errors.append(1000 * np.linalg.norm(ee(arm, rig.bench.position) - ee(arm, pose)))
    return (
        f"at rest in {len(errors)} poses, {np.median(errors):.1f} mm from the target, at worst "
        f"{max(errors):.1f}; on the routes it strayed {straying(arm, rig.bench, targets):.0f} mm"
    )


def steps(rig, env):
    """Ten steps of each size, each way, for the three joints that carry weight."""
    arm, shares = env.unwrapped.arm, []
    box, scale = env.action_space, arm.setup.options.delta_coeff
    for joint in (1, 2, 3):
        for size in STEP_SIZES:
            for sign in (-1, 1):
                before, asked = rig.bench.position[joint], 0.0
                for _ in range(10):
                    start = arm.target[:, :5].copy()
                    action = (sign * size / scale * np.eye(5)[joint]).clip(box.low, box.high)
                    step(env, action)
                    change = scale * action
                    allowed = arm.setup.speed_limits.limit(start, start + change, 0.1) - start
                    asked += 0 if arm.outcome.failures else allowed[0, joint]
                time.sleep(SETTLE)
                shares.append((rig.bench.position[joint] - before) / asked)
        env.reset()
        time.sleep(SETTLE)
    return f"ten steps of {STEP_SIZES} rad moved {min(shares):.0%} to {max(shares):.0%} of the way"


@cache
def readme_policy():
    from armgym.training import train

    with tempfile.TemporaryDirectory() as folder:
        arguments = {"backend": "mujoco"}
        return train("RX200ReacherGoalSim-v0", folder, env_arguments=arguments, progress=False)


def policy(_, env):
    """The README's policy, beside a simulation with the real arm's speed limits."""
    from armgym.training import evaluate

    env.close()
    trained, limits = readme_policy(), {"max_ee_speed": 0.25, "max_joint_delta": 0.15}
    with trained.make_env(config=limits) as sim:
        simulated = evaluate(trained, sim, 20)
    with trained.make_env("RX200ReacherGoalReal-v0", allow_real_motion=True) as arm:
        real = evaluate(trained, arm, 20)
    return (
        f"the policy reached {real.successes} of 20 in {real.steps_to_goal:.1f} steps, against "
        f"{simulated.steps_to_goal:.1f} in simulation; failures: {real.failures or 'none'}"
    )


def soak(rig, env):
    """Ten minutes of random actions, each held for 1 to 10 steps, while a core is kept busy."""
    arm, rng, worst, taken = env.unwrapped.arm, np.random.default_rng(0), 0.0, 0
    with contextlib.closing(Child("a busy core", [sys.executable, "-c", "while True: pass"])):
        while taken < 6000:
            targets = [(time.monotonic(), arm.target[0].copy())]
            while len(targets) <= 600:
                action = rng.uniform(env.action_space.low, env.action_space.high)
                for _ in range(rng.choice([1, 1, 3, 10])):
                    step(env, action)
                    targets.append((time.monotonic(), arm.target[0].copy()))
            taken += len(targets) - 1
            env.reset()
            worst = max(worst, straying(arm, rig.bench, targets))
    return f"no fault in {taken} random steps; the end effector strayed {worst:.0f} mm at most"


def kill(*words):
    return lambda rig: os.kill(rig.pid(*words), signal.SIGKILL)


def setting(**values):
    return lambda rig: rig.bench.set(**values)


def voltage_then_heat(rig):
    rig.bench.set(alarms={"waist": "voltage"})
    time.sleep(0.1)
    rig.bench.set(alarms={"waist": "voltage"}, temperatures={"elbow": 75})


FAULTS = {
    **{f"{motor} overloaded": setting(alarms={motor: "overload"}) for motor in MOUNTS},
    **{f"{motor} at 66 °C": setting(temperatures={motor: 66}) for motor in MOUNTS},
    "voltage error, then heat": voltage_then_heat,
    "waist blocked": setting(blocked=["waist"]),
    "loose cable": setting(loose_cable="wrist_angle"),
    "loss of power": setting(power=False),
    "driver silent": lambda rig: os.kill(rig.driver_pid, signal.SIGSTOP),
    "armgym stop, from its start": lambda _: subprocess.run(
        [sys.executable, "-m", "armgym", "stop"], check=True, stdout=subprocess.DEVNULL
    ),
    "driver killed": kill("/xs_sdk "),
    "controller manager killed": kill("ros2_control_node"),
    "guard killed": kill("guard_node"),
}


def bring_about(cause, rig, times):
    times.append(time.monotonic())
    cause(rig)


def faults(stiffness):
    """Each fault, brought about at home while the waist swings."""
    for name, cause in FAULTS.items():
        with running(stiffness) as (rig, env):
            timer = threading.Timer(0.45, bring_about, [cause, rig, times := []])
            timer.start()
            failure = step_until_fault(env)
            timer.cancel()
            assert times, f"a false fault: {failure}"
            failed = time.monotonic() - times[0]
            timer.join()
            time.sleep(0.5)
            stamps, _, goals, _ = rig.bench.rows(times[0])
            last = stamps[1:][np.diff(goals, axis=0).any(axis=1)].max(initial=times[0]) - times[0]
            lowered = (goals[-1] - goals[0])[1:4].max(initial=0)  # these joints turn downwards
            said = failure.message.partition(". The last")[0][:110]
            print(
                f"  {name}: last goal after {last:.2f} s, {failure.kind} after {failed:.2f} s, "
                f"goals lowered {lowered:.3f} rad: {said}"
            )


@contextlib.contextmanager
def running(stiffness):
    with Rig() as rig, real_env() as env:
        rig.start_stack(stiffness=stiffness)
        env.reset(seed=0)
        time.sleep(SETTLE)
        yield rig, env


def on_a_new_arm(part, stiffness):
    if part is policy:
        readme_policy()
    with running(stiffness) as (rig, env):
        result = part(rig, env)
        print(f"  {result}; {rig.bench.rows()[3].sum()} samples touched the table")


if __name__ == "__main__":
    parts = {part.__name__: partial(on_a_new_arm, part) for part in (rest, steps, policy, soak)}
    parts["faults"] = faults
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default, all")
    parser.add_argument("--stiffness", type=float, nargs="+", default=[0.6, 1, 3])
    given = parser.parse_args()
    if not set(given.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    sys.stdout.reconfigure(line_buffering=True)
    for stiffness in given.stiffness:
        print(f"At {stiffness:g} times the data sheets' stiffness")
        for name in given.parts or parts:
            parts[name](stiffness)
