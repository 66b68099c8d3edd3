"""The tool's coordinates: x, y, z, yaw and pitch. `armgym.model.tool` defines them."""

import math

import numpy as np

from armgym.arrays import Array, Mask
from armgym.model.kernels.compiler import compiled, inlined
from armgym.model.kernels.forward import Tree, compose, place
from armgym.model.kernels.inverse import IK_ITERATIONS, approach_pose

TURN_WEIGHT = 0.2
"""Metres that count as much as a radian."""

SPARE_REACH = 0.004
"""Metres by which the tool stays inside what the arm reaches, so that no elbow straightens."""

HALVINGS, NEARBY_ITERATIONS = 12, 15


@inlined
def _fill_coordinates(m: Array, values: Array) -> None:
    azimuth = math.atan2(m[1, 3], m[0, 3])
    sin, cos = math.sin(azimuth), math.cos(azimuth)
    pitch = math.atan2(-m[2, 0], cos * m[0, 0] + sin * m[1, 0])
    up = math.sin(pitch) * (cos * m[0, 1] + sin * m[1, 1]) + math.cos(pitch) * m[2, 1]
    roll = math.atan2(up, cos * m[1, 1] - sin * m[0, 1])
    values[0], values[1], values[2] = m[0, 3], m[1, 3], m[2, 3]
    values[3], values[4] = (azimuth - roll + math.pi) % (2 * math.pi) - math.pi, pitch


@inlined
def _fill_pose(values: Array, m: Array) -> None:
    azimuth = math.atan2(values[1], values[0])
    sy, cy = math.sin(azimuth), math.cos(azimuth)
    sp, cp = math.sin(values[4]), math.cos(values[4])
    sr, cr = math.sin(azimuth - values[3]), math.cos(azimuth - values[3])
    m[0, 0], m[0, 1], m[0, 2] = cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr
    m[1, 0], m[1, 1], m[1, 2] = sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr
    m[2, 0], m[2, 1], m[2, 2] = -sp, cp * sr, cp * cr
    m[0, 3], m[1, 3], m[2, 3] = values[0], values[1], values[2]


@compiled
def coordinates(tree: Tree, mount: Array, q: Array, values: Array) -> None:
    """Fill each row of `values` with the tool's coordinates at that row of `q`."""
    frames, tool = np.empty((tree.dof + 1, 3, 4)), np.empty((1, 3, 4))
    for i in range(len(q)):
        place(tree, q[i, : tree.dof], frames)
        compose(frames, tree.dof, mount, 0, tool, 0)
        _fill_coordinates(tool[0], values[i])


@compiled
def _approach(tree: Tree, mount: Array, values: Array, limits: Array, q: Array, tries: int) -> bool:
    wanted, weights = np.empty((4, 4)), np.ones(6)
    weights[3:] = TURN_WEIGHT
    _fill_pose(values, wanted)
    return approach_pose(tree, mount, wanted, weights, limits, q, tries)


@compiled
def solve(tree: Tree, mount: Array, values: Array, limits: Array, q: Array, solved: Mask) -> None:
    """Move the arm's joints in each row of `q` until the tool has that row of `values`."""
    for i in range(len(q)):
        solved[i] = _approach(tree, mount, values[i], limits, q[i, : tree.dof], IK_ITERATIONS)


@compiled
def _slide(tree: Tree, mount: Array, values: Array, centre: Array, limits: Array, q: Array) -> bool:
    """Solve a short move in `q`. A position out of reach is drawn in, towards `centre`."""
    trial, point, distance = np.empty(tree.dof), values.copy(), 1e-9
    for k in range(3):
        distance += (values[k] - centre[k]) ** 2
    spare = SPARE_REACH / math.sqrt(distance)
    inside, outside, share = 0.0, 1.0, 1.0  # of the way from the centre
    for _ in range(HALVINGS):
        for k in range(3):
            point[k] = centre[k] + (values[k] - centre[k]) * (share + spare)
        for j in range(tree.dof):
            trial[j] = q[j]
        if _approach(tree, mount, point, limits, trial, NEARBY_ITERATIONS):
            inside = share
        else:
            outside = share
        if inside == 1:
            break
        share = (inside + outside) / 2
    for k in range(3):
        point[k] = centre[k] + (values[k] - centre[k]) * inside
    return inside > 0 and _approach(tree, mount, point, limits, q, IK_ITERATIONS)


@compiled
def step(
    tree: Tree,
    mount: Array,
    axes: Array,
    centre: Array,
    limits: Array,
    action: Array,
    origin: Array,
    measured: Array,
    goal: Array,
    solved: Mask,
) -> None:
    """Move the tool by an action, from each row of `origin` into that of `goal`.

    Args:
        axes: For each of the action's values: its coordinate, that one's least and greatest value,
            the change for an action of 1, and the most lead over `measured`. With a change of 0,
            the value is the coordinate itself.
    """
    values, now = np.empty((len(origin), 5)), np.empty((len(origin), 5))
    coordinates(tree, mount, origin, values)
    coordinates(tree, mount, measured, now)
    for i in range(len(origin)):
        moves = False  # zero holds, also at an edge or outside the workspace
        for k in range(len(axes)):
            axis, wanted, scale, most = int(axes[k, 0]), action[i, k], axes[k, 3], axes[k, 4]
            moves = moves or wanted != 0 or scale == 0
            if scale:
                lead = values[i, axis] - now[i, axis]
                change = min(max(wanted * scale, min(-most - lead, 0)), max(most - lead, 0))
                wanted = values[i, axis] + change
            values[i, axis] = min(max(wanted, axes[k, 1]), axes[k, 2])
        for j in range(tree.dof):
            goal[i, j] = origin[i, j]
        solved[i] = not moves or _slide(tree, mount, values[i], centre, limits, goal[i, : tree.dof])
