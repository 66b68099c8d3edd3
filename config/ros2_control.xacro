<?xml version="1.0"?>
<!-- The ros2_control tag for any robot. Only the hardware plugin differs between the stacks.
     armgym adds a <joint> for each of the robot's. -->
<robot name="ros2_control" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="hardware" default="gazebo"/>
  <xacro:arg name="guard" default=""/>
  <xacro:property name="hardware" value="$(arg hardware)"/>

  <ros2_control name="arm_hardware" type="system">
    <hardware>
      <xacro:if value="${hardware == 'gazebo'}">
        <plugin>gz_ros2_control/GazeboSimSystem</plugin>
      </xacro:if>
      <xacro:if value="${hardware == 'mock'}">
        <plugin>mock_components/GenericSystem</plugin>
        <param name="calculate_dynamics">true</param>
      </xacro:if>
      <xacro:if value="${hardware == 'topics'}">
        <plugin>joint_state_topic_hardware_interface/JointStateTopicSystem</plugin>
        <param name="joint_commands_topic">$(arg guard)/commands</param>
        <param name="joint_states_topic">$(arg guard)/joint_states</param>
        <!-- Publish in every cycle, so that silence means a lost controller manager. -->
        <param name="trigger_joint_command_threshold">-1</param>
      </xacro:if>
    </hardware>
  </ros2_control>
</robot>
