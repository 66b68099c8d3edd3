"""What the arm node shows to RViz and `ros2 bag`."""

from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from armgym.arrays import Array
from armgym.core import State
from armgym.model.world import World
from armgym.ros import domains, locks
from armgym.ros.messages import stamp
from armgym.ros.scene_markers import SceneMarkers, marker_of
from armgym.ros.stack import Stack

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class StatePublisher:
    """Joint states, the clock, the scene, the goal marker and where the arm stands in the world."""

    def __init__(self, node: Any, stack: Stack) -> None:
        robot, world = stack.setup.robot, World()
        self._joints = JointState(name=robot.joints)
        self._marker = marker_of(world.marker, robot.kinematics.base_link, ns="goal")
        self.scene = SceneMarkers(node, stack.setup)
        self._marked: Array = np.empty(0)

        hardware = stack.parameters.hardware
        self._markers = node.create_publisher(Marker, "goal_marker", LATCHED)
        # A real arm's driver publishes its own joint states.
        self._states = (
            None if stack.real else node.create_publisher(JointState, "joint_states", 100)
        )
        self._clocks = []
        if hardware in ("gazebo", "embedded"):
            self._clocks.append(node.create_publisher(Clock, "clock", 1))
            # Two simulations' times must not mix, so only the first on a domain has /clock.
            self._clock_lock = locks.take(domains.lock_name("clock"))
            if self._clock_lock and not node.count_publishers("/clock"):
                self._clocks.append(node.create_publisher(Clock, "/clock", 1))
        if hardware != "embedded":  # which is for machines without tf2
            self._frames = _place(node, robot.kinematics.base_link, world.base)

    def state(self, state: State, stamp_ns: int) -> None:
        """Publish the joints, and in a simulator the time."""
        now = stamp(stamp_ns)
        self.scene.publish(state.objects)
        if self._clocks:
            clock = Clock(clock=now)
            for publisher in self._clocks:
                publisher.publish(clock)
        if self._states:
            self._joints.header.stamp = now
            self._joints.position = state.position[0].tolist()
            self._joints.velocity = state.velocity[0].tolist()
            self._states.publish(self._joints)

    def marker(self, marker: Array | None) -> None:
        """Publish the marker, shape (1, 3), if it has moved."""
        if marker is not None and not np.array_equal(marker, self._marked):
            self._marked, where = marker, self._marker.pose.position
            where.x, where.y, where.z = marker[0].tolist()
            self._markers.publish(self._marker)


def _place(node: Any, base_link: str, base: Array) -> Any:
    from tf2_ros import StaticTransformBroadcaster
    from tf_transformations import quaternion_from_euler

    frame = TransformStamped(child_frame_id=base_link)
    frame.header.frame_id = "world"
    offset, turn = frame.transform.translation, frame.transform.rotation
    offset.x, offset.y, offset.z = base.tolist()
    turn.x, turn.y, turn.z, turn.w = map(float, quaternion_from_euler(0, 0, 0))
    broadcaster = StaticTransformBroadcaster(node)
    broadcaster.sendTransform(frame)
    return broadcaster
