"""The safety check against dense sampling, with geometry of the test's own."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armgym.model.kernels import sweep
from armgym.model.robot import Robot
from armgym.model.safety import SAFE, Safety
from armgym.model.scene import Scene
from armgym.settings.config import Config
from support.chains import Reference, origin_of, placed, random_chain
from support.reach import JAR

RX200 = Robot("rx200")
TILTED = {"name": "shelf", "position": [0.3, -0.2, 0.3], "size": [0.2, 0.1, 0.01], "rpy": [1, 1, 0]}
CONFIG = Config.load({"obstacles": [JAR, TILTED]}, "rx200", {})
SAFETY = Safety(RX200, CONFIG, Scene(fixed=CONFIG.obstacles))
SLACK = sweep.RESOLUTION / 2

SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
EDGES = np.array([e for e in itertools.combinations(SIGNS, 2) if (e[0] != e[1]).sum() == 1])


def pose(*arm):
    return np.concatenate([arm, RX200.home[len(arm) :]])[None]


def kind(verdict, safety=SAFETY):
    return "safe" if verdict[0] == SAFE else safety.failures[verdict[0]].kind


def solids(q):
    """Each collision box of the RX200 at the poses `q`: its link, its poses and its half size."""
    reference = Reference(RX200.urdf, RX200.joints)
    for link in reference.model.links:
        for solid in link.collisions:
            where = reference.pose(link.name, q) @ origin_of(solid)
            yield link.name, where, np.array(solid.geometry.size) / 2


def pierces(a, half_a, b, half_b):
    """Whether an edge of box a passes through box b, at any pose, by clipping it to b's slabs."""
    relative = np.linalg.inv(b) @ a
    ends = np.einsum("nij,ekj->knei", relative[:, :3, :3], EDGES * half_a)
    start, run = ends[0] + relative[:, None, :3, 3], ends[1] - ends[0] + 1e-30
    times = np.sort([(-half_b - start) / run, (half_b - start) / run], axis=0)
    return (times[0].max(axis=-1).clip(min=0) <= times[1].min(axis=-1).clip(max=1)).any()


def violations(q, slack, margin):
    """The kinds of rule that any of the poses breaks by `slack`, with boxes grown by `margin`."""
    found, boxes = set(), list(solids(q))
    tip = Reference(RX200.urdf, RX200.joints).pose("rx200/ee_gripper_link", q)[:, :3, 3]
    if (tip < np.array([0.1, -0.55, 0.1]) - slack).any() or (tip > 0.55 + slack).any():
        found.add("outside_workspace")
    for name, where, half in boxes:
        heights = where[:, 2, :3] @ (SIGNS * half).T + where[:, 2, 3:]
        if "base" not in name and heights.min() < 0.03 - slack:
            found.add("table_clearance")

    # Parts touch by design only within a body, or across one joint.
    bodies = ["base", "shoulder", "upper_arm", "forearm", "wrist", "gripper|finger"]
    ranked = [
        (next(n for n, body in enumerate(bodies) if any(w in name for w in body.split("|"))), *box)
        for name, *box in boxes
    ]
    ranked += [
        (-9, placed(o.position, o.rpy)[None], np.divide(o.size, 2)) for o in CONFIG.obstacles
    ]
    for (i, a, half_a), (j, b, half_b) in itertools.combinations(ranked, 2):
        apart = np.linalg.norm(a[:, :3, 3] - b[:, :3, 3], axis=1).min()
        if abs(i - j) > 1 and apart < np.linalg.norm(half_a + margin) + np.linalg.norm(half_b):
            grown = half_a + margin
            if pierces(a, grown, b, half_b) or pierces(b, half_b, a, grown):
                found.add("self_collision")
    return found


