"""Importing this registers the id."""

import armgym

armgym.register("AvoiderSim-v0", "avoider.task:AvoiderTask")
