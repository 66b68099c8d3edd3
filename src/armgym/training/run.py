"""`run.json`: what a run is, and the env that follows from it. `docs/training.md` has the format.

Every later version has to open what this one writes, as the runs in `test/training/format_*` check.
So a new field of `Manifest`, `Recipe` or `PolicySpec` needs a default that keeps old runs the same.
"""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import Field

import armgym
from armgym import backends
from armgym.envs.catalogue import find
from armgym.errors import ConfigError
from armgym.settings.checking import Number, Settings
from armgym.training import env_arguments, format_1
from armgym.training.env_arguments import FILES, NEVER_INHERITED
from armgym.training.model_files import inside
from armgym.training.policy_spec import PolicySpec
from armgym.training.recipe import Recipe

FORMAT = 2
MANIFEST = "run.json"

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Manifest(Settings):
    """The contents of `run.json`.

    Attributes:
        backend: The one that it was trained on.
        arguments: Those of `gymnasium.make` that the user gave, with the contents of `config`.
        resolved: All arguments and configuration keys, defaults included, but never consent.
            `robot` and `camera` are paths from the run folder. It is `None` in a run of format 1.
        real_id, real_share: For joint training, the arm's id and its share of the episodes.
        gains: The normalisation: what each value of the state is multiplied by.
    """

    format: int = FORMAT
    id: str
    backend: str
    arguments: dict[str, Any]
    resolved: dict[str, Any] | None
    seed: Seed
    real_id: str | None
    real_share: Annotated[Number, Field(gt=0, le=1)]
    recipe: Recipe
    policy_spec: PolicySpec
    gains: list[float]
    versions: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """The manifest of the run in `folder`, of any format so far."""
        path = folder / MANIFEST
        try:
            values = json.loads(path.read_bytes())
            values = format_1.upgraded(values) if values["format"] == 1 else values
        except OSError as error:
            raise ConfigError(f"{folder} is not a run: {path}: {error.strerror}") from None
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ConfigError(f"{path} is damaged, or was not written by armgym") from None
        if values["format"] != FORMAT:
            raise ConfigError(
                f"{folder} has format {values['format']!r}, and armgym {armgym.__version__} reads "
                f"formats up to {FORMAT}: upgrade armgym"
            )
        run = cls.checked(values, str(path))
        if run.resolved is not None:
            for key, kind in {"robot": (str,), "camera": (str, list), "config": (dict,)}.items():
                if not isinstance(run.resolved.get(key), kind):
                    raise ConfigError(f"{path} is damaged: resolved.{key} is missing or wrong")
        return run

    def write(self, file: IO[bytes]) -> None:
        """Write it as JSON."""
        file.write(f"{self.model_dump_json(indent=1)}\n".encode())

    def resolved_in(self, folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
        """`resolved`, with the paths of the robot and the camera in `folder`.

        Format 1 holds neither, so there `given` may say where they are now.
        """
        if self.resolved is None:
            moved = {key: given[key] for key in FILES if isinstance(given.get(key), str | Path)}
            return format_1.resolved(self.id, self.arguments | moved)
        return self.resolved | {key: inside(folder, self.resolved[key]) for key in FILES}

    def make_env(
        self,
        id: str,
        resolved: Mapping[str, Any],
        given: Mapping[str, Any],
        episode_steps: int | None = None,
    ) -> Any:
        """An env that the policy fits. This starts nothing.

        Args:
            id: The run's, or another.
            resolved: From `resolved_in`.
            given: Arguments that override all of the run's.
            episode_steps: The length of episodes, unless the user gave `max_episode_steps`.
        """
        chosen = {
            key: resolved[key] if key in FILES else value
            for key, value in self.arguments.items()
            if key not in NEVER_INHERITED
        }
        chosen = env_arguments.overridden(chosen, given, self.policy_spec.robot)
        real = find(id).kwargs["real"]
        if real or id.rpartition(":")[2] != self.id.rpartition(":")[2]:
            defaults = env_arguments.on_id(id, resolved, chosen)
        else:
            defaults = env_arguments.known_to(id, resolved)
            if "robot" in given:  # its file may have a configuration of its own
                defaults["config"] = env_arguments.on_id(id, resolved, chosen)["config"]
        installed = self.backend in backends.NAMES and not backends.missing(self.backend)
        if installed and not (real or given.get("attach")):
            defaults["backend"] = self.backend
        if episode_steps:
            defaults["max_episode_steps"] = episode_steps
        env = env_arguments.make(
            id, env_arguments.overridden(defaults, chosen, self.policy_spec.robot)
        )
        self.policy_spec.check(env)
        return env


def versions() -> dict[str, str]:
    """The versions of the packages that decide a run's result."""
    packages = "gymnasium", "mujoco", "numpy", "stable-baselines3", "torch"
    ours = {"armgym": armgym.__version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in packages}
