"""What the cameras promise, on every simulated backend. The truth is worked out by hand."""

import gymnasium
import numpy as np
import pytest

import armgym  # noqa: F401
from armgym.model.camera import FAR
from armgym.render.renderer import Renderer

KINECT, ZED = "RX200ReacherSim-v0", "RX200Zed2ReacherGoalSim-v0"
MARKER_RADIUS = 0.02
GOALS = [(0.25, 0.15, 0.15), (0.15, -0.15, 0.25), (0.2, -0.12, 0.15), (0.25, 0.14, 0.22)]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((KINECT, "mujoco", None), id="kinect-mujoco"),
        pytest.param((ZED, "mujoco", None), id="zed2-mujoco"),
        pytest.param((KINECT, "mujoco", (200, 200)), id="square-mujoco"),
        pytest.param((KINECT, "gazebo", None), id="kinect-gazebo", marks=pytest.mark.gazebo),
        pytest.param((KINECT, "ros2", None), id="kinect-ros2", marks=pytest.mark.ros),
        pytest.param((ZED, "ros2", (200, 200)), id="square-zed2-ros2", marks=pytest.mark.ros),
    ],
)
def env(request):
    name, backend, size = request.param
    arguments = {"observation_mode": "rgbd+state", "render_mode": "rgb_array", "delta_coeff": 0.15}
    with gymnasium.make(name, backend=backend, config={"image_size": size}, **arguments) as env:
        yield env


def camera_of(env):
    return env.unwrapped.arm.setup.camera


def centre(mask):
    assert mask.any()
    return np.argwhere(mask).mean(axis=0)[::-1]


def tinted(rgb, channel):
    """Where one channel stands far above the green one."""
    rgb = rgb.astype(int)
    return rgb[..., channel] > 1.4 * rgb[..., 1] + 20


def ray(camera, column, row):
    """The step through a pixel's centre that goes one metre along the optical axis."""
    width, height = camera.size
    right, down = (np.array([column, row]) + 0.5 - (width / 2, height / 2)) / camera.focal_length
    return camera.pose[:3, :3] @ (1, -right, -down)


def test_each_reset_shows_its_own_goal_where_the_model_puts_it(env):
    for goal in GOALS:
        observation, _ = env.reset(options={"goal": goal})
        expected = camera_of(env).project(np.array(goal))[:2]
        assert centre(tinted(observation["rgb_image"], 0)) == pytest.approx(expected, abs=1)


def test_each_frame_shows_the_fingertips_of_its_own_step(env):
    camera, arm = camera_of(env), env.unwrapped.arm
    env.reset(seed=0)
    env.step(np.array([1, 1, 0, 0, 0], np.float32))
    observation, _ = env.reset(seed=0)
    before = None
    for waist in (1, 1, -1, -1, -1, -1, 1, 1, 1, None):
        *pixel, distance = camera.project(arm.ee[0])
        tips = tinted(observation["rgb_image"], 2) & (observation["depth_image"] < distance + 0.03)
        tolerance = 0.02 * camera.focal_length / distance
        assert np.linalg.norm(centre(tips) - pixel) < tolerance
        if before is not None:  # so a frame that was a step late would have failed
            assert np.linalg.norm(np.subtract(pixel, before)) > 2 * tolerance
        if waist:
            before, (observation, *_) = pixel, env.step(np.array([waist, 0, 0, 0, 0], np.float32))


def test_depth_is_metres_along_the_optical_axis(env):
    camera, goal = camera_of(env), np.array(GOALS[0])
    depth = env.reset(options={"goal": goal})[0]["depth_image"]
    for on_table in [(0.3, 0.2, 0), (0.45, -0.2, 0), (0.55, 0, 0), (-0.2, 0.4, 0)]:
        column, row = camera.project(np.array(on_table))[:2].round().astype(int)
        row += 1  # clear of the table's far edge
        expected = -camera.position[2] / ray(camera, column, row)[2]
        assert depth[row, column] == pytest.approx(expected, abs=0.001)

    column, row = camera.project(goal)[:2].round().astype(int)
    step, offset = ray(camera, column, row), camera.position - goal
    hits = np.roots([step @ step, 2 * step @ offset, offset @ offset - MARKER_RADIUS**2])
    assert depth[row, column] == pytest.approx(hits.min(), abs=0.002)
    assert (depth[0] == FAR).all()


def test_frames_agree_with_the_other_backends(env):
    arm, task = env.unwrapped.arm, env.unwrapped.task
    env.reset(seed=1)
    observation, *_ = env.step(np.array([1, 1, -1, 1, 1], np.float32))
    renderer = Renderer(arm.setup, camera_of(env))
    expected = renderer.draw(arm.position, task.marker, depth=True)
    renderer.close()
    assert np.mean(abs(observation["depth_image"] - expected.depth) > 0.005) < 0.002
    assert abs(observation["rgb_image"].astype(int) - expected.rgb).mean() < 5


def test_observations_are_in_their_space_and_are_the_callers_own(env):
    first, _ = env.reset(seed=0)
    kept = {key: value.copy() for key, value in first.items()}
    second, *_ = env.step(np.ones(5, np.float32))
    assert first in env.observation_space
    assert second in env.observation_space
    for key in ("rgb_image", "depth_image"):
        assert second[key].flags.c_contiguous
        assert second[key].flags.writeable
        assert (first[key] == kept[key]).all()


def test_render_gives_the_frame_of_the_last_observation(env):
    env.reset(seed=0)
    observation, *_ = env.step(np.ones(5, np.float32))
    assert (env.render() == observation["rgb_image"]).all()
