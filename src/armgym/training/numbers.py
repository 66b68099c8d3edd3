"""Read numbers as people write them. To YAML 1.1, `5e-3` and `1e5` are text."""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from armgym.errors import ConfigError

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(?P<exponent>e[-+]?\d+)?", re.IGNORECASE)
_COMMA = re.compile(r"(auto_)?[-+]?[\d.]*,[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_ADVICE = "write a number with a decimal point and no comma"


def with_numbers(value: Any, where: str, only_exponents: bool = False) -> Any:
    """`value`, with a number in place of each text that is one. A whole number becomes an `int`.

    Args:
        value: Mappings and lists are searched to any depth.
        where: Begins the error for a number with a comma, which the keys that lead to it follow.
        only_exponents: Leave text such as `"12"`, which may be a name, for a schema to decide.
    """
    if isinstance(value, Mapping):
        for (key, number), (rest, nothing) in pairwise(value.items()):
            # YAML reads `{gamma: 0,97}` as `{gamma: 0, 97: null}`.
            if nothing is None and _NUMBER.fullmatch(str(rest)):
                raise ConfigError(f"{where}: {key}: {_ADVICE}, not {number},{rest}")
        return {key: with_numbers(value[key], f"{where}: {key}", only_exponents) for key in value}
    if type(value) in (list, tuple):
        return type(value)(with_numbers(each, where, only_exponents) for each in value)
    if not isinstance(value, str):
        return value
    if _COMMA.fullmatch(value.strip()):
        raise ConfigError(f"{where}: {_ADVICE}, not {value:.80}")
    match = _NUMBER.fullmatch(value.strip())
    if not match or (only_exponents and not match["exponent"]) or math.isinf(float(value)):
        return value
    return int(float(value)) if float(value).is_integer() else float(value)
