"""The arm node's check refuses what is unsafe, and nothing that an env or a route would send."""

import numpy as np
import pytest

from armgym.core import Command
from armgym.motion import Router
from armgym.robot.action_terms import default_terms
from armgym.robot.actions import Actions
from armgym.ros.step_check import StepCheck
from support.routes import POST, posed, random_poses, real_setup

SETUP = real_setup(POST)
HOME, SLEEP = SETUP.robot.home, SETUP.robot.sleep
CHECK = StepCheck(real_setup(), SETUP.config)


def refusal(start, end, on_route=False, check=CHECK):
    return check.refusal(start[None], Command(end[None], on_route=on_route))


def test_every_step_of_an_env_passes():
    actions, rng = Actions(SETUP, default_terms(SETUP)), np.random.default_rng(0)
    held, refused = HOME[None], 0
    for action in rng.uniform(-3, 3, (100, 1, 5)).repeat(20, axis=0):
        move = actions.plan(action, held, held, 0.1)
        assert refusal(held[0], move.target[0]) is None
        held, refused = move.target, refused + (move.refusal[0] >= 0)
    assert refused > 100


def test_every_step_of_a_route_passes_into_and_out_of_the_sleep_pose():
    router, rng = Router(SETUP, moveit=False), np.random.default_rng(0)
    resting = SLEEP + np.pad(rng.uniform(-0.05, 0.05, (30, 5)), ((0, 0), (0, 3)))
    raised = random_poses(SETUP, 10)
    ways = [(start, HOME) for start in (*resting, *raised)]
    for start, goal in (*ways, *((start, SLEEP) for start in (*resting[:5], *raised))):
        route = router.route(start, goal)
        for before, after in zip([start, *route], route, strict=False):
            assert refusal(before, after, on_route=True) is None


@pytest.mark.parametrize(
    ("start", "end", "on_route", "words"),
    [
        (posed(HOME, 0.25), posed(HOME, 0.5), True, "would hit the post"),
        (posed(HOME, 0, 0.55), posed(HOME, 0, 0.6), False, "outside_workspace"),
        (posed(HOME, 0, 0.7), posed(HOME, 0, 0.75), True, "table_clearance"),
        (HOME, posed(HOME, -0.1), True, "too fast"),
        (posed(HOME, -3.1), posed(HOME, -3.13), True, "waist would pass its limit"),
        (SLEEP, posed(SLEEP, 0, -1.8, 1.6, 0.88), True, "self_collision"),
    ],
)
def test_an_unsafe_step_is_refused_by_its_rule(start, end, on_route, words):
    assert words in refusal(start, end, on_route)


def test_an_owner_cannot_loosen_a_real_arms_rules():
    check = StepCheck(real_setup(), real_setup(table_z=-1).config)
    assert "table" in refusal(posed(HOME, 0, 0.7), posed(HOME, 0, 0.75), True, check)


def test_a_real_arms_routes_keep_3_cm_from_obstacles():
    router, bare = Router(SETUP, moveit=False), real_setup(POST, obstacle_margin_strict=0)
    of_the_post = bare.safety.pairs.max(axis=1) > len(SETUP.robot.collisions)
    nearest = min(
        bare.safety.gaps(router.route(start, HOME))[:, of_the_post].min()
        for start in random_poses(SETUP, 30)
    )
    assert 0.029 < nearest + bare.config.collision_margin < 0.06
