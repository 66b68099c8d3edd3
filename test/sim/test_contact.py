"""Compliant servos, the gripper and objects, on every backend."""

import json

import gymnasium
import numpy as np
import pytest

import armgym
from armgym.core import Command
from armgym.errors import ConfigError
from support import contact
from support.contact import BACKENDS, PICK, PUSH, Ticks, make, play_expert, recorded, replayed

CUBE = slice(7, 10)
DEEPEST = {"mujoco": 0.003, "gazebo": 0.005, "ros2": 0.005}
EVERY_BACKEND = [
    pytest.param(name, marks=[getattr(pytest.mark, tier) for tier in tiers])
    for name, tiers in BACKENDS.items()
]


@pytest.fixture(scope="module", params=EVERY_BACKEND)
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def pick(backend):
    with make(PICK, backend) as env:
        yield env


@pytest.fixture(scope="module")
def reference():
    with make(PICK) as env:
        yield env


def test_the_expert_picks_without_sinking_into_the_cube(backend, pick):
    ticks = Ticks(pick)
    assert all(play_expert(pick, seed, 50, ticks)["success"] for seed in range(3))
    *touching, others = ticks.deepest()
    assert 0 < max(touching) < DEEPEST[backend]
    assert others < 0


def test_a_joint_moves_at_its_error_over_45_ms(pick):
    pick.reset(seed=0)
    arm = pick.unwrapped.arm
    target = arm.target + np.eye(8)[0] * 0.1
    moved = [arm.backend.advance(Command(target)).position[0, 0] for _ in range(2)]
    position, expected = 0, []
    for tick in range(20):
        position += 0.01 * (0.1 * min(tick / 10, 1) - position) / 0.045
        expected.append(position)
    np.testing.assert_allclose(moved, expected[9::10], atol=1e-4)


def test_it_agrees_with_mujoco_in_free_motion_and_after_a_pick(pick, reference):
    actions = contact.free_actions(0, 40)
    ours, theirs = (replayed(env, actions, 0, contact.OUT_OF_THE_WAY) for env in (pick, reference))
    assert np.ptp(ours[:, :3], axis=0).min() > 0.03
    assert np.linalg.norm((ours - theirs)[:, :3], axis=1).max() < 0.001

    apart = []
    for seed in range(5):
        actions, options = contact.open_loop_pick(reference, seed)
        ours, theirs = (replayed(env, actions, seed, options) for env in (pick, reference))
        assert np.linalg.norm(ours[-1, CUBE] - ours[0, CUBE]) > 0.02
        apart.append(np.linalg.norm((ours - theirs)[-1, CUBE]))
    assert np.median(apart) < 0.002  # benchmarks/contact.py takes enough picks for nine in ten


def test_an_episode_with_contact_repeats_bit_for_bit_whatever_came_before(pick):
    rng = np.random.default_rng(0)
    actions, first = recorded(pick, contact.fumbling(pick, rng), 40)
    assert np.linalg.norm(first[-1, CUBE] - first[0, CUBE]) > 0.002
    for history in "carrying", "falling", "fumbling":
        policy = contact.fumbling(pick, rng) if history == "fumbling" else armgym.Expert(pick)
        recorded(pick, policy, 22, 1, {"cube": [0.25, 0, 0], "goal": [0.3, 0.1, 0.15]})
        if history == "falling":
            pick.step([0, 0, 0, 1])
        assert replayed(pick, actions).tobytes() == first.tobytes()


def test_the_expert_pushes_and_a_centred_push_agrees_with_mujoco(backend):
    with make(PUSH, backend) as env, make(PUSH) as reference:
        assert play_expert(env, 0)["success"]
        actions, options = contact.centred_push(env, 0)
        ours, theirs = (replayed(one, actions, 0, options) for one in (env, reference))
    assert np.linalg.norm(ours[-1, CUBE] - ours[0, CUBE]) > 0.05
    assert np.linalg.norm((ours - theirs)[-1, CUBE]) < 0.01


@pytest.mark.parametrize("backend", EVERY_BACKEND[:2])
def test_an_env_whose_physics_fails_ends_alone_and_its_batch_goes_on(backend):
    with gymnasium.make_vec(PICK, 2, backend=backend) as envs, make(PICK, backend) as single:
        start, _ = envs.reset(seed=0)
        target = envs.arm.target.copy()
        target[1, 1] = np.nan
        envs.arm.backend.advance(Command(target))
        actions = contact.free_actions(0, 3)
        steps = [envs.step([action, action]) for action in actions]
        assert [step[3].tolist() for step in steps] == [[False, True], [False] * 2, [False] * 2]
        assert steps[0][4]["failure"][1].kind == "physics_failed"
        np.testing.assert_allclose(steps[0][0][1, :4], start[1, :4], atol=1e-6)

        single.reset(seed=0)
        single.unwrapped.arm.backend.advance(Command(target[:1]))
        alone = [single.step(action)[0] for action in actions]
        np.testing.assert_array_equal([step[0][0] for step in steps], alone)


@pytest.mark.parametrize("backend", EVERY_BACKEND[:2])
def test_reach_takes_compliant_servos_which_an_effort_too_small_lets_fall(backend, tmp_path):
    def height(robot):
        with make("RX200ReacherSim-v0", backend, servos="compliant", robot=robot) as env:
            return replayed(env, np.zeros((3, 5)))[-1, 2]

    description = armgym.paths.CONFIG / "rx200.urdf.xacro"
    weak = {"name": "weak", "description": str(description), "efforts": {"elbow": 0.3}}
    (tmp_path / "weak.yaml").write_text(json.dumps(weak | {"ee_link": "rx200/ee_gripper_link"}))
    assert height("rx200") == pytest.approx(0.30457, abs=1e-4)
    assert height(tmp_path / "weak.yaml") < 0.25


@pytest.mark.parametrize("backend", EVERY_BACKEND[1:])
def test_gazebo_says_that_it_cannot_randomise_an_object(backend):
    env = make(PICK, backend, config={"randomisation": {"object_mass": [0.5, 2]}})
    with pytest.raises(ConfigError, match=r"cannot honour randomisation\.object_mass"):
        env.reset()
