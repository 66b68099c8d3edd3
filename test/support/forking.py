"""Fork with an env running, and use, drop and close envs in the child. It fails if anything does.

Usage: python forking.py ARGUMENTS_AS_JSON ENVS
"""

import gc
import json
import os
import signal
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np

arguments, count = json.loads(sys.argv[1]), int(sys.argv[2])
turn = np.tile([1, 0, 0, 0, 0], (count, 1))


def make():
    return gymnasium.make_vec("armgym:RX200ReacherSim-v0", count, **arguments)


def play(env):
    env.reset(seed=0)
    return env.step(turn)[0]


def check(observation):
    np.testing.assert_allclose(observation, expected, atol=0.02)


def leave():
    """Exit with the inherited env still open."""


def drop():
    del globals()["env"]
    gc.collect()


def close():
    env.close()


def go_on():
    try:
        env.step(turn)
        print("the inherited env stepped")
    except gymnasium.error.ResetNeeded as error:
        print(error)
    check(play(env))
    env.close()


def in_a_child(work):
    sys.stdout.flush()
    if not (pid := os.fork()):
        signal.alarm(100)
        work()
        sys.exit(7)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code == 7, f"{work.__name__} ended with {code}"


env = make()
expected = play(env)
files = set(Path(tempfile.gettempdir()).glob("armgym_*"))
for work in leave, drop, close, go_on:
    in_a_child(work)
    assert all(file.exists() for file in files)
    env.step(turn)
    check(play(env))
env.close()
