"""The robot's camera, for any task."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box

from armgym import forks
from armgym.arrays import Array
from armgym.model.camera import FAR, Camera, Images
from armgym.robot.arm import Arm

if TYPE_CHECKING:
    from armgym.render.renderer import Renderer, WorkerRenderer


class CameraSensor:
    """Frames from the backend's own camera, or else drawn from the joint state.

    Nothing graphical is loaded until the first frame is asked for.
    """

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._renderer: Renderer | WorkerRenderer | None = None
        forks.watch(self)

    @cached_property
    def camera(self) -> Camera:
        """The id's camera, at the configured size."""
        setup = self._arm.setup
        return setup.camera or Camera.load(setup.options.camera, setup.config.image_size)

    def spaces(self, depth: bool) -> dict[str, Any]:
        """The images' spaces, by their keys in an observation."""
        width, height = self.camera.size
        spaces: dict[str, Any] = {"rgb_image": Box(0, 255, (height, width, 3), np.uint8)}
        if depth:
            spaces["depth_image"] = Box(0, FAR, (height, width), np.float32)
        return spaces

    def capture(self, marker: Array | None, depth: bool) -> Images:
        """A frame of the present state of each arm."""
        arm, backend = self._arm, self._arm.start()
        if images := backend.capture(depth):
            return images
        if self._renderer is None:
            from armgym.render.renderer import start_renderer

            self._renderer = start_renderer(arm.setup, self.camera)
        position, poses = arm.position, arm.poses
        if arm.setup.config.randomisation.enabled:  # a camera sees the truth, not noisy readings
            true, poses = backend.read(), poses.copy()
            position = true.position
            if true.objects is not None:
                poses[:, : true.objects.shape[1]] = true.objects
        return self._renderer.draw(position, marker, depth, poses)

    def after_fork(self) -> None:
        """The renderer is the parent's, so the next frame starts another."""
        forks.abandon(self._renderer)
        self._renderer = None

    def close(self) -> None:
        """Free the renderer."""
        renderer, self._renderer = self._renderer, None
        if renderer:
            renderer.close()
