"""Run a learner, and decide when its run folder is written."""

import time
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from tqdm import tqdm

from armgym import interrupts
from armgym.envs.catalogue import find
from armgym.errors import ArmGymError, ConfigError
from armgym.training import run_folder
from armgym.training.checkpoint import write_checkpoint
from armgym.training.event_log import EventLog
from armgym.training.model_files import ModelFiles
from armgym.training.policy import write_policy
from armgym.training.progress import WINDOW, Episode, write_curve, write_episodes
from armgym.training.run import MANIFEST, Manifest
from armgym.training.run_folder import CHECKPOINT, CURVE, EPISODES, LOGS, POLICY


class TrainingLoop(BaseCallback):
    """One call of `train` or `resume`, with its episodes, its progress bar and its saves.

    A run that is there already is replaced only once the new learner has updated its networks, or
    has taken all its steps. Until then the env or the learner may yet refuse a setting.

    Args:
        model: The learner.
        run: Its manifest.
        folder: The run folder, locked.
        files: The robot and the camera, unless the folder has them.
        episodes: Those of a run that is resumed, or `None` for a new run.
    """

    def __init__(
        self,
        model: Any,
        run: Manifest,
        folder: Path,
        files: ModelFiles | None,
        episodes: list[Episode] | None = None,
    ) -> None:
        super().__init__()
        self.model, self._run, self._folder, self._files = model, run, folder, files
        self._is_new, self._episodes = episodes is None, episodes or []
        self._overwrites = self._is_new and (folder / MANIFEST).exists()
        self._real = find(run.id).kwargs["real"]
        self._first_step = model.num_timesteps
        self._update_begun = self._update_done = self._saved_after_update = False
        self._saved_at = time.monotonic()
        self._log = EventLog()

    def learn(self, progress: bool) -> None:
        """Train to the recipe's number of steps. Whatever ends it, what was learnt is saved."""
        model, total = self.model, self._run.recipe.steps
        model.set_logger(Logger(None, [self._log]))
        hidden = None if progress else True  # None hides it from all but a terminal
        try:
            with tqdm(total=total, initial=self._first_step, unit="step", disable=hidden) as bar:
                self._bar = bar
                model.learn(total - self._first_step, self, reset_num_timesteps=False)
        except BaseException as error:
            in_first_update = self._update_begun and not self._update_done
            if in_first_update and not isinstance(error, ArmGymError | KeyboardInterrupt):
                what = "its `arguments`" if self._is_new else f"{self._folder / CHECKPOINT}"
                raise ConfigError(
                    f"{self._run.recipe.algorithm} refused {what}: {error}"
                ) from error
            if self._may_save():
                self.save()
            raise
        if not self.save():
            raise ArmGymError(
                "the learner diverged, and its last weights were not saved: lower `learning_rate`"
            )

    def save(self) -> bool:
        """Write the folder and return true, unless the learner has diverged."""
        model, episodes = self.model, self._episodes
        writers: dict[str, run_folder.Writer] = {
            MANIFEST: self._run.write,
            CHECKPOINT: partial(write_checkpoint, model, episodes),
            POLICY: partial(write_policy, model.policy),
            EPISODES: partial(write_episodes, episodes),
            CURVE: partial(write_curve, episodes, self._run.id),
        }
        with interrupts.deferred():
            finite = all(weights.isfinite().all() for weights in model.policy.parameters())
            if finite:
                run_folder.save(self._folder, writers, self._files, self._overwrites)
                self._files, self._overwrites = None, False
                self._log.store_in(self._folder / LOGS)
            self._saved_at, self._saved_after_update = time.monotonic(), self._update_done
        return finite

    def _may_save(self) -> bool:
        stepped: bool = self.model.num_timesteps > self._first_step
        return stepped and (self._update_done or not self._overwrites)

    # The hooks that Stable-Baselines3 documents for callbacks. Updates come between rollouts.

    def _on_step(self) -> bool:
        self._bar.update()
        (info,) = self.locals["infos"]
        if ended := info.get("episode"):
            flags = int(info["is_success"]), int(info.get("real", self._real))
            self._episodes.append(Episode(self.num_timesteps, ended["l"], ended["r"], *flags))
            rate = fmean(episode.success for episode in self._episodes[-WINDOW:])
            self._bar.set_postfix_str(f"success {rate:.0%}", refresh=False)
        return True

    def _on_rollout_end(self) -> None:
        self._update_begun = self.model.num_timesteps > getattr(self.model, "learning_starts", 0)

    def _on_rollout_start(self) -> None:
        self._update_done = self._update_begun
        first = self._update_done and not self._saved_after_update
        due = first or time.monotonic() - self._saved_at >= self._run.recipe.checkpoint_seconds
        # Between episodes, where a real arm misses no deadline. PPO's rollouts end anywhere.
        between = self._episodes and self._episodes[-1].step == self.model.num_timesteps
        if due and (between or self._run.recipe.algorithm == "ppo") and self._may_save():
            self.save()
