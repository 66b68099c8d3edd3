size: [1280, 720]
field_of_view: 101
position: [0.8, -0.06, 0.08]
rpy: [0, -0.2, 3.141592653589793]
frame: zed2_left_camera
rgb_topic: /rx200/zed2/left/image_rect_color
depth_topic: /rx200/zed2/depth/depth_registered
