"""The robot's cameras, for any task."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from armgym import forks
from armgym.arrays import Array
from armgym.model.camera import FAR, Camera, Images
from armgym.model.camera_rig import load_rig
from armgym.robot.arm import Arm

if TYPE_CHECKING:
    from armgym.render.renderer import Renderer, WorkerRenderer


class CameraSensor:
    """Frames from the backend's own cameras, or else drawn from the state of the arm and scene.

    Nothing graphical is loaded until the first frame is asked for.
    """

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._renderers: dict[Camera, Renderer | WorkerRenderer] = {}
        # What each camera's keys in an observation begin with
        self._prefixes = {
            name: f"{name}_" if index else "" for index, name in enumerate(arm.setup.cameras)
        }
        forks.watch(self)

    @cached_property
    def camera(self) -> Camera:
        """The one that `render` shows: the first, at `render_size` or else `image_size`."""
        setup = self._arm.setup
        size = setup.config.render_size or setup.config.image_size
        first = setup.camera
        first = first or next(iter(load_rig(setup.options.cameras, setup.robot, size).values()))
        return first.model_copy(update={"size": size or first.size})

    def spaces(self, depth: bool) -> dict[str, Any]:
        """The spaces of every camera's images, by their keys in an observation."""
        spaces: dict[str, Any] = {}
        for name, prefix in self._prefixes.items():
            width, height = self._arm.setup.cameras[name].size
            spaces[f"{prefix}rgb_image"] = Box(0, 255, (height, width, 3), np.uint8)
            if depth:
                spaces[f"{prefix}depth_image"] = Box(0, FAR, (height, width), np.float32)
        return spaces

    def observe(self, marker: Array | None, depth: bool) -> dict[str, Any]:
        """Every camera's images of the present state of each arm, by the same keys."""
        parts: dict[str, Any] = {}
        for name, prefix in self._prefixes.items():
            images = self._capture(self._arm.setup.cameras[name], marker, depth)
            parts[f"{prefix}rgb_image"] = images.rgb
            if depth:
                parts[f"{prefix}depth_image"] = images.depth
        return parts

    def render(self, marker: Array | None) -> NDArray[np.uint8]:
        """`camera`'s view of each arm, shape (n, height, width, 3)."""
        return self._capture(self.camera, marker, depth=False).rgb

    def after_fork(self) -> None:
        """The renderers are the parent's, so the next frame starts others."""
        forks.abandon(*self._renderers.values())
        self._renderers = {}

    def close(self) -> None:
        """Free the renderers."""
        while self._renderers:
            self._renderers.popitem()[1].close()

    def _capture(self, camera: Camera, marker: Array | None, depth: bool) -> Images:
        arm, backend = self._arm, self._arm.start()
        if images := backend.capture(camera, depth):
            return images
        if camera not in self._renderers:
            from armgym.render.renderer import start_renderer

            self._renderers[camera] = start_renderer(arm.setup, camera)
        position, poses = arm.position, arm.poses
        if arm.setup.config.randomisation.enabled:  # a camera sees the truth, not noisy readings
            true, poses = backend.read(), poses.copy()
            position = true.position
            if true.objects is not None:
                poses[:, : true.objects.shape[1]] = true.objects
        return self._renderers[camera].draw(position, marker, depth, poses)
