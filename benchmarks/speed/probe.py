"""Time one case in this process, and write its figures as JSON. The peers' Python runs it too."""

import json
import os
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

from cases import PEERS, Case

BEGAN = time.perf_counter()

import gymnasium  # noqa: E402 (importing is part of starting up)
import numpy as np  # noqa: E402
import psutil  # noqa: E402

IDS = {"": "RX200ReacherSim-v0", "pick": "RX200PnPSim-v0"}
ROUND = 101
"""Calls of `step` that are timed together: a whole episode of ours, or two of a peer's."""
IMAGE_ROUND = 10
GAP_STEPS, GAP_EPISODES = 40, 10


def make(case):
    if case.subject in PEERS:
        id = f"{'gymnasium_robotics' if 'Fetch' in case.subject else 'panda_gym'}:{case.subject}"
        if case.interface == "async":
            return gymnasium.make_vec(id, case.envs, "async")
        picture = {"render_mode": "rgb_array", "width": 84, "height": 84} if case.images else {}
        return gymnasium.make(id, **picture)

    import armgym

    arguments = {"backend": case.subject, "ee_action_type": case.actions == "ee"}
    if case.images:
        mode, size = case.images.split("-")
        arguments["observation_mode"] = f"{mode}+state"
        arguments["config"] = {"image_size": [84, 84] if size == "84" else None}
    if case.interface == "sb3":
        from armgym.envs.sb3 import make_sb3_vec

        return make_sb3_vec(IDS[case.task], case.envs, **arguments)
    if case.interface == "vector":
        return gymnasium.make_vec(IDS[case.task], case.envs, **arguments)
    return (armgym if case.interface == "proxy" else gymnasium).make(IDS[case.task], **arguments)


def stepper(case, env):
    """A function that takes one step, resets what has ended, and counts the steps taken."""
    renders = case.images and case.subject in PEERS

    def single(action):
        _, _, terminated, truncated, _ = env.step(action)
        if renders:
            env.render()
        if terminated or truncated:
            env.reset()
        return 1

    def vector(action):  # an env that ends spends the next call on its reset, which is no step
        _, _, terminated, truncated, _ = env.step(action)
        return case.envs - np.count_nonzero(terminated | truncated)

    def sb3(action):
        env.step(action)
        return case.envs

    return {"vector": vector, "async": vector, "sb3": sb3}.get(case.interface, single)


def random_actions(case, env, count):
    space = env.action_space
    shape = (count, case.envs) if case.interface == "sb3" else (count,)
    actions = np.random.default_rng(0).uniform(space.low, space.high, shape + space.shape)
    return actions.astype(space.dtype)


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cpu_seconds():
    return sum(sum(process.cpu_times()[:2]) for process in family())


def timed(function):
    began = time.perf_counter()
    result = function()
    return result, time.perf_counter() - began


def measure(case, seconds):
    with closing(make(case)) as env:
        first_reset = timed(env.reset)[1]
        start_up = time.perf_counter() - BEGAN
        step = stepper(case, env)
        actions = random_actions(case, env, IMAGE_ROUND if case.images else ROUND)
        for action in actions[:3]:
            step(action)
        if case.interface == "sb3":
            env.seed(0)
            env.reset()
        else:
            env.reset(seed=0)

        rounds, cpu = [], cpu_seconds()
        while sum(spent for _, spent in rounds) < seconds:
            rounds.append(timed(lambda: sum(map(step, actions))))
        cpu = cpu_seconds() - cpu
        return {
            "rate": statistics.median(steps / spent for steps, spent in rounds),
            "cpu": cpu / sum(steps for steps, _ in rounds),
            "reset": statistics.median(timed(env.reset)[1] for _ in range(3)),
            "first_reset": first_reset,
            "start_up": start_up,
            "memory": sum(process.memory_full_info().pss for process in family()),
        }


def backend_gap():
    """The furthest that MuJoCo's end effector gets from Gazebo's, under the same actions."""
    paths = []
    for backend in "gazebo", "mujoco":
        with closing(make(case := Case(backend))) as env:
            actions = random_actions(case, env, GAP_EPISODES * GAP_STEPS)
            paths.append([])
            for episode in np.split(actions, GAP_EPISODES):
                env.reset(seed=0)
                for action in episode:
                    env.step(action)
                    paths[-1].append(env.unwrapped.arm.ee[0].copy())
    return {"gap": np.linalg.norm(np.subtract(*paths), axis=1).max()}


if __name__ == "__main__":
    case, seconds, output = Case(*json.loads(sys.argv[1])), float(sys.argv[2]), Path(sys.argv[3])
    if case.subject in PEERS and case.images:
        os.environ["MUJOCO_GL"] = "egl"
    figures = backend_gap() if case.interface == "agreement" else measure(case, seconds)
    output.write_text(json.dumps(figures))
