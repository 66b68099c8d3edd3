"""How a policy is trained. The defaults live in `config/training.yaml`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from armgym.arrays import Array
from armgym.errors import ConfigError, unknown
from armgym.paths import CONFIG
from armgym.settings.checking import NonNegative, Positive, Settings, Source, merged, read_yaml
from armgym.tasks.base import Task
from armgym.tasks.reach import Reach

Algorithm = Literal["sac", "td3", "ppo"]
ALGORITHMS = get_args(Algorithm)

Count = Annotated[int, Field(ge=1, le=10**10)]


class Recipe(Settings):
    """See `config/training.yaml` for each key."""

    algorithm: Algorithm
    steps: Count
    episode_steps: Count | None
    checkpoint_seconds: NonNegative
    units: dict[str, Positive | None]
    multiplied_by: dict[str, str | None]
    goal_unit: Positive
    reward_unit: Positive
    effort_cost: NonNegative
    network: tuple[Annotated[int, Field(ge=1, le=8192)], ...]
    learning_rate: Positive
    action_noise: NonNegative
    arguments: dict[str, Any]

    @classmethod
    def load(cls, algorithm: str, task: Task, source: Source | None) -> "Recipe":
        """The defaults, then the sections of the algorithm and of the kind of env, then `source`.

        `source` may have those sections too.
        """
        if algorithm not in ALGORITHMS:
            raise ConfigError(unknown("algorithm", algorithm, ALGORITHMS))
        shipped = _flattened(
            read_yaml(CONFIG / "training.yaml"), _sections(algorithm, task), "the defaults"
        )
        recipe = cls.checked({**shipped, "algorithm": algorithm}, "the defaults")
        return recipe.overridden(task, source)

    def overridden(self, task: Task, source: Source | None) -> "Recipe":
        """This recipe with a user's settings laid over it."""
        given, origin = contents(source), "settings" if isinstance(source, Mapping) else str(source)
        values = merged(dict(self), _flattened(given, _sections(self.algorithm, task), origin))
        recipe = self.checked({**values, "algorithm": self.algorithm}, origin)
        readings = task.observe()
        if strange := sorted(recipe.units.keys() - self.units.keys() - readings.keys()):
            raise ConfigError(f"{origin}: units: {unknown('reading', strange[0], readings)}")
        return recipe

    def reward(self, reward: Any, action: Array) -> Any:
        """The learner's reward, from the env's and an action in ±1. It takes batches too."""
        return reward / self.reward_unit - self.effort_cost * (action * action).mean(axis=-1)

    def lasting(self, steps: int | None) -> "Recipe":
        """The same with that many steps, if any are given."""
        return self if steps is None else self.checked({**dict(self), "steps": steps}, "train")


def contents(source: Source | None) -> dict[str, Any]:
    """What a file or a mapping of settings holds."""
    return (
        dict(source or {}) if source is None or isinstance(source, Mapping) else read_yaml(source)
    )


def _sections(algorithm: str, task: Task) -> dict[str, bool]:
    options, reach = task.options, isinstance(task, Reach)
    flaws = task.config.randomisation
    default = "Sparse" if options.goal_conditioned else "Dense"
    dense = reach and (options.reward_type or default) == "Dense"
    return {
        **{name: name == algorithm for name in ALGORITHMS},
        "goal": options.goal_conditioned,
        "reach": reach,
        "bonus": dense and not options.simple_dense_reward,
        "late": bool(flaws.action_delay[1] or flaws.servo_lag[1]),
        "images": options.observes_images,
    }


def _flattened(layer: object, sections: Mapping[str, bool], origin: str) -> dict[str, Any]:
    if not isinstance(layer, Mapping):
        raise ConfigError(f"{origin}: a section should hold keys, not {layer!r:.80}")
    values = {key: value for key, value in layer.items() if key not in sections}
    for name, applies in sections.items():
        if applies and name in layer:
            values = merged(values, _flattened(layer[name], sections, origin))
    return values
