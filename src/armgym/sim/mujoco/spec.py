"""The arm and its world as a MuJoCo model, in the arm's base frame."""

import xml.etree.ElementTree as ET
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from armgym.core import Setup
from armgym.errors import ConfigError
from armgym.model.meshes import Mesh
from armgym.model.names import unused
from armgym.model.scene import FreeObject, Marker
from armgym.model.servos import simulated
from armgym.model.shapes import Shape
from armgym.model.world import World

VISUAL_GROUP = 1
"""The geom group of what cameras see."""

# Two geoms collide if the type of one shares a bit with the affinity of the other.
_LINK, _SCENERY, _OBJECT = 0b001, 0b010, 0b100
_SEEN = {"contype": 0, "conaffinity": 0, "group": VISUAL_GROUP, "density": 0}


def build_spec(setup: Setup, visible: bool, compliant: bool = False) -> Any:
    """An `MjSpec` with the robot, the world's solid shapes and a body for each slot of the scene.

    Args:
        visible: Add the visual shapes, and the marker as the last body. Every slot is then a mocap
            body. Otherwise objects are free, obstacles are mocap bodies, and markers are left out.
        compliant: Build the robot for compliant servos.
    """
    urdf = simulated(setup.robot, compliant)
    ET.SubElement(
        ET.SubElement(urdf, "mujoco"),
        "compiler",
        discardvisual="false",
        fusestatic="true",
        balanceinertia="true",
        boundmass="1e-4",
        boundinertia="1e-9",
    )
    for link in urdf.iterfind("link"):  # MuJoCo reads neither `file://` addresses nor COLLADA
        link[:] = [element for element in link if element.tag != "visual"]
    try:
        spec = mujoco.MjSpec.from_string(ET.tostring(urdf, encoding="unicode"))
    except ValueError as error:
        raise ConfigError(f"MuJoCo cannot load {setup.robot.name}: {error}") from None
    for joint in spec.joints:  # a finger held at its stop would wander
        if joint.name not in setup.robot.joints[: setup.robot.dof]:
            joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = _LINK, 0

    world = World(setup.scene)
    for shape in world.solid:
        _add(spec.worldbody, shape, contype=_SCENERY, conaffinity=_LINK)
    _add_slots(spec, setup, visible)
    if visible:
        for one in setup.robot.visuals:
            if isinstance(one, Mesh):
                _add_mesh(spec, one)
            else:
                _add(spec.body(one.name), one, **_SEEN)
        for shape in world.visible:
            _add(spec.worldbody, shape, **_SEEN)
        name = unused("marker", setup.robot.kinematics.links)
        marker = spec.worldbody.add_body(name=name, mocap=True, pos=world.marker.pose[:3, 3])
        _add(marker, world.marker, **_SEEN).pos = (0, 0, 0)
    return spec


def slot_name(setup: Setup, slot: int) -> str:
    """The name of a slot's body and of its geom."""
    return unused(f"slot_{slot}", setup.robot.kinematics.links)


def _add_slots(spec: Any, setup: Setup, visible: bool) -> None:
    for slot, (part, shape) in enumerate(zip(setup.scene.slots, setup.scene.shapes, strict=True)):
        if isinstance(part, Marker) and not visible:
            continue
        body = spec.worldbody.add_body(name=slot_name(setup, slot), **_placed(shape))
        centred = replace(shape, pose=np.eye(4))
        if visible:
            body.mocap = True
            geom = _add(body, centred, **_SEEN)
        elif isinstance(part, FreeObject):
            body.add_freejoint()
            geom = _add(body, centred, contype=_OBJECT, conaffinity=_LINK | _SCENERY | _OBJECT)
            # Of two geoms, the one with the higher priority gives the friction.
            geom.mass, geom.friction[0], geom.priority = part.mass, part.friction, 1
        else:
            body.mocap = True
            geom = _add(body, centred, contype=_SCENERY, conaffinity=_LINK)
        geom.name = body.name


def _add(body: Any, shape: Shape, **attributes: int) -> Any:
    half = shape.size / 2
    return body.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}"),
        size=(half[0], half[2], 0) if shape.kind == "cylinder" else half,
        rgba=shape.colour,
        **_placed(shape),
        **attributes,
    )


def _add_mesh(spec: Any, mesh: Mesh) -> None:
    for triangles, colour in mesh.parts():
        corners = triangles.reshape(-1, 3)
        if len(triangles) == 1:  # MuJoCo wants four corners, so it gets the back as well
            corners = np.vstack([corners, corners[::-1]])
        asset = spec.add_mesh(
            name=f"mesh_{len(spec.meshes)}",
            uservert=corners.ravel(),
            userface=np.arange(len(corners)),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,  # it need not be closed
        )
        spec.body(mesh.name).add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=asset.name,
            rgba=colour or mesh.colour,
            **_placed(mesh),
            **_SEEN,
        )


def _placed(shape: Shape | Mesh) -> dict[str, Any]:
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, shape.pose[:3, :3].flatten())
    return {"pos": shape.pose[:3, 3], "quat": quaternion}
