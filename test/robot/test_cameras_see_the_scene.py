"""A fixed and a wrist camera on a task's scene. The truth is a ray cast at the scene's boxes."""

import gymnasium
import numpy as np
import pytest

import armgym
from armgym.model.camera import NEAR
from armgym.model.scene import Marker, Obstacle, Scene
from armgym.model.shapes import pose
from armgym.render.renderer import Renderer
from armgym.tasks.pick_and_place import PickAndPlace
from support.contact import BACKENDS, rotations

ID, SIZE = "ClutteredPnP-v0", (240, 180)
PREFIXES = {"kinect": "", "wrist": "wrist_"}
SIZES = {"cube": (0.03,) * 3, "post": (0.04, 0.06, 0.08), "flag": (0.05,) * 3, "glass": (0.06,) * 3}
GOAL, GLASS = (0.2, 0.1, 0.14), (0.6, 0.2, 0.04)


def places(side):
    """The position and the roll, pitch and yaw of each."""
    return {
        "cube": ((0.24, 0.05 * side, 0.015), (0, 0, 0.3 * side)),
        "post": ((0.33, 0.25 * side, 0.04), (0, 0, 0.5 * side)),
        "flag": ((0.35, -0.15 * side, 0.1), (0.3, 0, 0.5 * side)),
    }


class Cluttered(PickAndPlace):
    @classmethod
    def scene(cls, config):
        glass = {"position": GLASS, "size": SIZES["glass"], "colour": (0.1, 0.1, 0.9, 0.4)}
        flag = {"position": (0, -0.4, 0.1), "size": SIZES["flag"], "colour": (0.8, 0.1, 0.8, 1)}
        return Scene(
            objects=super().scene(config).objects,
            obstacles=[Obstacle(name="post", position=(0, 0.4, 0.04), size=SIZES["post"])],
            markers=[Marker(name="flag", **flag), Marker(name="glass", **glass)],
        )

    def reset(self, env, rng, options):
        super().reset(env, rng, {"goal": GOAL})
        for name, place in places(options.get("side", 1)).items():
            self.place(env, name, *place)


@pytest.fixture(scope="module")
def arguments():
    armgym.register(ID, Cluttered)
    yield {
        "camera": list(PREFIXES),
        "observation_mode": "rgbd+state",
        "render_mode": "rgb_array",
        "config": {"image_size": SIZE, "render_size": (320, 160)},
    }
    del gymnasium.registry[ID]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(backend, marks=[getattr(pytest.mark, tier) for tier in tiers])
        for backend, tiers in BACKENDS.items()
    ],
)
def env(request, arguments):
    with gymnasium.make(ID, backend=request.param, **arguments) as env:
        yield env


def camera_now(env, name):
    arm = env.unwrapped.arm
    return arm.setup.cameras[name].at(arm.robot, arm.position[0])


def cast(camera, box, size):
    """The depth at which each pixel's ray meets a box with the pose `box`, or else infinity."""
    right, down = np.meshgrid(*(np.arange(side) + 0.5 - side / 2 for side in camera.size))
    rays = np.dstack([np.full_like(right, camera.focal_length), -right, -down])
    local = np.linalg.inv(box) @ camera.pose
    rays = rays / camera.focal_length @ local[:3, :3].T
    faces = np.array([(sign * np.divide(size, 2) - local[:3, 3]) / rays for sign in (-1, 1)])
    enters, leaves = faces.min(axis=0).max(axis=-1), faces.max(axis=0).min(axis=-1)
    return np.where((enters > 0) & (enters < leaves), enters, np.inf)


def coloured(rgb, name):
    red, green, blue = np.moveaxis(rgb.astype(int), -1, 0)
    return {
        "cube": (green > 2 * red) & (green > 1.5 * blue),
        "post": (red > 1.2 * green) & (green > 2 * blue) & (green > 40),
        "flag": (red > 2 * green + 20) & (blue > 2 * green + 20),
        "fingers": (blue > 1.4 * green) & (green > 2 * red),
    }[name]


