"""All that is known of a batch of arms before anything starts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from armgym.arrays import Array
from armgym.core.values import InitialState
from armgym.errors import ConfigError
from armgym.model.camera import Camera
from armgym.model.camera_rig import load_rig
from armgym.model.robot import Robot
from armgym.model.safety import Bodies, Safety
from armgym.model.scene import Scene
from armgym.model.speed_limits import SpeedLimits
from armgym.settings.config import Config
from armgym.settings.options import Options


@dataclass(frozen=True)
class Setup:
    """What a backend is constructed from. It can be pickled.

    Attributes:
        scene: What stands on the table: the task's own scene, and the configuration's obstacles.
        count: How many arms, each in a world of its own.
        cameras: Those that run, by name and in order.
        bodies: For planning: where one env's movable solids are now.
    """

    robot: Robot
    config: Config
    options: Options
    scene: Scene
    count: int = 1
    cameras: Mapping[str, Camera] = field(default_factory=dict)
    bodies: Bodies | None = None

    @classmethod
    def load(
        cls,
        options: Options,
        config_type: type[Config] = Config,
        count: int = 1,
        task_scene: Callable[[Any], Scene] = lambda _: Scene(),
    ) -> "Setup":
        """Read the files that `options` name. `task_scene` is given the configuration."""
        robot = Robot(options.robot)
        config = config_type.load(options.config, robot.name, robot.profile.config)
        cameras = load_rig(options.cameras, robot, config.image_size)
        runs = options.observes_images or options.use_kinect
        config = config.strict() if options.real else config
        scene = task_scene(config).with_fixed(config.obstacles)
        if options.real and scene.objects:
            raise ConfigError("a real arm cannot see this task's objects: use a simulated id")
        return cls(robot, config, options, scene, count, cameras if runs else {})

    @property
    def camera(self) -> Camera | None:
        """The first camera, if any run."""
        return next(iter(self.cameras.values()), None)

    @cached_property
    def safety(self) -> Safety:
        """The check that every move has to pass."""
        safety = Safety(self.robot, self.config, self.scene)
        safety.bodies = self.bodies or safety.bodies
        return safety

    @cached_property
    def compliant(self) -> bool:
        """Whether the servos are compliant. A scene with objects needs that, and so asks for it."""
        servos = self.options.servos
        if servos == "ideal" and self.scene.objects:
            raise ConfigError(
                "ideal servos would crush this task's objects: use servos='compliant'"
            )
        return servos == "compliant" or bool(self.scene.objects)

    def slot_poses(self, start: InitialState) -> Array:
        """Where a reset puts the scene's slots, shape (n, slots, 7)."""
        declared = start.poses is None
        return (
            np.tile(self.scene.poses, (self.count, 1, 1)) if declared else np.asarray(start.poses)
        )

    @cached_property
    def speed_limits(self) -> SpeedLimits:
        """How fast a move may be."""
        return SpeedLimits(self.robot, self.config)
