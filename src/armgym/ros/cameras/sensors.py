"""A camera as Gazebo's own sensor. Nothing here imports ROS."""

import math
import xml.etree.ElementTree as ET

import numpy as np

from armgym.model.camera import FAR, NEAR, Camera
from armgym.sim.gazebo.elements import add, add_system
from armgym.sim.gazebo.sdf import SdfWorld

TOPIC = "/armgym/camera"
"""Gazebo publishes `image`, `depth_image` and `camera_info` under this."""

_MILLISECOND = 1_000_000
_GAMMA = 2.2
_URDF_GAIN = 1.25  # what sdformat multiplies a URDF's colours by
_SUN_INTENSITY = 2.2


def add_camera(scene: SdfWorld, camera: Camera, period: float) -> int:
    """Stand the camera by the first arm, to take a frame at the end of every `period`.

    Returns:
        The number of ticks in a period.
    """
    tick = float(scene.world.findall("physics/max_step_size")[0].text or "")
    ticks = round(period / tick)
    add(add_system(scene.world, "sensors"), "render_engine", "ogre2")
    model = add(scene.world, "model", name="camera")
    add(model, "static", "true")
    add(model, "pose", (*(scene.bases[0] + camera.position), *camera.rpy))
    sensor = add(add(model, "link", name="link"), "sensor", name="camera", type="rgbd_camera")
    add(sensor, "topic", TOPIC)
    add(sensor, "update_rate", update_rate(tick, ticks))
    lens = add(sensor, "camera")
    add(lens, "optical_frame_id", camera.optical_frame)
    add(lens, "horizontal_fov", camera.angles[0])
    image, clip = add(lens, "image"), add(lens, "clip")
    add(image, "width", camera.size[0])
    add(image, "height", camera.size[1])
    add(clip, "near", NEAR)
    add(clip, "far", FAR)
    _match_colours(scene)
    return ticks


def update_rate(tick: float, ticks: int) -> float:
    """A sensor rate that puts a frame on every multiple of `ticks`, with no drift.

    Gazebo rounds a tick down to nanoseconds, and a sensor's interval down to milliseconds. Where
    the two would drift apart, the interval is one that divides the period, or else every tick has
    a frame.
    """
    nanoseconds = math.floor(tick * 1e9) * ticks
    interval = _MILLISECOND if nanoseconds % _MILLISECOND else nanoseconds
    return 1e9 / (interval + 0.5)


def _match_colours(scene: SdfWorld) -> None:
    """Make frames look like the other backends', so that a policy can move between them.

    MuJoCo shades the colours as they are displayed. Ogre takes them for amounts of light, and
    gives a quarter of the ambient light; the sun's intensity is fitted to make up the rest.
    """
    for model in scene.world.iterfind("model"):
        for colour in model.iterfind(".//material/diffuse"):
            _linearise(colour, _URDF_GAIN if model in scene.arms else 1)
    for colour in scene.world.iterfind("scene/background"):
        _linearise(colour, 1)
    for ambient in scene.world.iterfind("scene/ambient"):
        ambient.text = "1 1 1 1"
    for light in scene.world.iterfind("light"):
        add(light, "intensity", _SUN_INTENSITY)


def _linearise(colour: ET.Element, gain: float) -> None:
    values = np.array((colour.text or "").split(), float)
    values[:3] = (values[:3] / gain) ** _GAMMA
    colour.text = " ".join(map(str, values))
