"""The RX200's links and its table in MuJoCo, driven by torques."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from armgym.arrays import Array
from armgym.bench.motor import Model
from armgym.core import Setup
from armgym.settings.options import Options
from armgym.sim.mujoco.spec import build_spec

TIME_STEP = 0.002

RESTING = {"shoulder": -1.84, "elbow": 1.59, "wrist_angle": 0.8}
"""Where the limp arm lies: on two joint stops, with its gripper on the shoulder's housing."""

_DAMPING = 0.02
"""N m s/rad for each motor, from the gears alone."""
_BLOCKING_FRICTION = 1e3
_CRADLE_RADIUS = 0.005
_CRADLE = 0b100  # a contact bit of its own


class Mechanics:
    """The joints in `motors`, in that order, each with the models of the motors that turn it.

    Attributes:
        position, velocity: Views of the joints' true state.
    """

    def __init__(self, motors: Mapping[str, Sequence[Model]], pose: Mapping[str, float]) -> None:
        setup = Setup.load(Options(robot="rx200"))
        spec = build_spec(setup, visible=False)
        spec.option.timestep = TIME_STEP
        spec.option.noslip_iterations = 5  # or else a joint creeps through its friction
        spec.joint("shoulder").range[0] = RESTING["shoulder"]
        spec.joint("elbow").range[1] = RESTING["elbow"]
        _add_cradle(spec, setup)
        self._model = model = spec.compile()
        self._data = data = mujoco.MjData(model)

        self._motors = motors
        self._dofs = [model.joint(name).dofadr[0] for name in motors]
        assert self._dofs == list(range(len(motors))), "the motors' joints should come first"
        model.dof_armature[:], model.dof_frictionloss[:] = 1, _BLOCKING_FRICTION  # the fingers
        model.dof_armature[self._dofs] = [sum(m.inertia for m in ms) for ms in motors.values()]
        model.dof_damping[self._dofs] = [_DAMPING * len(models) for models in motors.values()]
        mujoco.mj_setConst(model, data)
        for name, home in zip(setup.robot.joints, setup.robot.home, strict=True):
            data.joint(name).qpos = pose.get(name, home)
        self.position: Array = data.qpos[: len(motors)]
        self.velocity: Array = data.qvel[: len(motors)]

    @property
    def touches_table(self) -> bool:
        """Whether any link does."""
        return bool((self._model.geom_bodyid[self._data.contact.geom] == 0).any())

    def configure(self, friction: float, blocked: Container[str], payload: float) -> None:
        """Scale the gears' friction, jam some joints, and hang `payload` kg on the gripper."""
        self._model.dof_frictionloss[self._dofs] = [
            _BLOCKING_FRICTION if name in blocked else friction * sum(m.friction for m in models)
            for name, models in self._motors.items()
        ]
        finger = self._model.joint("left_finger").bodyid[0]
        self._data.xfrc_applied[finger, :3] = payload * self._model.opt.gravity

    def step(self, torques: Sequence[float]) -> None:
        """Apply the motors' torques for `TIME_STEP`."""
        self._data.qfrc_applied[: len(torques)] = torques
        mujoco.mj_step(self._model, self._data)


def _add_cradle(spec: Any, setup: Setup) -> None:
    """A stud inside the shoulder's housing, just under the resting gripper."""
    robot, gripper, shoulder = setup.robot, "rx200/gripper_link", "rx200/shoulder_link"
    resting = [[RESTING.get(name, 0) for name in robot.joints]]
    poses = robot.kinematics.link_poses(resting)
    box = next(shape for shape in robot.collisions if shape.name == gripper)
    under = box.pose @ (0, 0, -box.size[2] / 2 - _CRADLE_RADIUS, 1)
    where = np.linalg.solve(poses[shoulder][0], poses[gripper][0] @ under)[:3]
    spec.joint("waist").parent.add_geom(
        size=(_CRADLE_RADIUS, 0, 0), pos=where, contype=0, conaffinity=_CRADLE, density=0
    )
    for geom in spec.joint("wrist_rotate").parent.geoms:
        geom.contype |= _CRADLE
