"""A task's scripted expert, as a policy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armgym.errors import ConfigError


class Expert:
    """Call it with an observation of `env`, which is a single env or a batch, to get an action."""

    def __init__(self, env: Any) -> None:
        episodes = env.unwrapped.episodes
        if episodes.setup.options.observation_mode == "rgb":
            raise ConfigError("the scripted expert needs the state, which 'rgb' leaves out")
        self._task, self._layout = episodes.task, episodes.observer.layout

    def __call__(self, observation: Any) -> NDArray[np.float32]:
        """The action, or one for each row."""
        parts = observation if isinstance(observation, dict) else {"observation": observation}
        seen = {key: np.atleast_2d(parts[key]).astype(float) for key in parts if "image" not in key}
        seen |= {name: seen["observation"][:, columns] for name, columns in self._layout.items()}
        actions = np.asarray(self._task.expert(seen), np.float32)
        return actions if np.ndim(parts["observation"]) == 2 else actions[0]
