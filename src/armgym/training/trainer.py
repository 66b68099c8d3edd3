"""Train a policy into a run folder, or go on with one."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from tqdm import tqdm

from armgym import backends
from armgym.envs.catalogue import find
from armgym.errors import ConfigError
from armgym.settings.checking import Source
from armgym.training import learner, run_folder
from armgym.training.env_arguments import (
    FILES,
    OF_THE_STACK,
    known_to,
    make,
    overridden,
    registered,
    resolve,
    storable,
)
from armgym.training.event_log import EventLog
from armgym.training.model_files import ModelFiles
from armgym.training.policy import Policy, write_policy
from armgym.training.policy_spec import PolicySpec
from armgym.training.progress import WINDOW, Episode, write_curve, write_episodes
from armgym.training.recipe import Recipe
from armgym.training.run import MANIFEST, Manifest, versions
from armgym.training.run_folder import CHECKPOINT, CURVE, EPISODES, LOGS, POLICY
from armgym.wrappers import SimAndReal, observation_gains

REAL_SHARE = 0.1


def train(
    id: str,
    out: str | os.PathLike[str],
    *,
    algorithm: str = "sac",
    steps: int | None = None,
    seed: int = 0,
    settings: Source | None = None,
    env_arguments: Mapping[str, Any] | None = None,
    real_id: str | None = None,
    real_share: float = REAL_SHARE,
    overwrite: bool = False,
    progress: bool = True,
) -> Policy:
    """Train a new policy. If this is interrupted, or the env raises, it saves and then raises.

    Args:
        id: Any of armgym's ids, or `module:Id`.
        out: The run folder: new or empty, unless `overwrite` lets it replace a run.
        algorithm: `sac`, `td3` or `ppo`. The first two use HER on a goal id.
        steps: How many env steps, if not the algorithm's default.
        seed: The same seed gives the same policy, in simulation on one machine.
        settings: Overrides part of `config/training.yaml`.
        env_arguments: For `gymnasium.make`.
        real_id: A real arm's id, to draw `real_share` of the episodes from. It takes the same
            arguments, and `attach`, `namespace` and `allow_real_motion` are its alone.
        progress: Show a progress bar.
    """
    given, folder = dict(env_arguments or {}), Path(out).expanduser()
    simulated = _of_simulation(given) if real_id else given
    robot = make(id, simulated).unwrapped.arm.robot.name
    env = make(id, overridden(registered(id), simulated, robot))
    recipe = Recipe.load(algorithm, env.unwrapped.task, settings).with_steps(steps)
    resolved = resolve(env)
    files = ModelFiles.of(resolved)
    description = {
        "id": id,
        "backend": backends.choose(env.unwrapped.arm.setup),
        **_stored_arguments(storable(given, robot), resolved, files),
        "seed": seed,
        "real_id": real_id,
        "real_share": real_share,
        "recipe": recipe,
        "policy_spec": PolicySpec.of(env),
        "gains": observation_gains(env, recipe.units).tolist(),
        "versions": versions(),
    }
    run = Manifest.checked(description, "train")
    given.pop("config", None)  # the run holds what it said
    with _env(run, resolved, given) as env, _one_thread(run), run_folder.locked(folder):
        run_folder.check_new_run(folder, files, overwrite)
        model = learner.build(run, env, seed)
        _start(env)
        _Session(run, folder, files, True, [], progress).learn(model)
    return Policy(folder)


def resume(
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    env_arguments: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Policy:
    """Go on from a run's last checkpoint.

    Args:
        out: The run folder.
        steps: The total to reach, if not the one that the run was begun with.
        env_arguments: Where to run now: `backend`, `attach`, `allow_real_motion` and the like.
            Any others have to be the run's own.
        progress: Show a progress bar.
    """
    given, folder = dict(env_arguments or {}), Path(out).expanduser()
    run = Manifest.read(folder)
    resolved, files = run.resolved_in(folder, given), None
    if run.resolved is None:  # format 1 becomes format 2 at the first save
        resolved = resolve(make(run.id, resolved))
        files = ModelFiles.of(resolved)
        run = run.model_copy(update=_stored_arguments(run.arguments, resolved, files))
    _refuse_other_arguments(run, resolved, given)
    given = {key: value for key, value in given.items() if key not in FILES}
    run = run.model_copy(update={"recipe": run.recipe.with_steps(steps)})
    with _env(run, resolved, given) as env, _one_thread(run), run_folder.locked(folder):
        state = learner.read_checkpoint(folder)
        if state["steps"] >= run.recipe.steps:
            raise ConfigError(f"{folder} has had {state['steps']} steps: ask for more with --steps")
        model = learner.build(run, env, run.seed + state["steps"])  # new goals, new exploration
        learner.restore(model, state)
        _start(env)
        episodes = [Episode(*row) for row in state["episodes"]]
        _Session(run, folder, files, False, episodes, progress).learn(model)
    return Policy(folder)


def _stored_arguments(
    given: Mapping[str, Any], resolved: Mapping[str, Any], files: ModelFiles
) -> dict[str, Any]:
    """A manifest's `arguments` and `resolved`, naming the run's copies of the robot and camera."""
    arguments = {key: files.arguments.get(key, value) for key, value in given.items()}
    return {"arguments": arguments, "resolved": {**resolved, **files.arguments}}


def _refuse_other_arguments(
    run: Manifest, resolved: Mapping[str, Any], given: Mapping[str, Any]
) -> None:
    """Raise if `given` would change the run's env."""
    asked = storable(given, run.policy_spec.robot)
    own = known_to(run.id, resolved)
    ours = resolve(make(run.id, own))
    theirs = resolve(make(run.id, overridden(own, asked, run.policy_spec.robot)))
    for key in asked.keys() & FILES:
        files = ModelFiles.of({**ours, key: theirs[key]})
        if files.arguments[key] != (run.resolved or {})[key] and files != ModelFiles.of(ours):
            raise ConfigError(f"the run was begun with another {key} than {asked[key]}")
    for before, now in (ours.pop("config"), theirs.pop("config")), (ours, theirs):
        for key, value in before.items():
            if key not in FILES and now.get(key) != value:
                raise ConfigError(f"the run was begun with {key} at {value}, not {now.get(key)}")


