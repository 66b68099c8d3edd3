# The Trossen Robotics ViperX-300S. Lengths and limits are in the description.
name: vx300s
description: vx300s.urdf.xacro
ee_link: vx300s/ee_gripper_link

home: {shoulder: -0.1, wrist_angle: 0.3, left_finger: 0.03}

# The driver's sleep pose.
sleep: {shoulder: -1.85, elbow: 1.55, wrist_angle: 0.8}

# The force is the finger's effort in the description.
gripper: {joint: left_finger, force: 5}

# As `armgym new robot` found them.
config:
  workspace_min: {x: 0.14, y: -0.82, z: 0.09}
  workspace_max: {x: 0.82, y: 0.82, z: 0.82}
  position_goal_min: {x: 0.31, y: -0.22, z: 0.17}
  position_goal_max: {x: 0.49, y: 0.22, z: 0.35}
