# The defaults of push and pick-and-place, over those of defaults.yaml and of reach's rewards.
workspace_min: {x: 0.13, y: -0.20, z: 0.02}
workspace_max: {x: 0.34, y: 0.20, z: 0.16}
workspace_tolerance: 0.002
finger_z_margin: 0.003
ee_start: [0.25, 0.0, 0.10]

cube_size: 0.03
cube_mass: 0.03
cube_friction: 0.5
cube_start_x: [0.18, 0.28]
cube_start_y: [-0.10, 0.10]
cube_init_pos: [0.25, 0.0, 0.015]  # with random_cube_spawn=False; it lies on the table whatever z is

position_goal_min: {x: 0.18, y: -0.12, z: 0.015}
position_goal_max: {x: 0.30, y: 0.12, z: 0.15}
goal_init_pos: [0.25, 0.08, 0.10]  # with random_goal=False; push's is on the table below it
goal_clearance: 0.04               # the least distance from the cube to the goal
air_goal_share: 0.7                # of pick-and-place's episodes

grasp_reward: 0.5                  # dense: what a step without the cube in the fingers costs
