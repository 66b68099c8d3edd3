"""What a policy needs of an env, as plain data that can be stored and compared."""

from typing import Any

import numpy as np
from gymnasium import spaces

from armgym.errors import ConfigError
from armgym.settings.checking import Settings

MEANING = ("ee_action_type", "delta_action", "delta_coeff")
TIMING = ("action_cycle_time", "environment_loop_rate")


class PolicySpec(Settings):
    """The robot, the spaces and the timing of the env that a policy was trained in.

    A policy runs only in an env where all of these are the same. The bounds of observations are
    left out, so that the goal box may differ.

    Attributes:
        shapes: Of the observation's parts by key. An observation that is no dict has the key "".
        layout: Where each reading is in the state, as [start, end].
        options: What an action means, and how long it lasts.
    """

    robot: str
    joints: list[str]
    shapes: dict[str, list[int]]
    layout: dict[str, list[int]]
    action_low: list[float]
    action_high: list[float]
    options: dict[str, bool | float | str]

    @classmethod
    def of(cls, env: Any) -> "PolicySpec":
        """Describe one of armgym's envs, single or batched. This starts nothing."""
        episodes = env.unwrapped.episodes
        options, robot = episodes.setup.options, episodes.setup.robot
        space, actions = episodes.observer.space, episodes.arm.actions.space
        parts: Any = space.spaces if isinstance(space, spaces.Dict) else {"": space}
        stated = {key: getattr(options, key) for key in MEANING + TIMING}
        stated["action_speed"] = options.ramp_time
        if options.observes_images:
            stated["camera"] = ", ".join(options.cameras)
        return cls(
            robot=robot.name,
            joints=list(robot.joints),
            shapes={key: list(box.shape) for key, box in parts.items()},
            layout={name: [at.start, at.stop] for name, at in episodes.observer.layout.items()},
            action_low=actions.low.astype(float).round(5).tolist(),
            action_high=actions.high.astype(float).round(5).tolist(),
            options=stated,
        )

    def check(self, env: Any) -> None:
        """Raise a `ConfigError` with every difference, if `env` is not like this."""
        ours, theirs = self._by_label(), PolicySpec.of(env)._by_label()
        differences = [
            f"\n  {key}: trained with {ours.get(key)}, the env has {theirs.get(key)}"
            for key in ours | theirs
            if ours.get(key) != theirs.get(key)
        ]
        if differences:
            raise ConfigError(f"the policy does not fit this env:{''.join(differences)}")

    @property
    def action_space(self) -> spaces.Box:
        """The env's own, before normalisation."""
        return spaces.Box(*np.array([self.action_low, self.action_high], np.float32))

    @property
    def observation_space(self) -> Any:
        """The same shapes and types as the env's, with no bounds on the numbers."""
        boxes: dict[str, Any] = {
            key: spaces.Box(0, 255, shape, np.uint8)
            if len(shape) == 3
            else spaces.Box(-np.inf, np.inf, shape)
            for key, shape in self.shapes.items()
        }
        return boxes[""] if "" in boxes else spaces.Dict(boxes)

    def _by_label(self) -> dict[str, Any]:
        return {
            **self.model_dump(exclude={"shapes", "layout", "options"}),
            **self.options,
            **{f"shape of {key or 'observation'}": shape for key, shape in self.shapes.items()},
            **{f"place of {name}": place for name, place in self.layout.items()},
        }
