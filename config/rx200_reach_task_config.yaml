# Reach's own defaults, over those of defaults.yaml. Keys keep UniROS's names.
reach_tolerance: 0.02
reached_goal_reward: 20.0
multiplier_dist_reward: 2.0
step_reward: -0.5
joint_limits_reward: -2.0
none_exe_reward: -5.0
not_within_goal_space_reward: -2.0
