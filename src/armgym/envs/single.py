"""One env, as `gymnasium.make` returns it."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from armgym.envs.episodes import Episodes, Report, row
from armgym.envs.relabelling import Relabelling
from armgym.envs.snapshot import Snapshot
from armgym.tasks.base import Task

_THE_ENV = np.ones(1, bool)


class ArmEnv(gymnasium.Env[Any, Any]):
    """Any task on any robot and backend. `docs/envs.md` lists the arguments.

    Attributes:
        task: The task, over a batch of one.
        arm: Its arm, likewise.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, task: str | type[Task], **arguments: Any) -> None:
        self.episodes = Episodes(task, 1, arguments, isinstance(self, Relabelling))
        self.task, self.arm = self.episodes.task, self.episodes.arm
        options = self.arm.setup.options
        self.action_space = self.arm.actions.space
        self.observation_space = self.episodes.observer.space
        self.render_mode = options.render_mode
        self.metadata = {**self.metadata, "render_fps": 1 / options.action_cycle_time}
        self._first_seed = options.seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. The first call starts the backend, or connects to it."""
        super().reset(seed=self._first_seed if seed is None else seed)
        self._first_seed = None
        self.episodes.reset(_THE_ENV, [self.np_random], options)
        return self._unbatched(self.episodes.report())

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Apply `action` for `action_cycle_time`."""
        self.episodes.step(action, batched=False)
        report = self.episodes.report()
        observation, info = self._unbatched(report)
        reward = float(report.reward.item())
        return observation, reward, report.terminated.item(), report.truncated.item(), info

    def get_state(self) -> Snapshot:
        """The episode as it is now. `armgym.get_state` takes the time limit's count as well."""
        return self.episodes.save([self.np_random])

    def set_state(self, state: Snapshot) -> Any:
        """Go back to `state`, and return the observation there."""
        (self.np_random,), _ = self.episodes.restore(state)
        return row(self.episodes.observer.observe(), 0)

    def render(self) -> Any:
        """The camera's view: returned for `"rgb_array"`, shown for `"human"`."""
        frames = self.episodes.render()
        return None if frames is None else frames[0]

    def close(self) -> None:
        """End all that was started. A real arm holds its pose."""
        self.episodes.close()

    def _unbatched(self, report: Report) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {key: values.tolist()[0] for key, values in report.info.items()}
        if report.failures:
            info["failure"] = report.failures[0]
        if isinstance(report.observation, dict):
            return {key: values[0] for key, values in report.observation.items()}, info
        return report.observation[0], info


class ArmGoalEnv(Relabelling, ArmEnv):
    """The same with dict observations, and the methods that HER calls."""
