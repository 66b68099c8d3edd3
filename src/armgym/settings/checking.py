"""Read YAML and check it against a schema, with errors that name the cause."""

import contextlib
import os
import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown

Source = str | os.PathLike[str] | Mapping[str, Any]
"""Settings as a user gives them: the path of a YAML file, or a mapping."""

MAX_FILE_BYTES = 1 << 18
MAX_EXPANDED_BYTES = 1 << 20
"""The size of a file's keys and values once every alias is written out."""
MAX_DEPTH = 32

_IN_YAML_TERMS = {"model_type": "should hold `key: value` pairs", "tuple_type": "should be a list"}
_NOT_DECIMAL = re.compile(r"^[-+]?0[\d_]|:|\d-\d|^.{100}")


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool | np.bool_):
        raise ValueError(f"should be a number, not {value}")
    return value


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Vector = tuple[Number, Number, Number]


class Settings(BaseModel):
    """A frozen group of settings that refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: object) -> object:
        if isinstance(values, Mapping):
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", key, cls.model_fields))
        return values

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Build from `values`, or raise a `ConfigError` that names `origin`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(map(_describe, error.errors()))
            raise ConfigError(f"{origin}: {problems}") from None


def _describe(problem: ErrorDetails) -> str:
    where = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"{where} is missing"
    if problem["type"] == "value_error":
        return f"{where}: {problem['ctx']['error']}".removeprefix(": ")
    expected = _IN_YAML_TERMS.get(problem["type"], problem["msg"].removeprefix("Input "))
    return f"{where} {expected[0].lower()}{expected[1:]}, not {problem['input']!r:.80}"


class _Loader(yaml.SafeLoader):
    """Reads a file as its writer meant it, where YAML 1.1 would silently do otherwise."""

    def __init__(self, text: bytes) -> None:
        super().__init__(text)
        self._level = 0
        self._expanded: dict[yaml.Node | None, tuple[int, int]] = {}  # size and depth

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Refuse deep nesting, and aliases that expand to too much, before anything is built."""
        too_deep = ConfigError(f"its values are nested deeper than the limit of {MAX_DEPTH} levels")
        if self._level >= MAX_DEPTH:
            raise too_deep
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if node is not None and node.end_mark is None:  # an alias inside its own anchor
            raise too_deep
        if node not in self._expanded:
            self._expanded[node] = self._measure(node)
        size, depth = self._expanded[node]
        if depth > MAX_DEPTH:
            raise too_deep
        if size > MAX_EXPANDED_BYTES:
            raise ConfigError(
                f"its aliases expand past the limit of {MAX_EXPANDED_BYTES >> 20} MiB"
            )
        return node

    def _measure(self, node: Any) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value), 1
        children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        sizes, depths = zip((1, 0), *(self._expanded[child] for child in children), strict=True)
        return sum(sizes), 1 + max(depths)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Keep `020`, `1:30`, dates and endless digits as text, which the schema then checks.

        YAML 1.1 would read the first two as 16 and 90.
        """
        tag = super().resolve(kind, value, implicit)
        odd = tag.endswith((":int", ":float", ":timestamp")) and _NOT_DECIMAL.search(value)
        return self.DEFAULT_SCALAR_TAG if odd else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a key that is given twice."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return node


def parse_yaml(text: bytes, origin: str) -> Any:
    """The value in some YAML, or a `ConfigError` that names `origin`."""
    try:
        return yaml.load(text, _Loader)
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"{origin} is not UTF-8 text (byte {error.position})") from None
    except yaml.YAMLError as error:
        reason = str(error).replace('in "<byte string>", ', "at ")
        if ":\N{NO-BREAK SPACE}".encode() in text:
            reason += "\nA colon is followed by a no-break space; type a plain space there."
        raise ConfigError(f"{origin} is not valid YAML: {reason}") from None
    except (ValueError, LookupError, AttributeError) as error:  # a limit, or such as `!!int one`
        raise ConfigError(f"cannot read {origin}: {error}") from None


def read_yaml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The mapping in a YAML file. A file of comments alone is an empty mapping."""
    try:
        with Path(path).expanduser().open("rb") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > MAX_FILE_BYTES:
        raise ConfigError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 10} KiB")
    if not text.strip():  # what a failed save leaves; its obstacles would be lost unnoticed
        raise ConfigError(f"{path} is empty")
    values = parse_yaml(text, str(path))
    if values is not None and not isinstance(values, dict):
        raise ConfigError(f"{path} should hold `key: value` lines, not {values!r:.80}")
    return values or {}


def numbers(given: Any, what: str, names: str) -> Array:
    """`given` as finite numbers, one for each of the comma-separated `names`."""
    with contextlib.suppress(TypeError, ValueError):
        values: Array = np.array(given, float).reshape(names.count(",") + 1)
        if np.isfinite(values).all():
            return values
    raise ConfigError(f"{what} should be [{names}], not {given!r:.80}")


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `overrides` laid over it. Nested mappings merge; anything else is replaced."""
    result = dict(base)
    for key, value in overrides.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if nested else value
    return result
