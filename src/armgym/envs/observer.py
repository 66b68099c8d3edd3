"""Pack a task's readings, and the cameras' images, into observations."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from armgym.errors import ConfigError
from armgym.robot.camera_sensor import CameraSensor
from armgym.robot.readings import box_of, clipped
from armgym.tasks.base import GoalTask, Task


class Observer:
    """The observation space of one env, and batches of fresh observations inside it.

    Attributes:
        space: A `Box`, or a flat `Dict` of them.
        layout: Where each of the task's readings is in the state vector.
    """

    def __init__(self, task: Task, sensor: CameraSensor) -> None:
        self._task, self._sensor = task, sensor
        options = task.arm.setup.options
        self._depth = options.observation_mode == "rgbd+state"

        readings = task.observe()
        self.layout: dict[str, slice] = {}
        end = 0
        for name, reading in readings.items():
            if reading.values.ndim != 2 or len(reading.values) != task.arm.count:
                shape = reading.values.shape
                raise ConfigError(f"the reading {name!r} should have shape (n, size), not {shape}")
            start, end = end, end + reading.values.shape[1]
            self.layout[name] = slice(start, end)

        boxes: dict[str, Any] = {}
        if options.observation_mode != "rgb":
            boxes["observation"] = box_of(*readings.values())
        self._goals = None
        if options.goal_conditioned:
            if not isinstance(task, GoalTask):
                raise ConfigError(f"a goal id needs a GoalTask, and {type(task).__name__} is not")
            self._goals = task
            boxes["achieved_goal"], boxes["desired_goal"] = task.goal_spaces
        if options.observes_images:
            boxes |= sensor.spaces(self._depth)
        self._boxes = boxes
        self.space: Space[Any] = (
            spaces.Dict(boxes) if len(boxes) > 1 else next(iter(boxes.values()))
        )

    def observe(self) -> Any:
        """An array, or a dict of them, with a leading batch axis."""
        parts: dict[str, Any] = {}
        if "observation" in self._boxes:
            values = [reading.values for reading in self._task.observe().values()]
            state = np.concatenate(values, axis=1, dtype=np.float32)
            parts["observation"] = clipped(state, self._boxes["observation"])
        if self._goals:
            parts["achieved_goal"], parts["desired_goal"] = self._goals.observed_goals()
        if "rgb_image" in self._boxes:
            parts |= self._sensor.observe(self._task.marker, self._depth)
        return parts if len(parts) > 1 else parts.popitem()[1]
