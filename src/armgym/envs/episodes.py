"""A batch of episodes: the one implementation behind single and vector envs."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from armgym import backends, folders
from armgym.arrays import Array, Mask
from armgym.core import InitialState, Setup
from armgym.envs.observer import Observer
from armgym.envs.reset_options import ResetOptions
from armgym.envs.snapshot import Snapshot, copied
from armgym.errors import ConfigError
from armgym.failure import Failure
from armgym.robot.arm import Arm
from armgym.robot.camera_sensor import CameraSensor
from armgym.tasks.base import Task
from armgym.tasks.loading import task_class

if TYPE_CHECKING:
    from armgym.render.window import Window

logger = logging.getLogger(__name__)

Given = Mapping[str, Any] | list[Any] | None
"""The `options` of a reset: for all envs, or a list with each env's."""


class Report(NamedTuple):
    """The present state of every env. Each array has a leading batch axis.

    Attributes:
        truncated: Whether the arm has a terminal failure. Time limits are the caller's.
        info: The entries of `info` that every env has. The counters change with the next step.
        failures: `info["failure"]`, for the envs that have one.
    """

    observation: Any
    reward: Array
    terminated: Mask
    truncated: Mask
    info: dict[str, Any]
    failures: Mapping[int, Failure]


def row(observation: Any, env: int) -> Any:
    """One env's part of a batched observation. It is a copy, so that the batch can be freed."""
    if isinstance(observation, dict):
        return {key: values[env].copy() for key, values in observation.items()}
    return observation[env].copy()


