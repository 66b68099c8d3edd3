"""Open the run folders of armgym 0.1.0, which stored only the arguments that the user gave.

The files beside this one are that release's defaults, robot and cameras.
"""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from armgym.envs.catalogue import find
from armgym.model.robot import Robot
from armgym.settings.checking import Settings, merged, read_yaml
from armgym.training.env_arguments import NEVER_INHERITED, task_type

_HERE = Path(__file__).parent
_SHIPPED = {"robot": ("rx200",), "camera": ("kinect", "zed2")}
"""The first of each was the default."""


def upgraded(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """The contents of a `run.json` with the keys of format 2.

    `resolved` is left empty: it depends on the id, whose module is imported only to make an env.
    """
    values = merged({"recipe": _defaults()["recipe"]}, manifest)
    values["policy_spec"] = values.pop("fit")
    return {**values, "format": 2, "resolved": None}


def resolved(id: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """All the arguments of the env that 0.1.0 made from an id and a run's own `arguments`."""
    spec, task, defaults = find(id), task_type(id), _defaults()
    values = {
        **_applicable(defaults["arguments"], task.options_type),
        "max_episode_steps": spec.max_episode_steps,
        **spec.kwargs,
        **arguments,
    }
    for key, names in _SHIPPED.items():
        default = task.options_type.model_fields[key].default
        name = values.get(key, names[0] if _is_ours(task.options_type, key) else default)
        values[key] = str(_HERE / f"{name}.yaml" if name in names else name)
    # 0.1.0 trained without any `config` that the id was registered with.
    config = _applicable(defaults["config"], task.config_type)
    config = merged(config, Robot(values["robot"]).profile.config)
    values["config"] = merged(config, arguments.get("config", {}))
    return {key: value for key, value in values.items() if key not in NEVER_INHERITED}


def _defaults() -> dict[str, Any]:
    return read_yaml(_HERE / "defaults.yaml")


def _applicable(defaults: Mapping[str, Any], schema: type[Settings]) -> dict[str, Any]:
    """The defaults of the keys that `schema` has, unless a user's task has a default of its own."""
    fields = schema.model_fields
    return {
        key: value
        for key, value in defaults.items()
        if key in fields and (fields[key].is_required() or _is_ours(schema, key))
    }


def _is_ours(schema: type[Settings], key: str) -> bool:
    owner = next(each for each in schema.__mro__ if key in inspect.get_annotations(each))
    return owner.__module__.startswith("armgym.")
