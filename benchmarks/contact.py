"""Push and pick-and-place: success, penetration, agreement between engines, and endurance.

    scripts/run scripts/isolated python benchmarks/contact.py [PART...] [--backends NAME...]

docs/contact.md has the figures.
"""

import argparse
import contextlib
import itertools
import sys
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from support import contact
from support.contact import BACKENDS, PICK, PUSH, Ticks, make, play_expert, replayed

CUBE = slice(7, 10)
"""Its position in an observation."""


def millimetres(values):
    return " / ".join(f"{1000 * value:.2f}" for value in np.ravel(values))


def experts(options):
    """Whole episodes. The depths are of the cube in the table, the fingers, and the other links."""
    for backend, id in itertools.product(options.backends, (PUSH, PICK)):
        with make(id, backend) as env:
            ticks, successes, deepest = Ticks(env), 0, []
            for seed in range(options.seed, options.seed + options.episodes):
                successes += play_expert(env, seed, watch=ticks)["success"]
                deepest.append(ticks.deepest())
        worst = millimetres(np.max(deepest, axis=0))
        print(f"{id} on {backend}: {successes} of {options.episodes}; deepest {worst} mm")


def agreement(options):
    """The same open-loop actions on each backend, against those on the first."""
    scripts = {"free motion": (PICK, _free), "pick": (PICK, _pick), "push": (PUSH, _push)}
    for name, (id, script) in scripts.items():
        with contextlib.ExitStack() as stack:
            envs = [stack.enter_context(make(id, backend)) for backend in options.backends]
            gaps = []
            for seed in range(options.seed, options.seed + options.episodes):
                actions, start = script(envs[0], seed)
                first, *others = (replayed(env, actions, seed, start) for env in envs)
                part = np.s_[:, :3] if name == "free motion" else np.s_[-1:, CUBE]
                gaps.append([np.linalg.norm((one - first)[part], axis=1).max() for one in others])
        for backend, column in zip(options.backends[1:], np.transpose(gaps), strict=True):
            figures = millimetres(np.percentile(column, [50, 90, 100]))
            print(
                f"{name}, {backend} from {options.backends[0]}: median / 90% / worst {figures} mm"
            )


def _free(env, seed):
    return contact.free_actions(seed, 40), contact.OUT_OF_THE_WAY


def _pick(env, seed):
    return contact.open_loop_pick(env, seed)


def _push(env, seed):
    return contact.centred_push(env, seed)


def soak(options):
    """Random steps near the cube."""
    for backend in (name for name in options.backends if name != "ros2"):
        with make(PICK, backend) as env:
            ticks, policy = Ticks(env), contact.fumbling(env, np.random.default_rng(options.seed))
            deepest, memory, moved, ends = [], [], 0, []
            for seed in range(options.seed, sys.maxsize):
                observation, _ = env.reset(seed=seed)
                start, truncated, steps = observation[CUBE], False, 0
                while not truncated:
                    observation, _, _, truncated, info = env.step(policy(observation))
                    ticks()
                    steps += 1
                assert np.isfinite(observation).all()
                failure = info.get("failure")
                ends.append((steps, failure.kind if failure and not failure.recoverable else ""))
                deepest.append(ticks.deepest())
                memory.append(psutil.Process().memory_info().rss >> 20)
                moved += np.linalg.norm(observation[CUBE] - start) > 0.002
                if sum(steps for steps, _ in ends) >= options.steps:
                    break
        kinds = [kind for _, kind in ends if kind]
        print(
            f"{backend}: {sum(steps for steps, _ in ends):,} steps in {len(ends)} episodes; "
            f"{moved} moved the cube; deepest {millimetres(np.max(deepest, axis=0))} mm, median "
            f"{millimetres(np.median(deepest, axis=0))}; another link touched in "
            f"{(np.array(deepest)[:, 2] > 0).sum()}; ended by "
            f"{ {kind: kinds.count(kind) for kind in set(kinds)} }; memory "
            f"{memory[len(memory) // 10]} MiB after a tenth, {memory[-1]} at the end"
        )


PARTS = {part.__name__: part for part in (experts, agreement, soak)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], default="all")
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=[*BACKENDS])
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1000, help="that of the first episode")
    chosen = parser.parse_args()
    for name in PARTS if "all" in chosen.parts else chosen.parts:
        PARTS[name](chosen)
