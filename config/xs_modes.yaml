# The motors' modes for xs_sdk. The vendor's default spends 2 s on every move, so that streamed
# steps hardly move the arm. Here the profile only caps speed, at 3.1 rad/s. The guard sends a smooth
# ramp at 100 Hz, and a cap on acceleration would make each joint trail it by a different time.
groups:
  arm:
    operating_mode: position
    profile_type: velocity
    profile_velocity: 131
    profile_acceleration: 0
    torque_enable: true

singles:
  gripper:  # holds its position; in the vendor's PWM mode it would hang loose
    operating_mode: linear_position
    profile_type: velocity
    profile_velocity: 131
    profile_acceleration: 15
    torque_enable: true
