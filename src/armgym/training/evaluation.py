"""Play episodes with a policy, and sum them up."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Any

import numpy as np

from armgym import backends, interrupts
from armgym.errors import BackendError, ConfigError
from armgym.teaching.sketch import Sketch
from armgym.training.policy import Policy

FILMED_EPISODES = 5
FILMED_STEPS = 40
"""Of each episode. Its last step is filmed too."""

HELD_OUT = 0x6576616C
"""Mixed into the seed, so that no evaluation draws the goals of a training, whatever the seeds."""


@dataclass(frozen=True)
class Evaluation:
    """The result of some episodes. Success is judged at each one's last step.

    Attributes:
        confidence_interval: Wilson's, at 95%, for `success_rate`.
        final_distance: The mean, in metres, where the task reports a distance.
        steps_to_goal: The mean number of steps to the first success, over successful episodes.
        failures: Steps with each kind of failure.
        stopped: Why the backend cut the evaluation short, if it did.
    """

    id: str
    backend: str
    episodes: int
    successes: int
    success_rate: float
    confidence_interval: tuple[float, float]
    final_distance: float | None
    steps_to_goal: float | None
    failures: dict[str, int]
    stopped: str | None

    def __str__(self) -> str:
        low, high = self.confidence_interval
        count = f"{self.successes} of {self.episodes}; 95% interval {low:.1%} to {high:.1%}"
        lines = [
            f"{self.id} on {self.backend}",
            f"success_rate    {self.success_rate:.1%} ({count})",
        ]
        if self.final_distance is not None:
            lines.append(f"final_distance  {1000 * self.final_distance:.1f} mm")
        if self.steps_to_goal is not None:
            lines.append(f"steps_to_goal   {self.steps_to_goal:.1f}")
        failures = ", ".join(f"{kind} {count}" for kind, count in self.failures.items())
        return "\n".join([*lines, f"failures        {failures or 'none'}"])


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """A 95% interval for a rate, which keeps its width at 0 and at 100%."""
    z = NormalDist().inv_cdf(0.975)
    middle = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return max(round(middle - half, 12), 0.0), min(round(middle + half, 12), 1.0)


@interrupts.watched()
def evaluate(
    policy: Callable[[Any], Any],
    env: Any,
    episodes: int = 100,
    seed: int = 0,
    frames: list[Any] | None = None,
) -> Evaluation:
    """Play `episodes` episodes on goals that no training has seen. The env is left open.

    If the backend fails after the first step, the episodes so far are reported, with `stopped`.

    Args:
        policy: A `Policy`, which is checked against `env`, or any function of an observation.
        env: A single env, with no normalising wrapper.
        episodes: How many.
        seed: The same seed gives the same goals.
        frames: A list to add pictures of the first episodes to.
    """
    if episodes < 1 or seed < 0:
        raise ConfigError(f"episodes should be from 1 and seed from 0, not {episodes} and {seed}")
    if isinstance(policy, Policy):
        policy.check(env)
    sketch = None if frames is None else Sketch(env, env.spec.id)
    first_seed = int(np.random.SeedSequence([HELD_OUT, seed]).generate_state(1, np.uint64)[0])
    played: list[list[dict[str, Any]]] = []
    stopped = None
    try:
        for episode in range(episodes):
            interrupts.check()
            observation, _ = env.reset(seed=None if episode else first_seed)
            played.append(infos := [])
            if sketch:
                sketch.start_path()
            done = False
            while not done:
                action = policy(observation)
                interrupts.check()
                observation, _, terminated, truncated, info = env.step(action)
                infos.append(info)
                done = terminated or truncated
                filmed = episode < FILMED_EPISODES and (done or len(infos) < FILMED_STEPS)
                if sketch and frames is not None and filmed:
                    frames.append(sketch.draw(info, f"episode {episode + 1}, step {len(infos)}"))
    except BackendError as error:
        if not any(played):
            raise
        stopped = str(error)
        if not done:  # an episode that was cut short is no success
            infos.append({"is_success": False})
    return _summary(env, played, stopped)


def _summary(env: Any, played: list[list[dict[str, Any]]], stopped: str | None) -> Evaluation:
    won = [[info["is_success"] for info in infos] for infos in played if infos[-1]["is_success"]]
    distances = [infos[-1]["distance"] for infos in played if "distance" in infos[-1]]
    kinds = (info["failure"].kind for infos in played for info in infos if "failure" in info)
    return Evaluation(
        id=env.spec.id,
        backend=backends.choose(env.unwrapped.arm.setup),
        episodes=len(played),
        successes=len(won),
        success_rate=len(won) / len(played),
        confidence_interval=wilson(len(won), len(played)),
        final_distance=fmean(distances) if distances else None,
        steps_to_goal=fmean(flags.index(True) + 1 for flags in won) if won else None,
        failures=dict(Counter(kinds)),
        stopped=stopped,
    )
