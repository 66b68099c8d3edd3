# Reach's training recipe, over the defaults in training.yaml. It adds two sections: `reach` always
# applies, and `bonus` does with the dense reward that gives +20 at the goal.

units:
  goal_distance: 0.1
multiplied_by:
  goal_direction: goal_distance  # the direction alone jumps as the arm passes the goal

sac:
  bonus:
    late:                        # with a delay or lag, an action pays off some steps later
      steps: 15000
      arguments: {gamma: 0.95, n_steps: 3}
      images:
        arguments: {n_steps: 1}

reach:
  episode_steps: 50

bonus:
  reward_unit: 10.0
  late:
    episode_steps: 100
