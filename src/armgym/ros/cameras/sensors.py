"""Cameras as Gazebo's own sensors. Nothing here imports ROS."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable

import numpy as np

from armgym.model.camera import FAR, NEAR, Camera
from armgym.model.camera_rig import carrier
from armgym.model.rotations import roll_pitch_yaw
from armgym.model.servos import moving_joints
from armgym.sim.gazebo.elements import add, add_system
from armgym.sim.gazebo.sdf import SdfWorld

_MILLISECOND = 1_000_000
_GAMMA = 2.2
_URDF_GAIN = 1.25  # what sdformat multiplies a URDF's colours by
_SUN_INTENSITY = 2.2


def topic(index: int) -> str:
    """Gazebo publishes a camera's `image`, `depth_image` and `camera_info` under this."""
    return f"/armgym/camera_{index}"


def add_cameras(scene: SdfWorld, cameras: Iterable[Camera], period: float) -> int:
    """Give the first arm its cameras, each to take a frame at the end of every `period`.

    Returns:
        The number of ticks in a period.
    """
    tick = float(scene.world.findall("physics/max_step_size")[0].text or "")
    ticks = round(period / tick)
    add(add_system(scene.world, "sensors"), "render_engine", "ogre2")
    for index, camera in enumerate(cameras):
        sensor = _add_sensor(scene, camera, f"armgym_camera_{index}")
        add(sensor, "topic", topic(index))
        add(sensor, "update_rate", update_rate(tick, ticks))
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


def _add_sensor(scene: SdfWorld, camera: Camera, name: str) -> ET.Element:
    """An RGB-D `<sensor>` on the link that carries the camera, or else on a model of its own."""
    robot, arm = scene.setup.robot, scene.arms[0]
    joint, _, pose = carrier(camera, robot, moving_joints(robot, scene.setup.compliant))
    if joint:  # found by its joint, because a link may have another name in SDF
        child = {one.get("name"): one.findtext("child") for one in arm.iterfind("joint")}[joint]
        link = next(one for one in arm.iterfind("link") if one.get("name") == child)
    else:
        model = add(scene.world, "model", name=name)
        add(model, "static", "true")
        add(model, "pose", (*scene.bases[0], 0, 0, 0))
        link = add(model, "link", name="link")
    sensor = add(link, "sensor", name=name, type="rgbd_camera")
    add(sensor, "pose", (*pose[:3, 3], *roll_pitch_yaw(pose)))
    lens = add(sensor, "camera")
    add(lens, "optical_frame_id", camera.optical_frame)
    add(lens, "horizontal_fov", camera.angles[0])
    image, clip = add(lens, "image"), add(lens, "clip")
    add(image, "width", camera.size[0])
    add(image, "height", camera.size[1])
    add(clip, "near", NEAR)
    add(clip, "far", FAR)
    return sensor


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
    values[3:] = 1 - (1 - values[3:]) ** (2 * _GAMMA)  # MuJoCo blends the far side in as well
    colour.text = " ".join(map(str, values))
