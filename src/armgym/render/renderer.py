"""Draw a camera's view of any joint state with MuJoCo's renderer."""

from functools import partial
from typing import Any

import mujoco
import numpy as np

from armgym import forks
from armgym.arrays import Array
from armgym.core import Setup
from armgym.model.camera import FAR, NEAR, Camera, Images
from armgym.model.camera_rig import carrier
from armgym.model.world import World
from armgym.render.canvas import Canvas
from armgym.sim.mujoco.spec import VISUAL_GROUP, build_spec
from armgym.workers import Worker

FACETS = 20
"""Sides of a cylinder or a sphere. One of radius 80 mm is then within 1 mm of round."""

CLIP = 100 * FAR
"""The far clipping plane. MuJoCo draws the sky inside it, and the sky has to be beyond `FAR`."""


class Renderer:
    """A camera on a model of its own. It runs no physics, so it serves every backend alike."""

    def __init__(self, setup: Setup, camera: Camera) -> None:
        self._size = camera.size
        self._model = model = _lit_model(setup, camera)
        self._data = mujoco.MjData(model)
        self._joints = np.array([model.joint(name).qposadr[0] for name in setup.robot.joints])
        self._marker_away = self._data.mocap_pos[-1].copy()

        self._camera = mujoco.MjvCamera()
        self._camera.type, self._camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._shown = mujoco.MjvOption()
        self._shown.geomgroup[:] = np.arange(mujoco.mjNGROUP) == VISUAL_GROUP
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 1)
        self._scene.flags[:] = 0
        self._scene.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = 1
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SKYBOX] = 1
        self._viewport = mujoco.MjrRect(0, 0, *camera.size)
        self._canvas = Canvas(model)

    def draw(
        self, position: Array, marker: Array | None, depth: bool, poses: Array | None = None
    ) -> Images:
        """A new frame for each row of the joints' `position`, `marker` and the slots' `poses`."""
        width, height = self._size
        rgb = np.empty((len(position), height, width, 3), np.uint8)
        nearness = np.empty((len(position), height, width), np.float32) if depth else None
        with self._canvas.use() as context:
            for arm, joints in enumerate(position):
                if poses is not None:
                    self._data.mocap_pos[:-1] = poses[arm, :, :3]
                    self._data.mocap_quat[:-1] = poses[arm][:, [6, 3, 4, 5]]
                self._pose(joints, self._marker_away if marker is None else marker[arm])
                mujoco.mjr_render(self._viewport, self._scene, context)
                buffer = None if nearness is None else nearness[arm]
                mujoco.mjr_readPixels(rgb[arm], buffer, self._viewport, context)
        # OpenGL's rows run upwards.
        return Images(rgb[:, ::-1].copy(), None if nearness is None else _metres(nearness[:, ::-1]))

    def close(self) -> None:
        """Free the OpenGL context. It can be called twice."""
        self._canvas.close()

    def _pose(self, joints: Array, marker: Array) -> None:
        model, data = self._model, self._data
        data.qpos[self._joints], data.mocap_pos[-1] = joints, marker
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, self._shown, None, self._camera, everything, self._scene
        )


class WorkerRenderer:
    """A `Renderer` in a process of its own."""

    def __init__(self, setup: Setup, camera: Camera) -> None:
        self._worker = Worker("the renderer's worker", partial(Renderer, setup, camera))
        self.close = self._worker.close
        self._worker.receive()

    def draw(
        self, position: Array, marker: Array | None, depth: bool, poses: Array | None = None
    ) -> Images:
        """See `Renderer`."""
        return self._worker.call("draw", position, marker, depth, poses)


def start_renderer(setup: Setup, camera: Camera) -> Renderer | WorkerRenderer:
    """One in this process, unless that was forked after a GPU or Mesa's threads had started."""
    return (WorkerRenderer if forks.inherited("opengl") else Renderer)(setup, camera)


def _lit_model(setup: Setup, camera: Camera) -> Any:
    """The visible scene as an `MjModel`, with the camera and the world file's light."""
    spec, world = build_spec(setup, visible=True), World()
    joint, link, pose = carrier(camera, setup.robot, range(len(setup.robot.joints)))
    _, left, up, position = pose[:3].T
    body = spec.body(link) if joint else spec.worldbody
    lens = body.add_camera(pos=position, xyaxes=[*-left, *up])
    lens.fovy = np.degrees(camera.angles[1])
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=world.numbers("light/direction"),
        ambient=world.numbers("scene/ambient")[:3],
        diffuse=world.numbers("light/diffuse")[:3],
        specular=(0, 0, 0),
        castshadow=False,
    )
    sky = spec.add_texture(name="sky", type=mujoco.mjtTexture.mjTEXTURE_SKYBOX, width=1, height=6)
    sky.builtin = mujoco.mjtBuiltin.mjBUILTIN_FLAT
    sky.rgb1 = sky.rgb2 = world.numbers("scene/background")[:3]
    visual = spec.visual
    visual.headlight.active = False
    visual.global_.offwidth, visual.global_.offheight = camera.size
    # Multisampling would take depth from beside the pixel's centre.
    visual.quality.offsamples = visual.quality.shadowsize = 0
    visual.quality.numslices, visual.quality.numstacks = FACETS, FACETS // 2
    visual.quality.numquads = 1
    spec.stat.extent = 1  # the unit of the clipping planes
    visual.map.znear, visual.map.zfar = NEAR, CLIP
    return spec.compile()


def _metres(nearness: Any) -> Any:
    """Depth from OpenGL's buffer, which is linear in its inverse: 0 at `CLIP`, 1 at `NEAR`."""
    depth = nearness * np.float32(1 / NEAR - 1 / CLIP)
    depth += np.float32(1 / CLIP)
    return np.minimum(np.reciprocal(depth, out=depth), FAR, out=depth)
