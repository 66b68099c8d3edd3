"""Random and worst-case actions on embedded Gazebo, judged by the physics engine's own account.

    scripts/run scripts/isolated python benchmarks/soak.py

Self-collision is switched on, and every link has a contact sensor. Before and after the soak the
arm is driven, past the safety check, into the table and into itself: a sensor that reports nothing
then fails the run.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import psutil

from armgym.core import Command, InitialState
from armgym.process import Child
from armgym.settings.checking import merged, read_yaml
from armgym.sim.gazebo.backend import GazeboBackend
from armgym.sim.gazebo.elements import add, add_system

TOPIC = "/soak/contacts"
PATIENCE = 20
"""Seconds to wait for the contacts of a crash."""
CRASHES = {"the table": (0, 0.9, 0, 0, 0), "itself": (0, -1.0, 1.2, 1.9, 0)}
"""Poses that hit something, by what they hit."""
NO_WORKSPACE = {"workspace_min": {"x": -1, "y": -1, "z": -1}, "workspace_max": {"z": 1}}
"""The workspace keeps the arm far from most trouble, so half of the episodes go without it."""

MAX_ERROR = 1e-4
"""Radians from its target, or any unit beyond an observation's bound."""
MAX_GROWTH_MIB, MAX_SLOWDOWN = 5, 1.5


class Witness(GazeboBackend):
    """Gazebo with contact sensors, and a record of what they publish."""

    def __init__(self, setup, log):
        self._ticks, self._log = 1, log
        os.environ["GZ_PARTITION"] = f"soak_{uuid.uuid4().hex}"
        super().__init__(setup)
        listen = f'exec gz topic --echo --json-output --topic {TOPIC} > "$0"'
        self._listener = Child("gz topic", ["sh", "-c", listen, str(log)])

    def world(self, setup):
        scene = super().world(setup)
        add_system(scene.world, "contact")
        arm = scene.arms[0]
        arm[:] = [element for element in arm if element.tag != "self_collide"]
        add(arm, "self_collide", "true")
        for link in arm.iterfind("link[collision]"):
            contact = add(add(link, "sensor", name="touch", type="contact"), "contact")
            add(contact, "topic", TOPIC)
            for collision in link.iterfind("collision"):
                add(contact, "collision", collision.get("name"))
        return scene

    def reset(self, which, start):
        self._ticks += 1
        return super().reset(which, start)

    def advance(self, command):
        self._ticks += self.ticks.total
        return super().advance(command)

    @property
    def now(self):
        """Simulated seconds, half a tick on, so that no stamp equals it."""
        return (self._ticks + 0.5) * self.ticks.seconds

    def contacts(self, since, until=np.inf):
        """The two collision shapes of each contact reported between those times."""
        self._listener.check()
        found = []
        for line in self._log.read_text().split("\n")[:-1]:
            message = json.loads(line)
            stamp = message["header"]["stamp"]
            if since < int(stamp.get("sec", 0)) + stamp.get("nsec", 0) / 1e9 < until:
                for one in message["contact"]:
                    found.append((one["collision1"]["name"], one["collision2"]["name"]))  # noqa: PERF401
        return found

    def crash(self, home, what):
        """Hit `what` until the sensors say so, and return how many such contacts they report."""
        since, deadline = self.now, time.monotonic() + PATIENCE
        pose = np.concatenate([CRASHES[what], home[5:]])
        while time.monotonic() < deadline:
            self.reset(np.ones(1, bool), InitialState(home[None]))
            for target in np.linspace(home, pose, 20):
                self.advance(Command(target[None]))
            time.sleep(0.5)
            hit = "table" if what == "the table" else "arm_0"
            seen = [pair for pair in self.contacts(since) if hit in max(pair)]
            if seen:
                return len(seen)
        return 0

    def close(self):
        self._listener.close()
        super().close()


