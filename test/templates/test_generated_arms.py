"""Seeded random descriptions, through `armgym new robot` and on to each simulator."""

import gymnasium
import numpy as np
import pytest

from support.bench_arm import new_robot, save
from support.generated_arms import Contacts, generate


@pytest.fixture(scope="module", params=range(6))
def generated(request, tmp_path_factory):
    arm, folder = generate(request.param), tmp_path_factory.mktemp("generated")
    robot = new_robot(folder, save(folder / "export", arm.urdf, arm.files), arm.ee_link)
    assert robot
    return arm, robot


@pytest.mark.parametrize("backend", ["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def test_the_arm_is_the_one_described_and_random_actions_make_no_contact(generated, backend):
    arm, robot = generated
    post = {"position": [0.25, 0.35, 0.25], "size": [0.2, 0.1, 0.5]}
    post = {key: [arm.height * x for x in shares] for key, shares in post.items()}
    config = {f"workspace_{end}": dict.fromkeys("xyz", x) for end, x in (("min", -9), ("max", 9))}
    contacts, averted = Contacts(arm, post), 0
    with gymnasium.make(
        "RX200ReacherSim-v0",
        robot=robot,
        backend=backend,
        config=config | {"obstacles": [post]},
        delta_action=False,
        render_mode="rgb_array" if backend == "mujoco" else None,
    ) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        state = env.unwrapped.arm
        action = env.action_space.sample()
        for _ in range(400):
            before = state.position[0].copy()
            env.step(action)
            np.testing.assert_allclose(state.position, state.target, atol=1e-3)
            np.testing.assert_allclose(state.ee[0], contacts.tip(state.position[0]), atol=1e-3)
            assert not any(map(contacts.touches, np.linspace(before, state.position[0], 5)))
            if state.outcome.refused[0]:
                averted += any(map(contacts.touches, np.linspace(before, action, 20)))
            if abs(state.position[0] - before).max() < 0.01:  # it has arrived, or was refused
                action = env.action_space.sample()
        assert averted, "no action would have made contact, so the test shows nothing"
        if env.render_mode:
            assert env.render().std() > 0
