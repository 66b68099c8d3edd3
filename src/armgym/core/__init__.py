"""The `Backend` interface, and the values that cross it."""

from armgym.core.backend import Backend
from armgym.core.setup import Setup
from armgym.core.values import Command, InitialState, State

__all__ = ["Backend", "Command", "InitialState", "Setup", "State"]
