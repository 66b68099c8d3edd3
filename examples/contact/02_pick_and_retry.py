"""An agent loses the cube from its fingers, notices, and corrects its aim before it tries again.

Its camera is badly calibrated, and shows the cube 18 mm nearer or further than it is. So the
fingers close on a corner, and squeeze the cube out. The agent notices because they end up shut.
The cube sprang away from the fingers, towards the side where its centre really was, and the agent
moves its estimate that way. Aiming as before would lose the cube again.

Success: the cube comes within `reach_tolerance` of the goal.
Failure: grasp_miss (recoverable - the agent corrects its aim and tries again), object_out_of_reach
(terminal) or timeout (terminal).
"""

import sys

import gymnasium
import numpy as np

from armgym import Failure, StepResult, Trace, backends
from armgym.model.rotations import quaternion_pose
from armgym.model.shapes import Shape
from armgym.teaching.examples import example_parser, report
from armgym.teaching.sketch import Sketch

CAMERA_ERROR = 0.018
"""Metres along x. Along y, the closing fingers would centre the cube by themselves."""
CORRECTION = 0.015
"""Metres by which the agent moves its estimate after each miss."""
SIZE, STRIDE = 0.03, 0.025
"""The cube's side, and the move that an action of 1 asks for."""
GRASP_Z, HOVER_Z = 0.02, 0.065
STAGES = ["hover", "descend", "close", "lift", "carry"]
GRASP_MISS = Failure("grasp_miss", "the fingers are shut, with no cube between them")


def sense(obs, error):
    """What the agent is told: all of it is exact but the cube's position."""
    state = obs["observation"]
    return {
        "ee": state[:3],
        "gap": state[3],
        "target": state[:3] + state[4:7],
        "cube": obs["achieved_goal"] + (error, 0, 0),
        "turn": state[10:14],
        "goal": obs["desired_goal"],
    }


class RetryingPicker:
    """Goes through `STAGES`, and back to the first when it finds its fingers empty."""

    def __init__(self, corrects):
        self.corrects = corrects

    def reset(self, seen):
        self.correction, self.retry_count, self.gap = np.zeros(3), 0, seen["gap"]
        self.begin(seen)

    def begin(self, seen):
        self.stage, self.first_seen = "hover", seen["cube"]
        x, y, _ = seen["cube"] + self.correction
        above, down = (x, y, HOVER_Z), (x, y, GRASP_Z)
        self.plan = dict(
            zip(STAGES, np.array([above, down, down, above, seen["goal"]]), strict=True)
        )

    def act(self, seen):
        if self.stage == "carry":  # it is the cube that has to arrive, wherever it is held
            self.plan["carry"] = seen["ee"] + seen["goal"] - (seen["cube"] + self.correction)
        move = (self.plan[self.stage] - seen["target"]) / STRIDE
        opening = 1 if self.stage in ("hover", "descend") else -1
        return np.append(move / max(abs(move).max(), 1), opening)

    def update(self, seen, info):
        arrived = np.linalg.norm(self.plan[self.stage] - seen["ee"]) < 0.003
        fingers_still, self.gap = abs(seen["gap"] - self.gap) < 0.0005, seen["gap"]
        if self.stage in ("lift", "carry") and seen["gap"] < SIZE / 2:
            info["failure"] = GRASP_MISS
            self.retry_count += 1
            if self.corrects:
                self.correction[0] += CORRECTION * np.sign(seen["cube"][0] - self.first_seen[0])
            self.begin(seen)
        elif arrived and fingers_still and self.stage != "carry":
            self.stage = STAGES[STAGES.index(self.stage) + 1]

    def belief(self, seen):
        where = quaternion_pose(seen["turn"], seen["cube"] + self.correction)
        return Shape("estimated cube", "box", where, np.full(3, SIZE))


def run(seed=0, render=True, max_steps=100, corrects=True, backend="mujoco"):
    """Play one episode. Without `corrects`, the agent retries with the same aim."""
    rng = np.random.default_rng(seed)
    error = rng.choice([1, -1]) * CAMERA_ERROR
    cube = [0.24, rng.uniform(-0.08, -0.02), np.pi / 4]  # with a corner towards each finger
    trace = Trace()
    arguments = {"backend": backend, "random_goal": False, "terminate_on_success": True}
    with gymnasium.make("RX200PnPGoalSim-v0", max_steps, **arguments) as env:
        agent = RetryingPicker(corrects)
        sketch = Sketch(env, "Lose the cube, and aim again")
        obs, info = env.reset(seed=seed, options={"cube": cube})
        seen = sense(obs, error)
        agent.reset(seen)
        sketch.start_path()

        for _ in range(max_steps):
            action = agent.act(seen)
            obs, reward, done, info = StepResult.of(env.step(action)).as_tuple()
            seen = sense(obs, error)
            if not done:
                agent.update(seen, info)
            info["retry_count"] = agent.retry_count
            trace.append(obs, action, reward, info)

            if render:
                caption = f"try {agent.retry_count + 1}: {agent.stage}, "
                caption += f"aim corrected by {1000 * agent.correction[0]:.0f} mm"
                frame = sketch.draw(info, caption, belief=agent.belief(seen))
                trace.frames += [frame] * (12 if "failure" in info else 1)

            if done:
                break
    return trace


def main():
    parser = example_parser(__doc__)
    parser.add_argument("--stubborn", dest="corrects", action="store_false", help="keep the aim")
    parser.add_argument("--backend", choices=backends.NAMES, default="mujoco")
    trace = run(**vars(parser.parse_args()))
    success = trace.summary()["success"]
    print("Placed the cube" if success else "Did not place the cube")
    report(trace, __file__)
    return 0 if success else 1


if __name__ == "__main__":
    sys.exit(main())
