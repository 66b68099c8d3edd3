"""The examples' view of a step, and their record of a run."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from armgym.failure import Failure


@dataclass(frozen=True)
class StepResult:
    """One step, with a single `done` in place of `terminated` and `truncated`."""

    obs: Any
    reward: float
    done: bool
    info: dict[str, Any]

    @classmethod
    def of(cls, step: tuple[Any, Any, bool, bool, dict[str, Any]]) -> "StepResult":
        """Adapt Gymnasium's five values. Running out of steps becomes a `timeout` failure."""
        obs, reward, terminated, truncated, info = step
        fault = "failure" in info and not info["failure"].recoverable
        if truncated and not (terminated or fault or info["success"]):
            info = {**info, "failure": Failure("timeout", "ran out of steps", recoverable=False)}
        return cls(obs, float(reward), terminated or truncated, info)

    def as_tuple(self) -> tuple[Any, float, bool, dict[str, Any]]:
        """`obs, reward, done, info`."""
        return self.obs, self.reward, self.done, self.info


@dataclass
class Trace:
    """Every step of a run, and its pictures if it was rendered."""

    observations: list[Any] = field(default_factory=list)
    actions: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    infos: list[dict[str, Any]] = field(default_factory=list)
    frames: list[Any] = field(default_factory=list, repr=False)

    def append(self, obs: Any, action: Any, reward: float, info: dict[str, Any]) -> None:
        """Record a step."""
        self.observations.append(obs)
        self.actions.append(action)
        self.rewards.append(reward)
        self.infos.append(dict(info))

    def failures(self) -> list[Failure]:
        """The failures, in order."""
        return [info["failure"] for info in self.infos if "failure" in info]

    def summary(self) -> dict[str, Any]:
        """The run in a few numbers, with the highest value of each `_count`."""
        counters: dict[str, int] = {}
        for info in self.infos:
            for key in (key for key in info if key.endswith("_count")):
                counters[key] = max(counters.get(key, 0), info[key])
        return {
            "steps": len(self.actions),
            "total_reward": sum(self.rewards),
            "success": bool(self.infos and self.infos[-1].get("success")),
            "failure_counts": dict(Counter(failure.kind for failure in self.failures())),
            "counters": counters,
        }
