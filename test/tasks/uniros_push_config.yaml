# The keys and values of UniROS's rx200_push_task_config.yaml (ncbdrck/rl_environments, MIT).
rx200:
  max_steps: 1000
  min_joint_pos: [-3.12, -1.88, -1.88, -1.74, -3.12]
  max_joint_pos: [3.12, 1.97, 1.62, 2.14, 3.12]
  min_joint_pos_grasp: [-3.12, -1.88, -1.88, -1.74, -3.12, 0.015, -0.037]
  max_joint_pos_grasp: [3.12, 1.97, 1.62, 2.14, 3.12, 0.037, -0.015]
  position_ee_max: {x: 0.55, y: 0.55, z: 0.55}
  position_ee_min: {x: -0.55, y: -0.55, z: -0.55}
  rpy_ee_max: {r: 6.2832, p: 6.2832, y: 6.2832}
  rpy_ee_min: {r: -6.2832, p: -6.2832, y: -6.2832}
  position_cube_max: {x: 0.55, y: 0.55, z: 0.55}
  position_cube_min: {x: -0.55, y: -0.55, z: 0.0}
  rpy_cube_max: {r: 6.28, p: 6.28, y: 6.28}
  rpy_cube_min: {r: -6.28, p: -6.28, y: -6.28}
  linear_velocity_cube_max: {x: 2.0, y: 2.0, z: 2.0}
  linear_velocity_cube_min: {x: -2.0, y: -2.0, z: -2.0}
  angular_velocity_cube_max: {r: 20.0, p: 20.0, y: 20.0}
  angular_velocity_cube_min: {r: -20.0, p: -20.0, y: -20.0}
  cube_rel_to_ee_max: {x: 1.1, y: 1.1, z: 1.1}
  cube_rel_to_ee_min: {x: -1.1, y: -1.1, z: -1.1}
  linear_distance_max: {x: 1.0, y: 1.0, z: 0.5}
  linear_distance_min: {x: -1.0, y: -1.0, z: -0.5}
  max_distance: 0.55
  min_joint_angles: [-1.88, -6.28, 0.015, -0.037, -1.88, -3.12, -1.74, -3.12]
  max_joint_angles: [1.62, 6.28, 0.037, -0.015, 1.97, 3.12, 2.14, 3.12]
  min_joint_vel: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
  max_joint_vel: [3.14, 3.14, 1.0, 1.0, 1.0, 3.14, 3.14, 3.14]
  position_goal_max: {x: 0.35, y: 0.15, z: 0.025}
  position_goal_min: {x: 0.15, y: -0.15, z: 0.015}
  workspace_max: {x: 0.55, y: 0.55, z: 0.55}
  workspace_min: {x: 0.1, y: -0.55, z: 0.06}
  position_achieved_goal_max: {x: 0.55, y: 0.55, z: 0.55}
  position_achieved_goal_min: {x: -0.55, y: -0.55, z: 0.005}
  position_desired_goal_max: {x: 0.4, y: 0.4, z: 0.4}
  position_desired_goal_min: {x: 0.15, y: -0.4, z: 0.005}
  gazebo_time_step: 0.001
  gazebo_update_rate_multiplier: 1.0
  cube_pose_timeout_s: 1.0
  cube_init_pos: [0.25, 0.0, 0.02]
  reach_tolerance: 0.05
  step_reward: -0.5
  multiplier_dist_reward: 2.0
  reached_goal_reward: 20
  joint_limits_reward: -2.0
  none_exe_reward: -5.0
  not_within_goal_space_reward: -2.0
  table_z: -0.005
  safety_z_margin: 0.015
  safety_z_margin_strict: 0.03
  max_joint_delta: 0.5
  max_joint_delta_strict: 0.15
  joint_state_timeout_s: 0.5
  ee_pose_timeout_s: 0.5