def assert_shows(observation, env, camera, name, box, share):
    """Its colour is nowhere else, and covers that share of its outline, at the right depth."""
    expected = cast(camera_now(env, camera), box, SIZES[name])
    seen = coloured(observation[f"{PREFIXES[camera]}rgb_image"], name)
    error = abs(observation[f"{PREFIXES[camera]}depth_image"] - expected)
    outline = np.isfinite(expected)
    assert outline.sum() > 25, name
    assert (seen & (error < 0.001)).sum() >= share * outline.sum(), name
    assert (seen & ~outline).sum() <= 0.15 * outline.sum(), name  # Gazebo smooths edges


def test_the_cube_an_obstacle_and_a_marker_are_where_each_reset_puts_them(env):
    for side in (1, -1, 1):
        observation, _ = env.reset(seed=0, options={"side": side})
        for name, place in places(side).items():
            assert_shows(observation, env, "kinect", name, pose(*place), 0.8)
        assert_shows(observation, env, "wrist", "cube", pose(*places(side)["cube"]), 0.9)


def test_the_wrist_camera_follows_the_arm_and_sees_the_cube_between_the_fingers(env):
    arm, expert = env.unwrapped.arm, armgym.Expert(env)
    observation, info = env.reset(seed=0)
    for _ in range(40):
        observation, *_, info = env.step(expert(observation))
        cube = pose(arm.poses[0, 0, :3].tolist())
        cube[:3, :3] = rotations(arm.poses[0, 0, 3:])
        assert_shows(observation, env, "wrist", "cube", cube, 0.5)
        if info["success"]:
            break
    assert info["success"]
    assert arm.holds("cube")[0]
    assert observation in env.observation_space
    assert observation["wrist_depth_image"].min() > NEAR
    fingers, cube = (
        coloured(observation["wrist_rgb_image"], name).nonzero()[1] for name in ("fingers", "cube")
    )
    assert 0.3 < np.mean(fingers < cube.mean()) < 0.7


@pytest.mark.parametrize("name", PREFIXES)
def test_frames_agree_with_mujocos_renderer(env, name):
    arm, prefix = env.unwrapped.arm, PREFIXES[name]
    env.reset(seed=0)
    observation, *_ = env.step(np.ones(env.action_space.shape, np.float32))
    camera = camera_now(env, name)
    renderer = Renderer(arm.setup, camera)
    expected = renderer.draw(arm.position, env.unwrapped.task.marker, True, arm.poses)
    renderer.close()
    difference = abs(observation[f"{prefix}rgb_image"].astype(int) - expected.rgb[0])
    # What is translucent has a depth in Gazebo alone.
    glass = np.isfinite(cast(camera, pose(GLASS), SIZES["glass"]))
    apart = abs(observation[f"{prefix}depth_image"] - expected.depth[0]) > 0.005
    assert apart[~glass].mean() < 0.002
    assert difference.mean() < 5
    if name == "kinect":
        assert difference[glass].mean() < 25  # the two blend colours differently


def test_render_shows_the_first_camera_at_render_size(env):
    env.reset(seed=0)
    frame, camera = env.render(), env.unwrapped.arm.setup.camera
    assert frame.shape == (160, 320, 3)
    pixel = camera.project(np.array(places(1)["flag"][0]))[:2]
    expected = (pixel + 0.5 - np.divide(SIZE, 2)) * 320 / SIZE[0] + (159.5, 79.5)
    assert np.argwhere(coloured(frame, "flag")).mean(axis=0)[::-1] == pytest.approx(expected, abs=1)


def test_each_env_of_a_batch_has_its_own_frames(arguments):
    batch = gymnasium.make_vec(ID, 2, backend="mujoco", **arguments)
    actions = np.float32([[1], [-1]]) * np.ones(batch.action_space.shape, np.float32)
    batch.reset(seed=0)
    together, *_ = batch.step(actions)
    assert together in batch.observation_space
    assert np.shape(batch.render()) == (2, 160, 320, 3)
    batch.close()
    with gymnasium.make(ID, backend="mujoco", **arguments) as env:
        for index, action in enumerate(actions):
            env.reset(seed=index)
            alone, *_ = env.step(action)
            assert len(alone) == 5
            for key, value in alone.items():
                np.testing.assert_array_equal(together[key][index], value)