class Episodes:
    """A task, its arms and their cameras. The constructor starts nothing.

    Args:
        task: The task's class, or its `"module:Class"`.
        count: How many envs.
        arguments: The keyword arguments of `gymnasium.make`.
        relabels: Whether the caller has HER's methods, which go with dict observations.
    """

    def __init__(
        self,
        task: str | type[Task],
        count: int,
        arguments: Mapping[str, Any],
        relabels: bool | None = None,
    ) -> None:
        task_type = task_class(task)
        options = task_type.options_type.checked(arguments, "arguments")
        if relabels not in (None, options.goal_conditioned):
            raise ConfigError("goal_conditioned is set by the id: choose one with or without Goal")
        if count > 1 and options.attach:
            what = "a real arm" if options.real else "a stack that attach=True joins"
            raise ConfigError(f"{what} is one env, so num_envs should be 1, not {count}")
        self.setup = Setup.load(options, task_type.config_type, count, task_type.scene)
        self.arm = Arm(self.setup, task_type.action_terms(self.setup), backends.start)
        self.task: Task = task_type(self.arm)
        self.sensor = CameraSensor(self.arm)
        self.observer = Observer(self.task, self.sensor)
        self._window: Window | None = None
        self._half_reset: set[int] = set()

    def reset(self, which: Mask, rngs: Sequence[np.random.Generator], options: Given) -> None:
        """Begin an episode in those envs. `rngs` has a generator for every env.

        If options are refused after the task has begun an episode, `step` needs another reset.
        """
        envs = which.nonzero()[0].tolist()
        if isinstance(options, list) and len(options) != len(which):
            raise ConfigError(f"{len(which)} envs, but a list of {len(options)} options")
        for env in envs:
            given = options[env] if isinstance(options, list) else options
            noted = ResetOptions(given) if given else None
            self.task.reset(env, rngs[env], {} if noted is None else noted)
            self._half_reset.add(env)
            if noted is not None:
                noted.refuse_mistakes(type(self.setup.config).model_fields)
        task = self.task
        start = self.arm.checked(which, InitialState(task.start_pose, task.marker, task.poses))
        self._half_reset.difference_update(envs)
        self.arm.reset(which, rngs, start)

    def step(self, actions: ArrayLike, batched: bool = True) -> None:
        """Take a step in every env, or refuse the actions before any arm moves."""
        if self.arm.backend is None:
            raise self._reset_needed("step")
        if self._half_reset:
            raise ResetNeeded("the last reset() did not finish: call it again")
        accepted = self.arm.actions.accept(actions, batched)
        self.task.update()
        self.arm.step(accepted, self.task.marker)
        self.arm.outcome.end(self.task.failures())

    def step_others(
        self, actions: ArrayLike, ended: Mask, rngs: Sequence[np.random.Generator]
    ) -> None:
        """Take a step in the envs that have not `ended`. The caller resets the rest next.

        A batch moves as one, so the ended envs may move too, but their generators do not.
        """
        if ended.all() and self.arm.backend:
            self.arm.actions.accept(actions, batched=True)
            return
        generators = [rngs[env].bit_generator for env in ended.nonzero()[0].tolist()]
        states = [generator.state for generator in generators]
        self.step(actions)
        for generator, state in zip(generators, states, strict=True):
            generator.state = state

    def report(self) -> Report:
        """Observe and judge the present state."""
        verdict, outcome = self.task.judge(), self.arm.outcome
        success, terminated = verdict.success, verdict.terminated
        if outcome.failures:  # a faulted arm's readings cannot be trusted
            success, terminated = success & ~outcome.faulted, terminated & ~outcome.faulted
        info = {"is_success": success, "success": success, **verdict.info, **outcome.counts}
        if self.setup.options.log_internal_state:
            logger.warning(
                "action=%s target=%s position=%s ee=%s reward=%s failures=%s",
                *(self.arm.action, self.arm.target, self.arm.position, self.arm.ee),
                *(verdict.reward, outcome.failures),
            )
        return Report(
            self.observer.observe(),
            verdict.reward,
            terminated,
            outcome.faulted,
            info,
            outcome.failures,
        )

    def save(self, rngs: list[Any], more: Any = None) -> Snapshot:
        """The present state, with the envs' generators and anything `more` of the caller's."""
        if self.arm.backend is None:
            raise self._reset_needed("get_state")
        shared = self._shared()
        stand_ins = [object() for _ in shared]
        values = rngs, more, vars(self.task), self.arm.changing, self._half_reset
        values = copied(values, shared, stand_ins, rngs)
        return Snapshot(self._kind(), stand_ins, values, self.arm.backend.get_state())

    def restore(self, saved: Snapshot) -> tuple[list[Any], Any]:
        """Go back to what `save` gave, and return new copies of its two arguments."""
        if self.arm.backend is None:
            raise self._reset_needed("set_state")
        if not isinstance(saved, Snapshot) or saved.kind != self._kind():
            raise ConfigError("set_state needs what get_state gave, on an env that was made alike")
        self.arm.backend.set_state(saved.backend)
        values = copied(saved.values, saved.stand_ins, self._shared(), saved.values[0])
        rngs, more, vars_of_task, changing, self._half_reset = values
        self.task.__dict__ = vars_of_task
        vars(self.arm).update(changing)
        return rngs, more

    def render(self) -> Any:
        """Every env's camera view for `"rgb_array"`. `"human"` shows the first env's instead."""
        options = self.setup.options
        if options.render_mode is None:
            return None
        if self.arm.backend is None:
            raise self._reset_needed("render")
        frames = self.sensor.render(self.task.marker)
        if options.render_mode == "rgb_array":
            return frames
        if self._window is None:
            folders.redirect_matplotlib()
            from armgym.render.window import Window

            self._window = Window(1 / options.action_cycle_time)
        self._window.show(frames[0])
        return None

    def close(self) -> None:
        """End all that was started."""
        window, self._window = self._window, None
        if window:
            window.close()
        self.sensor.close()
        self.arm.close()

    def _shared(self) -> list[Any]:
        """What a snapshot refers to, and does not copy."""
        setup, arm = self.setup, self.arm
        constant = [setup, setup.robot, setup.robot.kinematics, setup.config, setup.options]
        return [self.task, arm, arm.actions, setup.safety, *constant]

    def _kind(self) -> tuple[Any, ...]:
        setup = self.setup
        options = {key: value for key, value in setup.options if key not in ("seed", "config")}
        return type(self.task), type(self.arm.backend), setup.count, options, setup.config

    def _reset_needed(self, method: str) -> ResetNeeded:
        why = ": this process is a fork, and the env's backend stayed with the parent"
        return ResetNeeded(
            f"call reset() before {method}(){why if self.arm.left_in_parent else ''}"
        )
