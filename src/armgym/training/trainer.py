"""Train a policy into a run folder, or go on with one."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from armgym import backends, interrupts
from armgym.envs.catalogue import find
from armgym.errors import ConfigError
from armgym.settings.checking import Source
from armgym.training import checkpoint, learner, run_folder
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
from armgym.training.loop import TrainingLoop
from armgym.training.model_files import ModelFiles
from armgym.training.policy import Policy
from armgym.training.policy_spec import PolicySpec
from armgym.training.recipe import Recipe
from armgym.training.run import Manifest, versions
from armgym.training.run_folder import CHECKPOINT, POLICY
from armgym.wrappers import SimAndReal, observation_gains

REAL_SHARE = 0.1


@interrupts.watched()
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

    A run that `overwrite` replaces stays as it is until the new learner's first update.

    Args:
        id: Any of armgym's ids, or `module:Id`.
        out: The run folder: new or empty, unless `overwrite` lets it replace a run.
        algorithm: `sac`, `td3` or `ppo`. The first two use HER on a goal id.
        steps: How many env steps, if not the algorithm's default.
        seed: The same seed gives the same policy, in simulation on one machine.
        settings: Overrides part of the task's training recipe.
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
        TrainingLoop(model, run, folder, files).learn(progress)
    return Policy(folder)


@interrupts.watched()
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
    with run_folder.locked(folder):
        run = Manifest.read(folder)
        resolved, files = run.resolved_in(folder, given), None
        if run.resolved is None:  # format 1 becomes format 2 at the first save
            resolved = resolve(make(run.id, resolved))
            files = ModelFiles.of(resolved)
            run = run.model_copy(update=_stored_arguments(run.arguments, resolved, files))
        _refuse_other_arguments(run, resolved, given)
        given = {key: value for key, value in given.items() if key not in FILES}

        # A kill in the middle of a run's first save leaves the manifest and no weights.
        has_weights = any((folder / name).exists() for name in (CHECKPOINT, POLICY))
        state = checkpoint.read_checkpoint(folder) if has_weights else {}
        done = state.get("steps", 0)
        recipe = run.recipe.with_steps(steps)
        if done < recipe.steps:
            run = run.model_copy(update={"recipe": recipe})
        elif not run_folder.has_unfinished_save(folder):
            raise ConfigError(f"{folder} has had {done} steps: ask for more with --steps")

        with _env(run, resolved, given) as env, _one_thread(run):
            model = learner.build(run, env, run.seed + done)  # new goals, new exploration
            if has_weights:
                checkpoint.restore(model, state, folder)
            loop = TrainingLoop(model, run, folder, files, state.get("episodes", []))
            if done < recipe.steps:
                _start(env)
                loop.learn(progress)
            else:
                loop.save()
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
    """Start the backends, which moves nothing, so that a missing one shows at once."""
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
