"""Gazebo Harmonic, stepped from Python, with no ROS."""

import math

from armgym.core import Backend, Setup
from armgym.core.sharded import Sharded
from armgym.errors import ConfigError

ARMS_PER_WORLD = 16
"""In a larger world, each arm costs more in every tick, so several worlds are faster."""

ARMS_PER_WORKER = 4
"""With fewer, a worker process costs more than it saves."""


def start(setup: Setup) -> Backend:
    """Start Gazebo worlds for `setup.count` arms in this process. A viewer gets them all in one."""
    from armgym.sim.gazebo.backend import GazeboBackend

    # A reset takes a tick of the whole world, in which other arms' objects would go on moving.
    worlds = setup.count if setup.compliant else math.ceil(setup.count / ARMS_PER_WORLD)
    if setup.options.gazebo_gui and setup.compliant and worlds > 1:
        raise ConfigError("with compliant servos, gazebo_gui=True shows one env: use num_envs=1")
    worlds = 1 if setup.options.gazebo_gui else worlds
    if worlds == 1:
        return GazeboBackend(setup)
    return Sharded(setup, GazeboBackend, worlds, workers=False)
