# The defaults that every task shares. A task's own defaults override them, then the robot's file,
# then `config=`. Keys keep UniROS's names.
# Metres, radians and seconds; positions are in the arm's base frame.

# Safety
workspace_min: {x: 0.10, y: -0.55, z: 0.10}
workspace_max: {x: 0.55, y: 0.55, z: 0.55}
workspace_tolerance: 0.0      # how far a move may stray beyond it
table_z: 0.0
safety_z_margin: 0.03
safety_z_margin_strict: 0.03  # the real arm uses the _strict keys
finger_z_margin: null         # the fingers' own; null is the same as the other links'
collision_margin: 0.005       # kept between links, and to obstacles
obstacle_margin: 0.0          # kept to obstacles, where it is more than collision_margin
obstacle_margin_strict: 0.03  # covers how far a real arm strays from its path
obstacles: []                 # such as {name: jar, position: [x, y, z], size: [x, y, z]}

# Motion
min_joint_pos: null           # one value a joint; these can only narrow the robot's limits
max_joint_pos: null
max_joint_delta: 0.5          # the furthest that a joint is sent in one loop period
max_joint_delta_strict: 0.15
max_ee_speed: null
max_ee_speed_strict: 0.25
joint_state_timeout_s: 0.5

# Simulation
gazebo_time_step: null        # the longest physics tick, in MuJoCo too; null takes the backend's own
randomisation:                # drawn for each episode; ranges are [least, most]
  action_delay: [0, 0]        # loop periods
  servo_lag: [0.0, 0.0]       # time constant
  joint_noise: 0.0            # standard deviation
  joint_quantum: 0.0          # encoder resolution; the RX200's is 0.001534
  sag: [0.0, 0.0]             # how far the end effector hangs below its target, at home
  object_mass: [1.0, 1.0]     # factors; on mujoco alone
  object_friction: [1.0, 1.0]
  object_delay: [0, 0]        # loop periods by which an object's pose is late
  object_noise: 0.0           # standard deviation of its position

# Cameras
image_size: null              # [width, height]; null takes the camera's own
render_size: null             # the same for render(); null takes image_size

# A box that the arm can reach, for the tasks that declare these two keys
position_goal_min: {x: 0.15, y: -0.15, z: 0.15}
position_goal_max: {x: 0.25, y: 0.15, z: 0.25}
