"""Give a task its Gymnasium ids."""

from typing import Any

import gymnasium


def register(
    id: str,
    task: Any = None,
    *,
    goal_conditioned: bool = False,
    real: bool = False,
    max_episode_steps: int | None = None,
    **defaults: Any,
) -> None:
    """Register an id for a task: simulated or real, with or without dict goals.

    Args:
        id: Such as `"RX200TrackerSim-v0"`.
        task: The task's class, or its `"module:Class"`, which is imported only when it is made.
            Without one this is `gymnasium.register`, for code that says `import armgym as gym`.
        goal_conditioned: Dict observations and `compute_reward`, for HER. It needs a `GoalTask`.
        real: For the real arm: real time, the strict limits, and consent.
        max_episode_steps: Where episodes are truncated; for a task, 100 unless given.
        **defaults: Any keyword argument of the env, such as `robot` or `camera`.
    """
    if task is None:
        gymnasium.register(id, max_episode_steps=max_episode_steps, **defaults)
        return
    kind = "Goal" if goal_conditioned else ""
    gymnasium.register(
        id,
        entry_point=f"armgym.envs.single:Arm{kind}Env",
        vector_entry_point=f"armgym.envs.vector:Arm{kind}VectorEnv",
        max_episode_steps=100 if max_episode_steps is None else max_episode_steps,
        nondeterministic=real,
        kwargs={"task": task, "goal_conditioned": goal_conditioned, "real": real, **defaults},
    )


def register_shipped() -> None:
    """The ids that armgym ships."""
    tasks = {"Reacher": "reach:Reach", "Push": "push:Push", "PnP": "pick_and_place:PickAndPlace"}
    for kind, goal in (("", False), ("Goal", True)):
        for name, path in tasks.items():
            task = f"armgym.tasks.{path}"
            register(f"RX200{name}{kind}Sim-v0", task, goal_conditioned=goal)
            register(f"RX200Zed2{name}{kind}Sim-v0", task, goal_conditioned=goal, camera="zed2")
        reach = f"armgym.tasks.{tasks['Reacher']}"
        register(f"RX200Reacher{kind}Real-v0", reach, goal_conditioned=goal, real=True)
