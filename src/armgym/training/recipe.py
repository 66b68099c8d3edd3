"""How a policy is trained: `config/training.yaml`, then the task's recipe, then the user's."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model
from stable_baselines3 import PPO, SAC, TD3

from armgym.arrays import Array
from armgym.envs.catalogue import registered
from armgym.errors import ConfigError, unknown
from armgym.paths import CONFIG
from armgym.settings.checking import (
    NonNegative,
    Number,
    Positive,
    Settings,
    Source,
    merged,
    read_yaml,
)
from armgym.tasks.base import Task
from armgym.tasks.loading import task_class
from armgym.training.numbers import with_numbers

ALGORITHMS = {"sac": SAC, "td3": TD3, "ppo": PPO}


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a whole number, not {value}")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Count = Annotated[Whole, Field(ge=1, le=10**10)]
Share = Annotated[Number, Field(ge=0, le=1)]

_ARGUMENT_TYPES = {int: Whole, float: Number, bool: bool}
_ARGUMENT_RANGES = {"gamma": Share, "tau": Share, "gae_lambda": Share} | dict.fromkeys(
    ("batch_size", "buffer_size", "n_steps"), Count
)


class Recipe(Settings):
    """See `config/training.yaml` for each key."""

    algorithm: Literal["sac", "td3", "ppo"]
    steps: Count
    episode_steps: Count | None
    checkpoint_seconds: NonNegative
    units: dict[str, Positive | None]
    multiplied_by: dict[str, str | None]
    goal_unit: Positive
    reward_unit: Positive
    effort_cost: NonNegative
    network: tuple[Annotated[Whole, Field(ge=1, le=8192)], ...]
    learning_rate: Positive
    action_noise: NonNegative
    arguments: dict[str, Any]

    @classmethod
    def load(cls, algorithm: str, task: Task, source: Source | None) -> "Recipe":
        """The defaults, overridden by the task's recipe and then by the user's `source`."""
        if algorithm not in ALGORITHMS:
            raise ConfigError(unknown("algorithm", algorithm, ALGORITHMS))
        shipped = _applying(read_yaml(CONFIG / "training.yaml"), algorithm, task, "the defaults")
        recipe = cls.checked({**shipped, "algorithm": algorithm}, "the defaults")
        origin = f"the recipe of {type(task).__name__}"
        return recipe._with(contents(task.training_recipe), task, origin).overridden(task, source)

    def overridden(self, task: Task, source: Source | None) -> "Recipe":
        """This recipe with a user's settings laid over it."""
        origin = "settings" if source is None or isinstance(source, Mapping) else str(source)
        recipe, readings = self._with(contents(source), task, origin), task.observe()
        for key in ("units", "multiplied_by"):
            for name, value in getattr(recipe, key).items() - getattr(self, key).items():
                names = [name, value] if isinstance(value, str) else [name]
                for each in set(names) - readings.keys() - getattr(self, key).keys():
                    if not _in_any_recipe(each):
                        raise ConfigError(f"{origin}: {key}: {unknown('reading', each, readings)}")
        return recipe

    def with_steps(self, steps: int | str | None) -> "Recipe":
        """The same with that many steps, if any are given."""
        if steps is None:
            return self
        return self.checked({**dict(self), **with_numbers({"steps": steps}, "train")}, "train")

    def reward(self, reward: Any, action: Array) -> Any:
        """The learner's reward, from the env's and an action in ±1. It takes batches too."""
        return reward / self.reward_unit - self.effort_cost * (action * action).mean(axis=-1)

    def _with(self, layer: Mapping[str, Any], task: Task, origin: str) -> "Recipe":
        values = merged(
            dict(self), _applying(with_numbers(layer, origin), self.algorithm, task, origin)
        )
        if isinstance(values["arguments"], Mapping):
            values["arguments"] = _typed(values["arguments"], self.algorithm, origin)
        return self.checked({**values, "algorithm": self.algorithm}, origin)


def contents(source: Source | None) -> dict[str, Any]:
    """What a file or a mapping of settings holds."""
    return (
        dict(source or {}) if source is None or isinstance(source, Mapping) else read_yaml(source)
    )


def _typed(arguments: Mapping[str, Any], algorithm: str, origin: str) -> dict[str, Any]:
    """Check each argument that the algorithm's class declares as a number or a flag."""
    fields: dict[str, Any] = {
        key: (_ARGUMENT_RANGES.get(key, _ARGUMENT_TYPES[parameter.annotation]), ...)
        for key, parameter in inspect.signature(ALGORITHMS[algorithm]).parameters.items()
        if key in arguments and parameter.annotation in _ARGUMENT_TYPES
    }
    schema = create_model("Arguments", __base__=Settings, **fields)
    checked = schema.checked({key: arguments[key] for key in fields}, f"{origin}: arguments")
    return {**arguments, **dict(checked)}


def _applying(layer: Mapping[str, Any], algorithm: str, task: Task, origin: str) -> dict[str, Any]:
    """The keys of `layer`, overridden by those of each section that applies."""
    randomisation = task.config.randomisation
    sections = {
        **{name: name == algorithm for name in ALGORITHMS},
        "goal": task.options.goal_conditioned,
        **task.recipe_sections(),
        "late": bool(randomisation.action_delay[1] or randomisation.servo_lag[1]),
        "images": task.options.observes_images,
    }
    values = {}
    for key, value in layer.items():
        if key in Recipe.model_fields:
            values[key] = value
        elif key not in sections and not (
            isinstance(value, Mapping | None) and _in_any_recipe(key)
        ):
            raise ConfigError(f"{origin}: {unknown('key', key, [*Recipe.model_fields, *sections])}")
    for name, applies in sections.items():
        if applies and layer.get(name) is not None:
            if not isinstance(layer[name], Mapping):
                raise ConfigError(f"{origin}: {name} should hold keys, not {layer[name]!r:.80}")
            values = merged(values, _applying(layer[name], algorithm, task, origin))
    return values


def _in_any_recipe(name: str) -> bool:
    """Whether some task's recipe has this section or reading: one file may serve several tasks."""
    for task in {spec.kwargs["task"] for spec in registered().values()}:
        with suppress(ImportError, AttributeError):  # it is not the task that is being trained
            if name in _sections_and_readings(contents(task_class(task).training_recipe)):
                return True
    return False


def _sections_and_readings(layer: Mapping[str, Any]) -> Iterator[str]:
    for key, value in layer.items():
        if isinstance(value, Mapping) and key in ("units", "multiplied_by"):
            yield from value
        elif isinstance(value, Mapping) and key not in Recipe.model_fields:
            yield key
            yield from _sections_and_readings(value)
