# The controller manager and its controllers, in simulation and on the real arm. The arm node adds
# what follows from the robot and the timing: the joints, and in Gazebo the update rate.
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    overruns:
      print_warnings: false  # the guard judges the stream itself
    arm_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    position_controller:  # the real stack's stand-in for a driver, on mock hardware
      type: position_controllers/JointGroupPositionController

/**/arm_controller:
  ros__parameters:
    command_interfaces: [position]
    state_interfaces: [position]
    # On activation, hold where the arm is and not where it was last sent.
    set_last_command_interface_value_as_state_on_activation: false

# Only mock hardware needs the broadcaster. It never publishes on `joint_states` itself.
/**/joint_state_broadcaster:
  ros__parameters:
    use_local_topics: true
