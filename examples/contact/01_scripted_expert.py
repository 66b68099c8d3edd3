"""Run a task's scripted expert: by default, pick a cube up and carry it to a goal.

`armgym.Expert(env)` is a policy like any other. At each step it is given the observation, and
nothing else, and works out from it which stage the task is in and what to do next.

Success: the task's own, for five steps in a row or at the episode's end, in every episode.
Failure: object_out_of_reach (terminal) or timeout (terminal).
"""

import sys
import time

import gymnasium

import armgym
from armgym import ArmGymError, StepResult, Trace, backends
from armgym.envs.catalogue import find
from armgym.teaching.examples import example_parser, report
from armgym.teaching.sketch import Sketch

FILMED_EPISODES = 3
SETTLED = 5
"""Successful steps in a row after which the next episode begins."""


def run(seed=0, render=True, max_steps=None, episodes=5, id="RX200PnPSim-v0", slow=False, **more):
    """Play `episodes` episodes. `more` goes to `gymnasium.make`."""
    spec = find(id)
    if not more.get("attach"):
        more.setdefault("backend", "mujoco" if backends.missing("gazebo") else "gazebo")
    trace, solved = Trace(), 0
    with gymnasium.make(id, max_steps, **more) as env:
        expert = armgym.Expert(env)
        sketch = Sketch(env, f"The expert of {spec.name}")
        backend = backends.choose(env.unwrapped.arm.setup)
        print(f"Driving the arm on the {backend} backend")

        for episode in range(1, episodes + 1):
            obs, info = env.reset(seed=seed if episode == 1 else None)
            sketch.start_path()
            first, successes, done = len(trace.actions), 0, False

            while not done and successes < SETTLED:
                action = expert(obs)
                obs, reward, done, info = StepResult.of(env.step(action)).as_tuple()
                successes = successes + 1 if info["success"] else 0
                trace.append(obs, action, reward, info)

                if render and episode <= FILMED_EPISODES:
                    caption = f"{backend}, episode {episode} of {episodes}"
                    trace.frames.append(sketch.draw(info, caption))
                if slow:
                    time.sleep(env.unwrapped.arm.setup.options.action_cycle_time)

            solved += bool(info["success"])
            trace.infos[-1]["solved_count"] = solved
            print(f"  episode {episode}: {describe(info)} in {len(trace.actions) - first} steps")
    return trace


def describe(info):
    if info["success"]:
        return "solved"
    return f"failed ({info['failure'].kind})" if "failure" in info else "failed"


def main(arguments=None, name=None):
    parser = example_parser(__doc__)
    parser.prog = name or parser.prog
    add = parser.add_argument
    add("--id", help="an id, or module:Id for one of your own (default: RX200PnPSim-v0)")
    add("--episodes", type=int, default=5, help="how many (default: 5)")
    add("--backend", choices=backends.NAMES, help="default: gazebo, or mujoco where it is missing")
    add("--slow", action="store_true", help="pause after each step, to watch in RViz or Gazebo")
    add(
        "--attach",
        action="store_true",
        default=None,
        help="join a stack that `ros2 launch` started",
    )
    add("--namespace", help="the namespace of that stack")
    add("--robot", help="a robot's name or its file (default: the id's)")
    add("--config", help="a YAML file that overrides part of the configuration")
    add(
        "--realtime",
        dest="realtime_mode",
        action="store_true",
        default=None,
        help="run on the wall clock",
    )
    add("--servos", help="ideal or compliant")
    add("--loop-rate", dest="environment_loop_rate", type=float, metavar="HZ", help="default: 10")
    add("--action-speed", type=float, metavar="SECONDS", help="default: one loop period")
    options = parser.parse_args(arguments)
    if options.episodes < 1 or options.seed < 0:
        parser.error("--episodes should be at least 1, and --seed at least 0")

    trace = run(**{key: value for key, value in vars(options).items() if value is not None})
    solved = trace.infos[-1]["solved_count"]
    print(f"Solved {solved} of {options.episodes} episodes")
    report(trace, __file__)
    return 0 if solved == options.episodes else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ArmGymError as error:
        sys.exit(f"armgym: {error}")
