"""The Dynamixel motors of an Interbotix arm. None of this needs ROS."""
