"""Importing this registers the id."""

import armgym

armgym.register("StackerSim-v0", "stacker.task:StackerTask")
