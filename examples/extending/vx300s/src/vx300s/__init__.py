"""Importing this registers reach and pick-and-place. Any other task takes `robot=ROBOT`."""

from pathlib import Path

import armgym

ROBOT = str(Path(__file__).with_name("robot.yaml"))
REACH = "armgym.tasks.reach:Reach"
PICK = "armgym.tasks.pick_and_place:PickAndPlace"
PICK_CONFIG = str(Path(__file__).with_name("pick.yaml"))

for kind, goal in (("", False), ("Goal", True)):
    shared = {"robot": ROBOT, "goal_conditioned": goal}
    armgym.register(f"Vx300sReacher{kind}Sim-v0", REACH, **shared)
    armgym.register(f"Vx300sReacher{kind}Real-v0", REACH, real=True, **shared)
    armgym.register(f"Vx300sPnP{kind}Sim-v0", PICK, config=PICK_CONFIG, **shared)
