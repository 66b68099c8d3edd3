"""One client at a time may move the arm."""

from typing import Any

from pydantic import ValidationError

from armgym.ros import locks
from armgym.ros.stack_spec import StackSpec


class Ownership:
    """Who owns the arm. An owner that has died is forgotten when the next one asks.

    Attributes:
        config: That of the last owner, which may know of more obstacles than the stack does.
    """

    def __init__(self, node: Any, spec: StackSpec) -> None:
        self._node, self._spec = node, spec
        self.owner: str | None = None
        self.config = spec.config
        self._is_local = False

    def claim(self, client: str, terms: str, consent: bool) -> str | None:
        """Make `client` the owner, or say why not. `terms` is its `StackSpec`, as JSON."""
        try:
            wanted = StackSpec.model_validate_json(terms)
        except ValidationError:
            return "the terms are not those of this version of armgym"
        if problem := self._spec.refusal(wanted):
            return problem
        if self._spec.real and not consent:
            return "a real arm moves only with allow_real_motion=True"
        if self.owner not in (None, client) and self._owner_lives():
            return f"the arm is in use by {self.owner}; close that env first"
        self.owner, self._is_local, self.config = client, locks.is_held(client), wanted.config
        return None

    def release(self, client: str) -> None:
        """Let the owner go."""
        if client == self.owner:
            self.owner = None

    def _owner_lives(self) -> bool:
        # A client holds a lock of its own name. DDS needs 20 s to miss one on another machine.
        if self._is_local:
            return locks.is_held(str(self.owner))
        return self.owner in self._node.get_node_names()
