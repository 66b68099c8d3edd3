# The defaults of armgym 0.1.0, which wrote format 1. Never change the files in this folder.

recipe:
  multiplied_by: {goal_direction: goal_distance}

arguments:
  ee_action_type: false
  delta_action: true
  delta_coeff: 0.05
  action_cycle_time: 0.1
  environment_loop_rate: 10.0
  action_speed: null
  observation_mode: state
  use_kinect: null
  reward_type: null
  simple_dense_reward: false
  terminate_on_success: null

config:
  workspace_min: {x: 0.10, y: -0.55, z: 0.10}
  workspace_max: {x: 0.55, y: 0.55, z: 0.55}
  table_z: 0.0
  safety_z_margin: 0.03
  safety_z_margin_strict: 0.03
  collision_margin: 0.005
  obstacles: []
  min_joint_pos: null
  max_joint_pos: null
  max_joint_delta: 0.5
  max_joint_delta_strict: 0.15
  max_ee_speed: null
  max_ee_speed_strict: 0.25
  joint_state_timeout_s: 0.5
  gazebo_time_step: null
  randomisation:
    action_delay: [0, 0]
    servo_lag: [0.0, 0.0]
    joint_noise: 0.0
    joint_quantum: 0.0
  image_size: null
  position_goal_min: {x: 0.15, y: -0.15, z: 0.15}
  position_goal_max: {x: 0.25, y: 0.15, z: 0.25}
  reach_tolerance: 0.02
  reached_goal_reward: 20.0
  multiplier_dist_reward: 2.0
  step_reward: -0.5
  joint_limits_reward: -2.0
  none_exe_reward: -5.0
  not_within_goal_space_reward: -2.0
