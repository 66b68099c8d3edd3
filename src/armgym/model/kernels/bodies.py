"""Place the boxes of a scene's movable solids, and find which of them a gripper holds."""

import math

import numpy as np

from armgym.arrays import Array, Indices
from armgym.model.kernels.compiler import compiled, inlined
from armgym.model.kernels.forward import Tree, compose, fill_matrix, place
from armgym.model.kernels.sweep import Bodies, radius

BOX, CYLINDER, SPHERE = range(3)

GRASP_TOLERANCE = 0.003
"""Metres by which a held box may seem narrower or wider than the gap, on each side."""
ALOFT = 0.005
"""Metres above the table."""


@compiled
def arrange(
    tree: Tree,
    mount: Array,
    grasp: Array,
    half: Array,
    shapes: Indices,
    q: Array,
    poses: Array,
    bodies: Bodies,
) -> None:
    """Fill `bodies` from `poses`, shape (n, bodies, 7), with arms at `q`.

    Args:
        mount: The tool's frame in frame `dof`, shape (1, 4, 4).
        grasp: `Gripper.grasp`. A box is held if it reaches between the fingers and spans the gap.
        half: The half extents of the first bodies, which are those that can be held.
        shapes: Theirs, as `BOX`, `CYLINDER` or `SPHERE`.
    """
    frames, tool = np.empty((tree.dof + 1, 3, 4)), np.empty((1, 3, 4))
    for i in range(len(q)):
        place(tree, q[i, : tree.dof], frames)
        compose(frames, tree.dof, mount, 0, tool, 0)
        boxes = bodies.pose[i]
        for body in range(len(boxes)):
            fill_matrix(poses[i, body], boxes[body])
            held = body < len(half)
            if held and shapes[body] != BOX:
                _face(tool[0], shapes[body], boxes[body])
            for axis in range(3 if held else 0):
                x, y, z = tool[0, 0, axis], tool[0, 1, axis], tool[0, 2, axis]
                offset = x * (boxes[body, 0, 3] - tool[0, 0, 3]) - grasp[-1, axis]
                offset += y * (boxes[body, 1, 3] - tool[0, 1, 3])
                offset += z * (boxes[body, 2, 3] - tool[0, 2, 3])
                extent, room = radius(boxes, half, body, x, y, z), grasp[-1, 3 + axis]
                for j in range(q.shape[1]):
                    room += q[i, j] * grasp[j, 3 + axis]
                if axis == 1:
                    # In the air, it may be held by one edge, where it is narrower.
                    aloft = boxes[body, 2, 3] - radius(boxes, half, body, 0.0, 0.0, 1.0) > ALOFT
                    least = extent / 2 if aloft else extent - GRASP_TOLERANCE
                    held = held and least < room < extent + GRASP_TOLERANCE
                    held = held and abs(offset) < (extent if aloft else room / 2)
                else:
                    held = held and abs(offset) < extent + room
            bodies.frame[i, body] = tree.dof if held else 0
            if held:
                _relate(frames[tree.dof], boxes[body])


@inlined
def _relate(frame: Array, pose: Array) -> None:
    """Turn `pose` from the base's frame into `frame`."""
    for row in range(3):
        pose[row, 3] -= frame[row, 3]
    for col in range(4):
        x, y, z = pose[0, col], pose[1, col], pose[2, col]
        for row in range(3):
            pose[row, col] = frame[0, row] * x + frame[1, row] * y + frame[2, row] * z


@inlined
def _face(tool: Array, shape: int, box: Array) -> None:
    """Turn the box of a round object, in which that can spin, so that it faces the fingers."""
    if shape == SPHERE:
        box[0, 2], box[1, 2], box[2, 2] = 0.0, 0.0, 1.0
    a, b, c = box[0, 2], box[1, 2], box[2, 2]
    x, y, z = (
        tool[1, 1] * c - tool[2, 1] * b,
        tool[2, 1] * a - tool[0, 1] * c,
        tool[0, 1] * b - tool[1, 1] * a,
    )
    norm = math.sqrt(x * x + y * y + z * z)
    if norm < 1e-6:  # the fingers close along its axis
        x, y, z, norm = tool[0, 0], tool[1, 0], tool[2, 0], 1.0
    x, y, z = x / norm, y / norm, z / norm
    box[0, 0], box[1, 0], box[2, 0] = x, y, z
    box[0, 1], box[1, 1], box[2, 1] = b * z - c * y, c * x - a * z, a * y - b * x
