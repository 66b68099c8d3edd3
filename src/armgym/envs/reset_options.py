"""Catch the keys of `reset(options=...)` that would be ignored by mistake.

Other keys pass, because recorders and wrappers put their own there. A task does not list the keys
that it takes, so they are found by noting which ones its `reset` looks up.
"""

from collections.abc import Collection, Mapping
from typing import Any

from armgym.errors import ConfigError

SHORTEST_NAME = 4
"""Shorter names are one letter away from too many others to tell a slip."""


def _noting_its_key(name: str) -> Any:
    def method(self: "ResetOptions", key: Any, *rest: Any) -> Any:
        self.looked_up.add(key)
        return getattr(dict, name)(self, key, *rest)

    return method


def _noting_every_key(name: str) -> Any:
    def method(self: "ResetOptions") -> Any:
        self.looked_up.update(dict.keys(self))
        return getattr(dict, name)(self)

    return method


class ResetOptions(dict[str, Any]):
    """A copy of the options that notes which keys are looked up, present or not."""

    get, pop, setdefault = map(_noting_its_key, ("get", "pop", "setdefault"))
    __getitem__, __contains__ = map(_noting_its_key, ("__getitem__", "__contains__"))
    __iter__, keys, values, items = map(_noting_every_key, ("__iter__", "keys", "values", "items"))

    def __init__(self, given: Mapping[str, Any]) -> None:
        if not isinstance(given, Mapping):
            raise ConfigError(f"the options of reset() should be a dict, not {given!r:.80}")
        super().__init__(given)
        self.looked_up: set[Any] = {"reset_mask"}

    def refuse_mistakes(self, config_keys: Collection[str]) -> None:
        """Raise `ConfigError` for an unread key that is near a known or a configuration key."""
        for key in dict.keys(self) - self.looked_up:
            for known in self.looked_up:
                if _near(str(key), str(known)):
                    raise ConfigError(f"reset() has no option {key!r}; did you mean {known!r}?")
            for known in config_keys:
                if _near(str(key), known):
                    raise ConfigError(
                        f"reset() has no option {key!r}. The configuration is fixed when the env "
                        f"is made: pass config={{{known!r}: ...}} to make()"
                    )


def _near(key: str, known: str) -> bool:
    """Whether they differ only in case, or by one wrong, missing, extra or misplaced letter."""
    key, known = key.casefold(), known.casefold()
    if len(known) < SHORTEST_NAME or abs(len(key) - len(known)) > 1:
        return key == known
    return not _less_a_letter(key).isdisjoint(_less_a_letter(known))


def _less_a_letter(word: str) -> set[str]:
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}