def policies(space, rng):
    """Endless actions: random, held, at the box's corners, and reversing at full speed."""

    def corner():
        return np.where(rng.random(space.shape) < 0.5, space.low, space.high)

    def anywhere():
        return rng.uniform(space.low, space.high)

    def held(draw, longest):
        while True:
            yield from itertools.repeat(draw(), rng.integers(1, longest + 1))

    def reversing():
        for action in held(corner, 30):
            yield from (action, action, -action)

    return [held(anywhere, 1), held(anywhere, 40), held(corner, 1), held(corner, 60), reversing()]


def excess(task):
    """How far the unclipped observation is outside its bounds."""
    sides = [(low - value, value - high) for value, (low, high) in task.observe().values()]
    return np.concatenate([np.ravel(side) for side in sides]).max()


def soak(envs, steps, rng):
    """Play episodes in turn. Returns the worst errors, the failures, and a row for each reset."""
    players = [(env, policy) for env in envs for policy in policies(env.action_space, rng)]
    worst, failures, resets, me = np.zeros(2), Counter(), [], psutil.Process()
    for env, policy in itertools.islice(itertools.cycle(players), -(-steps // 100)):
        began = time.process_time()
        env.reset(seed=int(rng.integers(2**32)))
        resets.append((1000 * (time.process_time() - began), me.memory_info().rss / 2**20))
        arm = env.unwrapped.arm
        for action in itertools.islice(policy, 100):
            if failure := env.step(action)[4].get("failure"):
                failures[failure.kind] += 1
            errors = abs(arm.position - arm.target).max(), excess(env.unwrapped.task)
            worst = np.maximum(worst, errors)  # keeps NaN
    return worst, failures, np.array(resets)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--config", help="a YAML file, for obstacles or a finer gazebo_time_step")
    options = parser.parse_args()
    if options.steps < 1000:
        parser.error("--steps should be at least 1000")

    given = read_yaml(options.config) if options.config else {}
    envs = [
        gymnasium.make(
            "RX200ReacherSim-v0", ee_action_type=ee, delta_action=delta, config=merged(given, more)
        )
        for more, ee, delta in itertools.product(({}, NO_WORKSPACE), (False, True), (True, False))
    ]
    setup = envs[0].unwrapped.arm.setup
    with tempfile.NamedTemporaryFile() as log, closing(Witness(setup, Path(log.name))) as world:
        for env in envs:
            env.unwrapped.arm.backend = world
        controls = [world.crash(setup.robot.home, what) for what in CRASHES]
        envs[0].reset()
        began = world.now
        worst, failures, resets = soak(envs, options.steps, np.random.default_rng(options.seed))
        ended = world.now
        controls += [world.crash(setup.robot.home, what) for what in CRASHES]
        contacts = world.contacts(began, ended)

    tenths = np.array_split(resets, 10)
    (early, first), (late, last) = np.median(tenths[1], axis=0), np.median(tenths[-1], axis=0)
    checks = {
        f"contacts in deliberate crashes into {' and '.join(CRASHES)}, before and after: "
        f"{controls}": all(controls),
        f"contacts in the soak: {len(contacts)} {set(contacts) or ''}": not contacts,
        f"furthest joint from its target: {worst[0]:.1e} rad": worst[0] < MAX_ERROR,
        f"furthest raw observation outside its space: {worst[1]:.1e}": worst[1] < MAX_ERROR,
        f"memory, second and last tenth: {first:.1f}, {last:.1f} MiB": last - first
        < MAX_GROWTH_MIB,
        f"CPU time of a reset, likewise: {early:.2f}, {late:.2f} ms": late < MAX_SLOWDOWN * early,
    }
    print(
        f"{100 * len(resets)} steps at {1000 * world.ticks.seconds:g} ms ticks; "
        f"failures: {dict(failures)}"
    )
    for line, passed in checks.items():
        print("ok    " if passed else "FAILED", line)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
