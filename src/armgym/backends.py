"""Choose a backend by name, and start it."""

import logging
from functools import partial
from importlib.util import find_spec

from armgym import forks, requirements, sim
from armgym.core import Backend, Setup
from armgym.core.realtime import RealtimeBackend
from armgym.core.sharded import Sharded, cores
from armgym.errors import BackendError, ConfigError, MissingDependencyError
from armgym.sim import gazebo

logger = logging.getLogger(__name__)

NAMES = ("ros2", "gazebo", "mujoco")
"""In the order in which `auto` prefers them."""

MOST_ENVS = {"ros2": 32, "gazebo": 256, "mujoco": 65_536}
"""The largest batch of each. An arm in Gazebo takes about 25 MB."""


def missing(name: str, attach: bool = False) -> str | None:
    """How to install a backend, or `None` if it is installed."""
    if name == "ros2":
        return requirements.missing_for_client() if attach else requirements.missing_for_stack()
    if name == "gazebo":
        return requirements.missing_gazebo()
    return None if find_spec("mujoco") else "MuJoCo is not installed: run `pip install mujoco`"


def choose(setup: Setup) -> str:
    """The name of the backend that `setup` asks for, which is installed."""
    name, attach = setup.options.backend, setup.options.attach
    if name == "auto" and not attach:
        names = NAMES[:2] if setup.options.gazebo_gui else NAMES
        chosen = next((name for name in names if not missing(name)), names[-1])
    else:
        chosen = "ros2" if attach else name
    if advice := missing(chosen, attach):
        raise MissingDependencyError(advice)
    if name == "auto" and not attach:
        logger.warning("armgym: backend='auto' chose %r", chosen)
    return chosen


def start(setup: Setup) -> Backend:
    """Start, or connect to, the backend that `setup` asks for, on as many cores as it can use."""
    name, options = choose(setup), setup.options
    if setup.count > MOST_ENVS[name]:
        raise ConfigError(
            f"backend={name!r} runs {MOST_ENVS[name]} envs at most, not {setup.count}; "
            f"backend='mujoco' runs {MOST_ENVS['mujoco']}"
        )
    if name != "mujoco" and setup.scene.objects and (keys := setup.config.randomisation.of_physics):
        raise ConfigError(
            f"Gazebo cannot change an object between episodes, so backend={name!r} cannot honour "
            f"randomisation.{keys[0]}: set it to [1, 1], or use backend='mujoco'"
        )
    workers = 1
    if name == "ros2":
        workers = setup.count
    elif name == "gazebo" and not options.gazebo_gui:
        workers = min(cores(), setup.count // gazebo.ARMS_PER_WORKER)
    start_share = partial(_start_here, name)
    if workers > 1 or forks.inherited(name):
        if options.real:
            raise BackendError(
                "this process was forked after ROS had started, so it cannot drive a real arm: "
                "start it with the 'spawn' or 'forkserver' method"
            )
        backend: Backend = Sharded(setup, start_share, max(workers, 1))
    else:
        backend = start_share(setup)
    paced = options.realtime_mode and name != "ros2"  # the arm node keeps real time itself
    return RealtimeBackend(backend, options.period) if paced else backend


def _start_here(name: str, setup: Setup) -> Backend:
    if name != "ros2":
        return sim.start(name, setup)
    forks.note_started(name)
    if setup.options.real:
        from armgym.ros.real.client import RealClient

        return RealClient(setup)
    from armgym.ros.client import Client

    return Client(setup)