def _of_simulation(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key not in OF_THE_STACK}


def _env(run: Manifest, resolved: Mapping[str, Any], given: Mapping[str, Any]) -> Any:
    """The env to train in, with short episodes. This starts nothing."""

    def shortened(id: str, given: Mapping[str, Any]) -> Any:
        return run.make_env(id, resolved, given, run.recipe.episode_steps)

    if run.real_id is None:
        return shortened(run.id, given)
    if find(run.id).kwargs["real"] or not find(run.real_id).kwargs["real"]:
        raise ConfigError(
            f"joint training takes a simulated id and a real one, not {run.id} and {run.real_id}"
        )
    of_the_arm = {key: value for key, value in given.items() if key in OF_THE_STACK}
    sim, real = shortened(run.id, _of_simulation(given)), shortened(run.real_id, of_the_arm)
    return SimAndReal(sim, real, run.real_share)


def _start(env: Any) -> None:
    """Start the backends, which moves nothing: a refusal comes before the folder changes."""
    for one in (env.real, env.sim) if isinstance(env, SimAndReal) else (env,):
        one.get_wrapper_attr("arm").start()


@contextmanager
def _one_thread(run: Manifest) -> Iterator[None]:
    """Small networks are fastest on one thread, and their sums then repeat."""
    threads = torch.get_num_threads()
    if all(len(shape) == 1 for shape in run.policy_spec.shapes.values()):
        torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class _Session(BaseCallback):
    """One stretch of training: it keeps the episodes, the progress bar and the checkpoints."""

    def __init__(
        self,
        run: Manifest,
        folder: Path,
        files: ModelFiles | None,
        new: bool,
        episodes: list[Episode],
        bar: bool,
    ) -> None:
        super().__init__()
        self._run, self._folder, self._episodes, self._shows_bar = run, folder, episodes, bar
        self._files, self._new = files, new
        self._real = find(run.id).kwargs["real"]
        self._saved_at = time.monotonic()

    def learn(self, model: Any) -> None:
        total, done = self._run.recipe.steps, model.num_timesteps
        self._save(model)
        log = EventLog()
        log.store_in(self._folder / LOGS)
        model.set_logger(Logger(None, [log]))
        hidden = None if self._shows_bar else True  # None hides it from all but a terminal
        self._bar = tqdm(total=total, initial=done, unit="step", disable=hidden)
        try:
            model.learn(total - done, self, reset_num_timesteps=False)
        finally:
            self._bar.close()
            self._save(model)
            model.logger.close()

    def _on_step(self) -> bool:
        self._bar.update()
        (info,) = self.locals["infos"]
        if ended := info.get("episode"):
            flags = int(info["is_success"]), int(info.get("real", self._real))
            self._episodes.append(Episode(self.num_timesteps, ended["l"], ended["r"], *flags))
            rate = fmean(episode.success for episode in self._episodes[-WINDOW:])
            self._bar.set_postfix_str(f"success {rate:.0%}", refresh=False)
        return True

    def _on_rollout_start(self) -> None:
        # Between episodes, where a real arm misses no deadline. PPO's rollouts end anywhere.
        between = self._episodes and self._episodes[-1].step == self.model.num_timesteps
        due = time.monotonic() - self._saved_at >= self._run.recipe.checkpoint_seconds
        if due and (between or self._run.recipe.algorithm == "ppo"):
            self._save(self.model)

    def _save(self, model: Any) -> None:
        # A learner that has diverged must not replace one that had not.
        if all(weights.isfinite().all() for weights in model.policy.parameters()):
            writers: dict[str, run_folder.Writer] = {
                MANIFEST: self._run.write,
                CHECKPOINT: partial(learner.write_checkpoint, model, self._episodes),
                POLICY: partial(write_policy, model.policy),
                EPISODES: partial(write_episodes, self._episodes),
                CURVE: partial(write_curve, self._episodes, self._run.id),
            }
            run_folder.save(self._folder, writers, self._files, self._new)
            self._files, self._new = None, False
        self._saved_at = time.monotonic()
