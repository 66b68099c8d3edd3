# Pick-and-place on the ViperX-300S. The rest is as in armgym's cube_task_config.yaml.

# The fingertips are 29.5 mm beyond the end effector, so it stays higher than the RX200's does.
# The cube has to be taller than that.
workspace_min: {x: 0.20, y: -0.25, z: 0.035}
workspace_max: {x: 0.48, y: 0.25, z: 0.24}
ee_start: [0.34, 0.0, 0.14]

cube_size: 0.045
cube_mass: 0.1
cube_start_x: [0.27, 0.41]
cube_start_y: [-0.14, 0.14]
cube_init_pos: [0.34, 0.0, 0.0225]

position_goal_min: {x: 0.27, y: -0.16, z: 0.0225}
position_goal_max: {x: 0.41, y: 0.16, z: 0.22}
goal_init_pos: [0.34, 0.1, 0.15]
goal_clearance: 0.06
