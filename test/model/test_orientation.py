"""Poses, weighted inverse kinematics and the tool, against the independent chain of support/."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from urdf_parser_py import urdf

from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.model.kinematics import Kinematics
from armgym.model.rotations import displaced, displacement
from armgym.robot.action_terms import PoseTerm, ToolTerm
from armgym.settings.options import Options
from support.chains import Reference, random_chain, screw
from support.contact import rotations

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32)

SETUP = Setup.load(Options(config={"workspace_min": {"z": 0.02}, "workspace_max": {"z": 0.2}}))
RX200, LIMITS = SETUP.robot, np.array(SETUP.robot.target_limits(SETUP.config))


def chain(seed, dof):
    text, tip = random_chain(rng := np.random.default_rng(seed), dof)
    kinematics = Kinematics(urdf.URDF.from_xml_string(text), tip)
    return rng, kinematics, lambda q: Reference(text, kinematics.joints).pose(tip, q)


def rx200_pose(q):
    return Reference(RX200.urdf, RX200.joints).pose("rx200/ee_gripper_link", q)


@quick
@given(seeds, st.integers(1, 7))
def test_the_end_effectors_pose_is_that_of_its_link(seed, dof):
    rng, kinematics, reference = chain(seed, dof)
    q = rng.uniform(-3, 3, (20, dof))
    poses, expected = kinematics.ee_pose(q), reference(q)
    np.testing.assert_allclose(poses[:, :3], expected[:, :3, 3], atol=1e-12)
    np.testing.assert_allclose(rotations(poses[:, 3:]), expected[:, :3, :3], atol=1e-12)
    assert (poses[:, 6] >= 0).all()


@quick
@given(seeds, st.integers(3, 7))
def test_ik_finds_nearby_poses_within_the_limits_and_is_honest_about_the_rest(seed, dof):
    rng, kinematics, reference = chain(seed, dof)
    start, limit = rng.uniform(-1, 1, (40, dof)), np.full(dof, 1.2)
    near = start + rng.uniform(-0.05, 0.05, start.shape)
    poses = kinematics.ee_pose(near)
    poses[30:, :3] += 9
    q, solved = kinematics.solve_pose(poses, start, -limit, limit)
    assert solved[:30].mean() > 0.8
    assert not solved[30:].any()
    assert (abs(q) <= 1.2).all()
    np.testing.assert_allclose(reference(q[solved]), reference(near[solved]), atol=2e-6)


@quick
@given(seeds)
def test_an_axis_with_no_weight_is_left_free(seed):
    rng = np.random.default_rng(seed)
    start, _ = RX200.tool.solve([[0.25, 0, 0.1, 0, np.pi / 2]], RX200.home, LIMITS)
    change = [[*rng.uniform(-0.03, 0.03, 3), 0, 0, rng.uniform(1, 2)]]
    wanted = displaced(RX200.kinematics.ee_pose(start), np.array(change))
    low, high = LIMITS.copy()
    low[4], high[4] = -0.2, 0.2  # so that the wrist cannot make that turn
    for weights, arrives in ((1, 1, 1, 1, 1, 1), False), ((1, 1, 1, 1, 1, 0), True):
        q, solved = RX200.kinematics.solve_pose(wanted, start[:, :5], low, high, weights)
        assert solved[0] == arrives
    pose = rx200_pose(np.hstack([q, start[:, 5:]]))[0]
    np.testing.assert_allclose(pose[:3, [0, 3]].T, [(0, 0, -1), wanted[0, :3]], atol=2e-6)


def test_weights_that_mean_nothing_are_refused():
    pose = RX200.kinematics.ee_pose(RX200.home[None])
    with pytest.raises(ConfigError, match="weights should be"):
        RX200.kinematics.solve_pose(pose, RX200.home[None, :5], *LIMITS, [1, 1, 1, 0, 0, -1])


@quick
@given(seeds)
def test_a_displacement_is_an_offset_and_a_rotation_vector(seed):
    rng = np.random.default_rng(seed)
    start = RX200.kinematics.ee_pose(rng.uniform(-2, 2, (1, 8)))
    change = rng.uniform(-1.5, 1.5, (1, 6))
    end, turn = displaced(start, change), screw(change[0, 3:], np.linalg.norm(change[0, 3:]))
    np.testing.assert_allclose(
        rotations(end[:, 3:]), turn[:3, :3] @ rotations(start[:, 3:]), atol=1e-12
    )
    np.testing.assert_allclose(displacement(start, end), change, atol=1e-12)


@quick
@given(seeds)
def test_the_tool_term_moves_turns_and_tilts_the_gripper_and_encode_undoes_it(seed):
    rng, term = np.random.default_rng(seed), ToolTerm(SETUP, 0.02, yaw=0.3, pitch=0.2)
    values = rng.uniform((0.2, -0.1, 0.06, -1, 0.9), (0.28, 0.1, 0.12, 1, 1.3), (5, 5))
    origin, solved = RX200.tool.solve(values, RX200.home, LIMITS)
    action, goal = rng.uniform(-1, 1, (5, 5)), origin.copy()
    assert (solved & term.apply(action, origin, goal)).all()
    np.testing.assert_allclose(term.encode(origin, goal), action, atol=1e-3)

    x, y, z, yaw, pitch = (values + action * (0.02, 0.02, 0.02, 0.3, 0.2)).T
    np.testing.assert_allclose(rx200_pose(goal)[:, :3, 3].T, (x, y, z), atol=2e-6)
    np.testing.assert_allclose(goal[:, 1:4].sum(axis=1), pitch, atol=2e-6)
    np.testing.assert_allclose(goal[:, 0] - goal[:, 4], yaw, atol=2e-6)


def test_the_pose_term_keeps_the_position_where_five_joints_cannot_make_the_turn():
    term, origin = PoseTerm(SETUP, 0.02, 0.1), np.tile(RX200.home, (2, 1))
    action, goal = np.array([[-1, 0, 0.5, 1, 0, 0], [-1, 0, 0.5, 0, 0, 1.0]]), origin.copy()
    assert term.apply(action, origin, goal).all()
    np.testing.assert_allclose(term.encode(origin, goal), action * ((1,) * 5 + (0,)), atol=0.01)
