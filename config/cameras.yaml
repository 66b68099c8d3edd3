# A camera looks along its own x axis, with z up. Its pose is in the arm's base frame, unless it is
# mounted on a `link` or on the `end_effector`.
# `size` and the field of view across it, in degrees, are the simulated view. A real camera's frames
# are fitted to it. They come from `rgb_topic` and `depth_topic`, or else from the driver's own.
kinect:
  size: [640, 480]
  field_of_view: 57
  position: [1.384, 0.019, 0.358]
  rpy: [0, 0.3, 3.15]
  frame: head_mount_kinect2
  rgb_topic: /head_mount_kinect2/rgb/image_raw
  depth_topic: /head_mount_kinect2/depth/image_raw
  driver_rgb_topic: /kinect2/qhd/image_color_rect  # kinect2_ros2
  driver_depth_topic: /kinect2/qhd/image_depth_rect

zed2:  # the left eye
  size: [1280, 720]
  field_of_view: 101
  position: [0.8, -0.06, 0.08]
  rpy: [0, -0.2, 3.141592653589793]
  frame: zed2_left_camera
  rgb_topic: /rx200/zed2/left/image_rect_color
  depth_topic: /rx200/zed2/depth/depth_registered
  driver_rgb_topic: /zed/zed_node/rgb/color/rect/image  # zed-ros2-wrapper 5.1 and later
  driver_depth_topic: /zed/zed_node/depth/depth_registered

# Behind and above the fingertips, tilted towards them. On the RX200, all that it sees of the gripper
# and of a held cube is beyond the near plane.
wrist:
  size: [640, 480]
  field_of_view: 87
  end_effector: true
  position: [-0.065, 0, 0.08]
  rpy: [0, 0.52, 0]
  frame: wrist_camera
  rgb_topic: /wrist_camera/rgb/image_raw
  depth_topic: /wrist_camera/depth/image_raw