def safe_pose(rng, robot=RX200, safety=SAFETY):
    poses = np.tile(robot.home, (500, 1))
    low, high = robot.lower[: robot.dof], robot.upper[: robot.dof]
    poses[:, : robot.dof] = rng.uniform(low, high, (500, robot.dof))
    return poses[safety.gaps(poses).min(axis=1) > 0][:1]


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32))
def test_a_move_is_safe_right_up_to_where_it_is_refused_and_no_further(seed):
    rng = np.random.default_rng(seed)
    start = safe_pose(rng)
    move = pose(*rng.uniform(RX200.lower[:5], RX200.upper[:5])) - start
    ends = start + np.linspace(0, 1, 1000)[:, None] * move
    verdicts = SAFETY.check(np.tile(start, (1000, 1)), ends)
    furthest = np.flatnonzero(verdicts == SAFE)[-1]

    allowed = np.linspace(start[0], ends[furthest], 200)
    assert not violations(allowed, SLACK, margin=(CONFIG.collision_margin - SLACK) / np.sqrt(3))
    if furthest < 999:
        beyond = violations(ends[furthest : furthest + 2], -1e-3, 2 * CONFIG.collision_margin)
        assert kind(verdicts[furthest + 1 :]) in beyond


@pytest.mark.parametrize("seed", range(8))
def test_the_sweep_skips_nothing_that_dense_sampling_finds_on_any_chain(seed, tmp_path):
    rng = np.random.default_rng(seed)
    text, tip = random_chain(rng, 6)
    (tmp_path / "chain.urdf").write_text(text)
    (tmp_path / "chain.yaml").write_text(f"name: chain\ndescription: chain.urdf\nee_link: {tip}")
    robot, box = Robot(tmp_path / "chain.yaml"), dict.fromkeys("xyz", 0.8)
    given = {"workspace_max": box, "workspace_min": dict.fromkeys(box, -0.8), "table_z": -0.7}
    safety = Safety(robot, Config.load(given, "chain", {}), Scene(obstacles=[TILTED]))

    outcomes = set()
    for _ in range(25):
        start, end = safe_pose(rng, robot, safety), safe_pose(rng, robot, safety)
        end = start + (end - start) * rng.choice([0.1, 1])
        least = safety.gaps(np.linspace(start[0], end[0], 500)).min()
        outcomes.add(safe := safety.check(start, end)[0] == SAFE)
        assert least > -SLACK if safe else least < 0.005
    assert outcomes == {True, False}


def test_a_move_between_two_safe_poses_is_refused_for_what_lies_between():
    start, end = pose(0), pose(1.0)
    assert SAFETY.gaps(np.vstack([start, end])).min() > 0
    assert "would hit jar" in SAFETY.failures[SAFETY.check(start, end)[0]].message


def test_the_fingertips_count_against_the_table():
    safety = Safety(RX200, Config.load({"workspace_min": {"z": 0.0}}, "rx200", {}), Scene())
    down = pose(0, 0.39, 0, 1.18)
    assert 0.03 < RX200.kinematics.ee_position(down)[0, 2] < 0.05
    assert kind(safety.check(pose(0), down), safety) == "table_clearance"


def test_a_broken_rule_may_be_lessened_but_not_worsened():
    low, lower = pose(0, 0.55), pose(0, 0.6)
    assert kind(SAFETY.check(lower, low)) == kind(SAFETY.check(low, low)) == "safe"
    assert kind(SAFETY.check(low, lower)) == "outside_workspace"


def test_a_broken_rule_may_not_end_worse_than_the_last_target():
    held, between, sagged = pose(0, 0.45), pose(0, 0.53), pose(0, 0.55)
    assert kind(SAFETY.check(sagged, between, held=held)) == "outside_workspace"
    assert kind(SAFETY.check(sagged, held, held=held)) == "safe"


def test_homing_is_exempt_from_the_workspace_alone():
    assert kind(SAFETY.check(pose(0), pose(0, 0.55), workspace=False)) == "safe"
    assert kind(SAFETY.check(pose(0), pose(0, 1.0), workspace=False)) == "table_clearance"


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("joint", range(5))
def test_a_pose_that_is_no_number_is_refused(bad, joint):
    broken = pose(0)
    broken[0, joint] = bad
    assert SAFETY.check(pose(0), broken) != SAFE
    assert SAFETY.check(broken, pose(0)) != SAFE


def test_an_error_inside_the_check_refuses_the_move(monkeypatch, caplog):
    monkeypatch.setattr(sweep, "sweep", lambda *_: 1 / 0)
    assert SAFETY.check(pose(0), pose(0)) != SAFE
    assert "ZeroDivisionError" in caplog.text
