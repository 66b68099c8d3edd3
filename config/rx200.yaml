# The Trossen Robotics ReactorX-200. Lengths and limits are in the description.
name: rx200
description: rx200.urdf.xacro
ee_link: rx200/ee_gripper_link

# Where an episode starts. A joint that is not named stands at zero.
home: {left_finger: 0.0195}

# Where the real arm rests with its torque off: the driver's sleep pose.
sleep: {shoulder: -1.80, elbow: 1.55, wrist_angle: 0.8}

# Stall torques, from the motors' data sheets: the description's efforts are higher.
efforts: {waist: 1.5, shoulder: 8.2, elbow: 4.1, wrist_angle: 1.5, wrist_rotate: 1.5}

# The force is that of the vendor's default PWM of 250, through the 14 mm crank.
gripper: {joint: left_finger, force: 13.0, speed: 0.05}

# The joint action box, from UniROS. Targets stay inside both it and the description's limits.
action_range:
  waist: [-3.14, 3.14]
  shoulder: [-1.85, 1.26]
  elbow: [-1.76, 1.61]
  wrist_angle: [-1.87, 2.23]
  wrist_rotate: [-3.14, 3.14]
