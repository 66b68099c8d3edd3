# The defaults of `armgym train`. A task's own recipe overrides them, as reach_training.yaml does,
# and `--settings FILE` overrides both.
# Sections nest. They apply in this order: the algorithm's (sac, td3, ppo), goal (on a goal id), the
# task's own, late (with a randomised delay or lag), images (with pictures in the observation).

steps: 7500
episode_steps: null          # shorter episodes for training; evaluation uses the id's own
checkpoint_seconds: 60

# How much of each reading counts as 1. null hides it; any other reading is divided by its bounds.
units:
  ee_position: 0.33
  target_offset: 0.1         # for any task with a reading of this name: the way to its target
  joint_positions: 1.0
  joint_velocities: null     # position servos keep no momentum, and a real arm's are noisy
  previous_action: null
goal_unit: 0.1               # the same for the way from the achieved goal to the desired one
reward_unit: 0.1             # and for the reward: this suits a distance in metres
effort_cost: 0.02            # times the mean squared action: it keeps spare joints from drifting

# For a reading, another that the network multiplies it by, after both are divided by their units.
multiplied_by: {}

network: [64, 64]
learning_rate: 0.002         # it falls to a twentieth over the second half of a run
action_noise: 0.0            # a standard deviation, with actions in ±1

# `arguments` go to Stable-Baselines3's class.
sac:
  arguments:
    gamma: 0.9
    tau: 0.02
    batch_size: 128
    buffer_size: 200000
    learning_starts: 300
    ent_coef: auto_0.02
    target_entropy: 0.0
  goal:
    arguments: {ent_coef: auto_0.1, target_entropy: auto}
  images:
    arguments: {batch_size: 32, buffer_size: 10000}

td3:
  steps: 15000
  action_noise: 0.3
  learning_rate: 0.001
  arguments:
    gamma: 0.9
    tau: 0.02
    batch_size: 128
    buffer_size: 200000
    learning_starts: 1000
  images:
    arguments: {batch_size: 32, buffer_size: 10000}

ppo:
  steps: 102400
  learning_rate: 0.001
  arguments:
    gamma: 0.9
    gae_lambda: 0.9
    n_steps: 1024
    batch_size: 128

goal:                        # goal ids
  reward_unit: 1.0

images:                      # observations with pictures
  learning_rate: 0.0003
