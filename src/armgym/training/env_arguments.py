"""The arguments of a run's env: which of them a run stores, and how they combine with new ones."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium

from armgym.envs.catalogue import OF_THE_ID, find
from armgym.errors import ConfigError
from armgym.model.robot import Robot
from armgym.settings.checking import Settings, merged
from armgym.settings.config import Config
from armgym.tasks.loading import task_class
from armgym.training.recipe import Count, contents

OF_THE_STACK = frozenset({"attach", "namespace", "allow_real_motion"})
OF_THE_COMMAND = frozenset(
    {"backend", "realtime_mode", "gazebo_gui", "render_mode", "log_internal_state", "seed"}
)
NEVER_INHERITED = OF_THE_ID | OF_THE_STACK | OF_THE_COMMAND
"""These are neither written to a run nor read from one. Consent is among them."""

FILES = ("robot", "camera")


class _TimeLimit(Settings):
    max_episode_steps: Count


def task_type(id: str) -> Any:
    """The class of an id's task."""
    return task_class(find(id).kwargs["task"])


def make(id: str, arguments: Mapping[str, Any]) -> Any:
    """`gymnasium.make` for one of armgym's ids. This starts nothing."""
    if fixed := sorted(OF_THE_ID & arguments.keys()):
        raise ConfigError(f"{fixed[0]} is set by the id: choose another id")
    if "max_episode_steps" in arguments:  # Gymnasium's own, which the env does not check
        length = _TimeLimit.checked(
            {"max_episode_steps": arguments["max_episode_steps"]}, "arguments"
        )
        arguments = {**arguments, **dict(length)}
    return gymnasium.make(find(id), **arguments)


def storable(arguments: Mapping[str, Any], robot: str) -> dict[str, Any]:
    """The arguments that a run keeps, as plain data, with the contents of a `config` file."""
    kept = {key: value for key, value in arguments.items() if key not in NEVER_INHERITED}
    if "config" in kept:
        kept["config"] = _config(kept["config"], robot)
    plain: dict[str, Any] = json.loads(json.dumps(kept, default=_plain))
    return plain


def overridden(
    arguments: Mapping[str, Any], overrides: Mapping[str, Any], robot: str
) -> dict[str, Any]:
    """`arguments` with `overrides` laid over them, and `config` key by key."""
    config = merged(*(_config(each.get("config"), robot) for each in (arguments, overrides)))
    return {**arguments, **overrides, "config": config}


def registered(id: str) -> dict[str, Any]:
    """The arguments that an id was registered with, apart from those that a run never holds."""
    return {key: value for key, value in find(id).kwargs.items() if key not in NEVER_INHERITED}


def resolve(env: Any) -> dict[str, Any]:
    """The value of every argument and configuration key of `env`, defaults included."""
    setup = env.unwrapped.arm.setup
    options, robot = setup.options, setup.robot
    # On a real id, `setup.config` has lost the limits that the `_strict` keys replace.
    config = type(setup.config).load(options.config, robot.name, robot.profile.config)
    return {
        **_values(options, NEVER_INHERITED | {"config", *FILES}),
        "robot": str(robot.path),
        "camera": options.camera,
        "max_episode_steps": env.spec.max_episode_steps,
        "config": _values(config),
    }


def known_to(id: str, resolved: Mapping[str, Any]) -> dict[str, Any]:
    """A run's resolved arguments, without the keys that the task of `id` does not have."""
    task = task_type(id)
    keys = {"max_episode_steps", *task.options_type.model_fields} - NEVER_INHERITED
    config = resolved.get("config", {})
    config = {key: config[key] for key in config if key in task.config_type.model_fields}
    return {key: resolved[key] for key in resolved if key in keys} | {"config": config}


def on_id(id: str, resolved: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """A run's resolved arguments, overridden by what `id` and its robot's file say today.

    Args:
        id: A real arm's, or another than the run's. Its obstacles, for one, must not be lost.
        resolved: The run's. The robot, the camera and the episode length are the id's instead.
        chosen: The arguments that the user gave, which decide the robot if they name one.
    """
    own = registered(id)
    default = task_type(id).options_type.model_fields["robot"].default
    source = chosen.get("robot", own.get("robot", default))
    kept = {key: resolved[key] for key in resolved.keys() - {*FILES, "max_episode_steps"}}
    if find(id).kwargs["real"]:
        kept["config"] = _at_least_as_strict_as_today(kept["config"])
    if not isinstance(source, str | Path):
        raise ConfigError(f"robot should be a name or a path, not {source!r:.80}")
    robot = Robot(source)
    kept["config"] = merged(kept["config"], robot.profile.config)
    return overridden(known_to(id, kept), own, robot.name)


def _at_least_as_strict_as_today(config: Mapping[str, Any]) -> dict[str, Any]:
    """A real arm's stack has today's `_strict` limits, and refuses an env with looser ones."""
    tightened = dict(config)
    for key, today in Config.load(None, "", {}):
        if key.endswith("_strict") and key in config:
            stricter = min if key.startswith("max_") else max  # the others are margins
            tightened[key] = stricter(config[key], today)
    return tightened


def _values(settings: Settings, left_out: frozenset[str] = frozenset()) -> dict[str, Any]:
    """As JSON. A value that JSON would change, such as a function, is left to the id or task."""
    values: dict[str, Any] = {}
    given = {key: getattr(settings, key) for key in settings.model_fields_set}
    for key, value in settings:
        if key in left_out:
            continue
        try:
            plain = json.loads(settings.model_dump_json(include={key}, warnings=False))
            if getattr(settings.model_validate(given | plain), key) == value:
                values |= plain
        except ValueError:
            continue
    return values


def _config(source: Any, robot: str) -> dict[str, Any]:
    values = contents(source)
    return {**values.pop(robot), **values} if isinstance(values.get(robot), Mapping) else values


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ConfigError(f"a run stores its env's arguments as JSON, and cannot store {value!r:.80}")
