from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import armgym  # noqa: F401
from armgym.errors import BackendError
from armgym.model.camera import FAR, Camera
from armgym.ros.cameras import decoding

CAMERA = Camera.load("kinect", (12, 8))
TOPIC = "/some/image"
COLOURS = np.random.default_rng(0).integers(0, 256, (8, 12, 4), np.uint8)
MILLIMETRES = np.random.default_rng(0).integers(100, 9000, (8, 12))


def message(pixels, encoding, padding=0, **changes):
    rows = [row.tobytes() + b"\xff" * padding for row in pixels]
    fields = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "is_bigendian": pixels.dtype.byteorder == ">",
        "step": len(rows[0]),
        "data": b"".join(rows),
    }
    return SimpleNamespace(**fields | changes)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "order"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 3]), ("bgra8", [2, 1, 0, 3])],
)
def test_colour_is_read_as_rgb(encoding, order, padding):
    image = decoding.rgb(message(COLOURS[..., order], encoding, padding), CAMERA, TOPIC)
    assert (image == COLOURS[..., :3]).all()
    assert image.flags.c_contiguous
    assert image.flags.writeable


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize(
    ("encoding", "kind", "unit"),
    [
        ("16UC1", "<u2", 1),
        ("16UC1", ">u2", 1),
        ("mono16", "<u2", 1),
        ("32FC1", "<f4", 1000),
        ("32FC1", ">f4", 1000),
    ],
)
def test_depth_is_read_as_metres(encoding, kind, unit, padding):
    depth = decoding.depth(
        message((MILLIMETRES / unit).astype(kind), encoding, padding), CAMERA, TOPIC
    )
    assert depth.dtype == np.float32
    assert depth == pytest.approx(MILLIMETRES / 1000)


@pytest.mark.parametrize(
    ("encoding", "kind", "nothing"),
    [("32FC1", "f4", [np.nan, np.inf, -np.inf, 0, -1, 11]), ("16UC1", "u2", [0, 65535])],
)
def test_what_was_not_measured_reads_far(encoding, kind, nothing):
    pixels = np.resize(nothing, (8, 12)).astype(kind)
    assert (decoding.depth(message(pixels, encoding), CAMERA, TOPIC) == FAR).all()


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"encoding": "yuv422"}, "encoding 'yuv422'; the choices are rgb8"),
        ({"encoding": "32FC1"}, "encoding '32FC1'"),
        ({"width": 8}, "8 x 8, and the env's are 12 x 8"),
        ({"data": b"\0" * 100}, "broken image: 100 bytes"),
        ({"step": 12, "data": b"\0" * 96}, "broken image"),
    ],
)
def test_a_wrong_image_is_refused_with_its_topic(changes, problem):
    bad = message(COLOURS[..., :3], "rgb8")
    vars(bad).update(changes)
    with pytest.raises(BackendError, match=f"{TOPIC} has .*{problem}"):
        decoding.rgb(bad, CAMERA, TOPIC)


@pytest.mark.parametrize("size", [(84, 84), (100, 30)])
@pytest.mark.parametrize("name", ["RX200ReacherSim-v0", "RX200Zed2ReacherSim-v0"])
def test_a_drivers_native_frame_shrinks_to_what_simulation_draws_at_that_size(name, size):
    def look(size):
        arguments = {"observation_mode": "rgbd+state", "config": {"image_size": size}}
        with gymnasium.make(name, backend="mujoco", **arguments) as env:
            return env.reset(seed=0)[0], env.unwrapped.arm.setup.camera

    (native, _), (drawn, camera) = look(None), look(size)
    rgb = decoding.rgb(message(native["rgb_image"], "rgb8"), camera, TOPIC)
    depth = decoding.depth(message(native["depth_image"], "32FC1"), camera, TOPIC)
    assert abs(rgb.astype(int) - drawn["rgb_image"]).mean() < 3
    assert np.mean(abs(depth / drawn["depth_image"] - 1) > 0.02) < 0.02
    assert np.isin(depth, native["depth_image"]).all()
