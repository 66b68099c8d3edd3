size: [640, 480]
field_of_view: 57
position: [1.384, 0.019, 0.358]
rpy: [0, 0.3, 3.15]
frame: head_mount_kinect2
rgb_topic: /head_mount_kinect2/rgb/image_raw
depth_topic: /head_mount_kinect2/depth/image_raw
