"""The feed against a stand-in driver, on real DDS."""

import time
import uuid

import numpy as np
import pytest

pytest.importorskip("rclpy")

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest

from armgym.errors import BackendError, DeadlineError
from armgym.model.camera import FAR, Camera
from armgym.ros.cameras import feed

pytestmark = pytest.mark.dds

SECOND = 10**9


class Rig:
    """A driver and a feed. While the feed waits, the driver keeps sending `playing`."""

    def __init__(self, context):
        name = f"camera_{uuid.uuid4().hex}"
        topics = {"rgb_topic": f"/{name}/rgb", "depth_topic": f"/{name}/depth"}
        self.camera = Camera.load("kinect", (8, 8)).model_copy(update=topics)
        self.node = rclpy.create_node(name, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.feed = feed.CameraFeed(self.node, self.camera, True, self.wait)
        self.playing, self.hurry, self.allowed = [], False, None

    def advertise(self, qos):
        topics = self.camera.rgb_topic, self.camera.depth_topic
        self.rgb, self.depth = (self.node.create_publisher(Image, topic, qos) for topic in topics)

    def send(self, stamp, value, depth=True):
        """A frame whose colours, and whose depth in decimetres, are all `value`."""
        header = Image().header
        header.stamp.sec, header.stamp.nanosec = divmod(stamp, SECOND)
        fields = {"header": header, "width": 8, "height": 8}
        self.rgb.publish(Image(encoding="bgr8", step=24, data=bytes([value] * 192), **fields))
        if depth:
            data = (100 * value).to_bytes(2, "little") * 64
            self.depth.publish(Image(encoding="16UC1", step=16, data=data, **fields))

    def wait(self, condition, seconds, what):
        self.allowed = seconds
        deadline = time.monotonic() + (0.2 if self.hurry else 60)
        while not condition():
            if time.monotonic() > deadline:
                raise DeadlineError(f"waited for {what}")
            if self.playing:
                self.send(*self.playing)
            self.settle(0.02)

    def settle(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(0.005)

    def values(self, stamp, exact):
        images = self.feed.frame(stamp, exact)
        assert (images.rgb.shape, images.depth.shape) == ((1, 8, 8, 3), (1, 8, 8))
        return images.rgb.max(), round(images.depth.max() * 10)


@pytest.fixture(scope="module")
def context():
    context = rclpy.Context()
    context.init()
    yield context
    context.shutdown()


@pytest.fixture
def rig(context):
    rig = Rig(context)
    yield rig
    rig.executor.shutdown()
    rig.node.destroy_node()


@pytest.fixture(params=[qos_profile_sensor_data, 10], ids=["best_effort", "reliable"])
def driven(request, rig):
    """A feed that has taken its first frame from a driver, at 100 s."""
    rig.advertise(request.param)
    rig.playing = [100 * SECOND, 1]
    assert rig.values(100 * SECOND, exact=False) == (1, 1)
    return rig


def test_in_simulation_the_frame_of_the_stamp_is_found_even_if_sent_before_we_listened(rig):
    rig.advertise(feed.EVERY_FRAME)
    for value in (1, 2, 3):
        rig.send(value * SECOND, value)
    assert [rig.values(value * SECOND, exact=True) for value in (2, 3)] == [(2, 2), (3, 3)]
    rig.hurry = True
    with pytest.raises(DeadlineError, match=r"rgb: its last frame is stamped 1\.000 s before"):
        rig.values(4 * SECOND, exact=True)


def test_each_state_gets_a_new_frame_and_keeps_it(driven):
    now = 100 * SECOND + 10**8
    driven.playing = [now - 10**7, 2]
    assert driven.values(now, exact=False) == (2, 2)
    driven.send(now + 10**7, 3)
    driven.settle(0.05)
    assert driven.values(now, exact=False) == (2, 2)


def test_colour_that_is_ahead_of_depth_is_passed_over(driven):
    now = 100 * SECOND + 10**8
    driven.playing = [now, 2]
    streams = driven.feed._streams
    driven.wait(lambda: all(stream.has(now, True) for stream in streams), 1, "both")
    driven.playing = [now + 3 * 10**7, 3, False]
    driven.wait(lambda: streams[0].has(now + 3 * 10**7, True), 1, "colour")
    assert driven.values(now, exact=False) == (2, 2)


@pytest.mark.parametrize(
    ("playing", "problem"),
    [
        pytest.param([], "rgb: its last frame is stamped 0.300 s before", id="silent"),
        pytest.param([100 * SECOND, 1], "rgb: .* 0.300 s before", id="frozen"),
        pytest.param([100 * SECOND + 10**7, 2], r"rgb: .* 0.\d+ s before", id="lagging"),
    ],
)
def test_a_camera_that_stops_keeping_up_is_an_error_within_a_second(driven, playing, problem):
    driven.playing, driven.hurry = playing, True
    with pytest.raises(DeadlineError, match=problem):
        driven.values(100 * SECOND + 3 * 10**8, exact=False)
    assert driven.allowed == 1

    driven.playing, driven.hurry = [101 * SECOND, 4], False
    assert driven.values(101 * SECOND, exact=False) == (4, 4)


def test_a_driver_that_is_not_running_is_named(rig):
    rig.hurry = True
    with pytest.raises(DeadlineError, match=f"driver or bridge to publish {rig.camera.rgb_topic}"):
        rig.values(0, exact=False)


def test_two_cameras_on_one_topic_are_refused(rig):
    rig.advertise(10)
    rig.advertise(10)
    with pytest.raises(BackendError, match="2 publishers"):
        rig.values(0, exact=False)


KINECT = "/kinect2/qhd/image_color_rect", "/kinect2/qhd/image_depth_rect"
REMAPPED = "/head_mount_kinect2/rgb/image_raw", "/head_mount_kinect2/depth/image_raw"
ZED = "/zed/zed_node/rgb/color/rect/image", "/zed/zed_node/depth/depth_registered"
KINECT_INFO = ("/kinect2/qhd/camera_info",)
REMAPPED_INFO = "/head_mount_kinect2/rgb/camera_info", "/head_mount_kinect2/depth/camera_info"
ZED_INFO = "/zed/zed_node/rgb/color/rect/camera_info", "/zed/zed_node/depth/camera_info"
VIEWS = {"kinect": (640, 480, 57), "zed2": (1280, 720, 101)}

SPOTS = [(0, 0), (0.25, -0.2), (-0.3, 0.15)]
"""Round spots on a wall, by their x / z and y / z in the optical frame."""


def calibration(width, height, fx, fy, cx, cy, **more):
    projection = [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0]
    return CameraInfo(width=width, height=height, p=np.array(projection, float), **more)


def drive(rig, name, size, topics, info_topics, lens, info=None):
    """The feed's frame from a driver whose pinhole `lens` sees `SPOTS`, one metre before a wall."""
    width, height, fx, fy, cx, cy = lens
    rows, columns = np.mgrid[:height, :width]
    rays = (columns - cx) / fx, (rows - cy) / fy
    spots = sum(np.hypot(rays[0] - x, rays[1] - y) < 0.06 for x, y in SPOTS)
    colour = np.stack([0 * spots + 9, 0 * spots, 255 * spots], axis=2).astype("u1")
    fields = {"width": width, "height": height}
    depth = (2000 - 1000 * spots).astype("<u2")
    messages = [
        Image(encoding="bgr8", step=3 * width, **fields),
        Image(encoding="16UC1", step=2 * width, **fields),
        *[info or calibration(*lens)] * len(info_topics),
    ]
    for message, pixels in zip(messages, (colour, depth), strict=False):
        message.data.frombytes(pixels.tobytes())
    publishers = [
        rig.node.create_publisher(type(message), topic, 1)
        for message, topic in zip(messages, (*topics, *info_topics), strict=True)
    ]
    rig.playing = [None]
    rig.send = lambda _: [one.publish(m) for one, m in zip(publishers, messages, strict=True)]
    return feed.CameraFeed(rig.node, Camera.load(name, size), True, rig.wait).frame(0, exact=False)


def assert_spots_are_where_the_simulated_camera_sees_them(images, name):
    height, width = images.depth.shape[1:]
    across, down, degrees = VIEWS[name]
    focal = across / 2 / np.tan(np.radians(degrees) / 2) * max(width / across, height / down)
    rows, columns = np.mgrid[:height, :width]
    for weights in images.rgb[0, ..., 0] / 255, images.depth[0] == 1:
        for x, y in SPOTS:
            expected = (width - 1) / 2 + focal * x, (height - 1) / 2 + focal * y
            near = weights * (np.hypot(columns - expected[0], rows - expected[1]) < 0.12 * focal)
            centre = np.average(columns, weights=near), np.average(rows, weights=near)
            assert centre == pytest.approx(expected, abs=0.4)
            assert near.sum() == pytest.approx(np.pi * (0.06 * focal) ** 2, rel=0.15)


@pytest.mark.parametrize(
    ("name", "size", "topics", "info_topics", "lens"),
    [
        ("kinect", None, KINECT, KINECT_INFO, (960, 540, 540.7, 540.7, 479.75, 269.75)),
        ("kinect", (84, 84), REMAPPED, KINECT_INFO, (1920, 1080, 1081.4, 1081.4, 959.5, 539.5)),
        ("kinect", None, REMAPPED, REMAPPED_INFO, (512, 424, 365.5, 360.0, 261.0, 204.0)),
        ("zed2", (320, 180), ZED, ZED_INFO, (640, 360, 262.0, 262.0, 324.0, 176.0)),
        ("zed2", None, ZED, ZED_INFO, (1280, 720, 521.0, 521.0, 650.0, 352.0)),
    ],
    ids=["kinect qhd", "kinect hd, remapped", "kinect sd, all remapped", "zed halved", "zed HD720"],
)
def test_a_drivers_frame_is_fitted_to_the_simulated_view(
    rig, name, size, topics, info_topics, lens
):
    images = drive(rig, name, size, topics, info_topics, lens)
    assert images.rgb.shape[2:0:-1] == (size or VIEWS[name][:2])
    assert_spots_are_where_the_simulated_camera_sees_them(images, name)


def test_binning_and_a_region_of_interest_are_allowed_for(rig):
    roi = RegionOfInterest(x_offset=100, y_offset=40, width=1600, height=1000)
    info = calibration(1920, 1080, 1080, 1080, 959.5, 539.5, roi=roi, binning_x=4, binning_y=4)
    images = drive(
        rig, "kinect", (160, 120), KINECT, KINECT_INFO, (400, 250, 270, 270, 214.5, 124.5), info
    )
    assert_spots_are_where_the_simulated_camera_sees_them(images, "kinect")


def test_a_driver_of_the_native_size_on_the_cameras_own_topics_needs_no_camera_info(rig):
    images = drive(rig, "kinect", (84, 84), REMAPPED, (), (640, 480, 589.4, 589.4, 319.5, 239.5))
    assert_spots_are_where_the_simulated_camera_sees_them(images, "kinect")


def test_a_narrower_lens_leaves_a_blank_border_and_a_warning(rig, caplog):
    images = drive(rig, "zed2", (320, 180), ZED, ZED_INFO, (640, 360, 350, 350, 319.5, 179.5))
    assert_spots_are_where_the_simulated_camera_sees_them(images, "zed2")
    assert (images.rgb[0, 90, [0, 60], 2].tolist(), images.depth[0, 90, 0]) == ([0, 9], FAR)
    assert "sees only 56%" in caplog.text


@pytest.mark.parametrize(
    ("info", "problem"),
    [
        (CameraInfo(), "is empty: calibrate"),
        (
            calibration(640, 480, 500, 500, 320, 240),
            "96 x 54, but its camera_info is for 640 x 480",
        ),
    ],
)
def test_a_camera_info_that_cannot_be_the_frames_is_refused(rig, info, problem):
    with pytest.raises(BackendError, match=problem):
        drive(rig, "kinect", None, KINECT, KINECT_INFO, (96, 54, 54, 54, 48, 27), info)


def test_a_missing_camera_info_is_named(rig, monkeypatch):
    wait = rig.wait

    def impatient(condition, seconds, what):
        rig.hurry = "camera_info" in what
        wait(condition, seconds, what)

    monkeypatch.setattr(rig, "wait", impatient)
    with pytest.raises(
        DeadlineError, match="rgb/camera_info or /kinect2/qhd/camera_info, by which"
    ):
        drive(rig, "kinect", None, REMAPPED, (), (96, 54, 54, 54, 48, 27))
