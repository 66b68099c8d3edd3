"""The scene as RViz's markers."""

from typing import Any

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from armgym.arrays import Array
from armgym.core import Setup
from armgym.model.rotations import from_matrices
from armgym.model.shapes import Shape

_TYPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}


def marker_of(shape: Shape, frame: str, **fields: Any) -> Any:
    """A `Marker` that shows `shape`."""
    marker = Marker(type=_TYPES[shape.kind], **fields)
    marker.header.frame_id = frame
    scale, colour = marker.scale, marker.color
    scale.x, scale.y, scale.z = shape.size.tolist()
    colour.r, colour.g, colour.b, colour.a = shape.colour
    _move(marker, from_matrices(shape.pose))
    return marker


class SceneMarkers:
    """Publishes the slots and the fixed obstacles on `scene`, while something subscribes.

    Attributes:
        poses: Where the last reset put the slots, shape (slots, 7).
    """

    def __init__(self, node: Any, setup: Setup) -> None:
        shapes = [*setup.scene.shapes, *setup.scene.fixed_shapes]
        frame = setup.robot.kinematics.base_link
        markers = [marker_of(one, frame, ns=one.name, id=k) for k, one in enumerate(shapes)]
        self._message, self.poses = MarkerArray(markers=markers), setup.scene.poses
        self._publisher = node.create_publisher(MarkerArray, "scene", 1)

    def publish(self, objects: Array | None) -> None:
        """With the objects where a state has them."""
        if self._message.markers and self._publisher.get_subscription_count():
            poses = (
                self.poses
                if objects is None
                else np.vstack([objects[0], self.poses[objects.shape[1] :]])
            )
            for marker, pose in zip(self._message.markers, poses, strict=False):
                _move(marker, pose)
            self._publisher.publish(self._message)


def _move(marker: Any, pose: Array) -> None:
    where, turn = marker.pose.position, marker.pose.orientation
    where.x, where.y, where.z, turn.x, turn.y, turn.z, turn.w = pose.tolist()
