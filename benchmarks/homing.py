"""Route the real arm home and to sleep from random poses in the workspace. Nothing moves.

scripts/run scripts/isolated python benchmarks/homing.py
"""

import argparse
import time

import numpy as np

from armgym.core import Setup
from armgym.model.safety import SAFE
from armgym.motion import NoRouteError, Router
from armgym.motion.planner import missing_moveit
from armgym.settings.options import Options

SCENES = {
    "clear table": [],
    "two posts": [
        {"position": [0.28, side, 0.2], "size": [0.06, 0.06, 0.4]} for side in (-0.17, 0.17)
    ],
}


def measure(setup, moveit, count):
    robot = setup.robot
    with Router(setup, moveit) as router:
        router.warm()
        poses = np.tile(robot.home, (100 * count, 1))
        limits = robot.target_limits(setup.config)
        poses[:, : robot.dof] = np.random.default_rng(0).uniform(*limits, (len(poses), robot.dof))
        poses = poses[router.safety.gaps(poses).min(axis=1) >= 0][:count]
        blocked = router.safety.check(poses, np.tile(robot.home, (count, 1)), False) != SAFE
        yield f"{blocked.sum()} straight lines home blocked"
        for name, goal in ("home", robot.home), ("sleep", robot.sleep):
            moves, waits = [], []
            for pose in poses:
                began = time.monotonic()
                try:
                    moves.append(len(router.route(pose, goal)) * setup.options.period)
                except NoRouteError:
                    continue
                waits.append(time.monotonic() - began)
            yield (
                f"{name}: {len(moves)} of {count} routed, median move {np.median(moves):.1f} s, "
                f"planning {1000 * np.median(waits):.0f} ms (worst {1000 * max(waits):.0f} ms)"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--poses", type=int, default=200)
    parser.add_argument("--robot", default="rx200")
    options = parser.parse_args()
    for scene, obstacles in SCENES.items():
        setup = Setup.load(Options(real=True, robot=options.robot, config={"obstacles": obstacles}))
        for moveit in (False, True):
            print(f"{scene}, {'with' if moveit else 'without'} MoveIt")
            absent = moveit and missing_moveit()
            for line in [absent] if absent else measure(setup, moveit, options.poses):
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
