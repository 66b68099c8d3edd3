"""The two servo laws, as parts of a MuJoCo model and as its controls."""

from typing import Any

import mujoco
import numpy as np

from armgym.arrays import Array
from armgym.core import Setup
from armgym.model.gripper import Gripper
from armgym.model.names import unused
from armgym.model.servos import FINGER_FRICTION, STOP_MARGIN, TIME_CONSTANT, moving_joints
from armgym.sim.ticks import Ticks

SERVO_GAIN = 1e4
"""Newton metres per rad/s of error: enough to outweigh inertia. Far more overflows MuJoCo."""

ROTOR_INERTIA = 1e4
"""kg m²: so much that no load slows the rotor."""

FINGER_ARMATURE = 2.0
"""Kilograms: the gearing, as a finger feels it. Lighter fingers bounce off what they grasp."""

FINGER_MARGIN = 0.0005
"""Metres at which a finger's soft contact begins: about what it yields in a grasp."""

_YES, _NO = mujoco.mjtLimited.mjLIMITED_TRUE, mujoco.mjtLimited.mjLIMITED_FALSE


class IdealServos:
    """A velocity servo on every joint, which gravity does not load."""

    rotors: tuple[str, ...] = ()

    def __init__(self, spec: Any, setup: Setup, ticks: Ticks) -> None:
        self._rates = ticks.rates[:, None]
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        for body in spec.bodies[1:]:
            body.gravcomp = not body.mocap
        for name in setup.robot.joints:
            _actuator(spec, name).set_to_velocity(kv=SERVO_GAIN)

    def controls(self, position: Array, last: Array, target: Array) -> Array:
        """For each arm and tick, from the joints' positions and the last target to the next."""
        return (target - position)[:, None] * self._rates


class CompliantServos:
    """For each of the arm's joints, a rotor that obeys the law exactly, and a clutch between them.

    The clutch slips at the joint's effort. An actuator with a force range would be simpler, but
    strays millimetres from Gazebo's motion.

    Attributes:
        rotors: Their joints' names. Each has to begin a period at its own joint's position.
    """

    def __init__(self, spec: Any, setup: Setup, ticks: Ticks) -> None:
        robot, tick = setup.robot, ticks.seconds
        self._shares, self._joints = ticks.shares[:, None], np.array(moving_joints(robot, True))
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC  # the pyramid bends pushes
        spec.option.impratio = 2
        for geom in spec.geoms:
            geom.solimp[:3], geom.solref = (0.9, 0.99, 0.001), (2 * tick, 1)

        self.rotors = tuple(unused(f"rotor_{j}", robot.joints) for j in range(robot.dof))
        for rotor, name, effort in zip(self.rotors, robot.joints, robot.efforts, strict=False):
            spec.joint(name).limited = _NO  # as in Gazebo: targets keep inside the limits
            inertia = {"mass": 1, "inertia": [ROTOR_INERTIA] * 3, "ipos": (0, 0, 0)}
            spec.worldbody.add_body(explicitinertial=True, **inertia).add_joint(name=rotor)
            gain = ROTOR_INERTIA / tick  # which gets to the speed in one tick
            _actuator(spec, rotor).set_to_position(kp=gain / TIME_CONSTANT, kv=gain)
            clutch = spec.add_tendon(frictionloss=effort, solref_friction=(0, -1 / tick))
            clutch.solimp_friction[:3] = 0.9999, 0.9999, 0.001
            clutch.wrap_joint(name, 1)
            clutch.wrap_joint(rotor, -1)
        if robot.gripper:
            _add_fingers(spec, robot.gripper, robot.joints, tick)

    def controls(self, position: Array, last: Array, target: Array) -> Array:
        """See `IdealServos`."""
        return (last[:, None] + (target - last)[:, None] * self._shares).take(self._joints, axis=2)


def _add_fingers(spec: Any, gripper: Gripper, names: tuple[str, ...], tick: float) -> None:
    damping = gripper.force / gripper.speed
    leader, follower = (names[joint] for joint in gripper.joints)
    for name in leader, follower:
        joint = spec.joint(name)
        joint.armature = FINGER_ARMATURE
        joint.damping = np.eye(3)[0] * damping if np.ndim(joint.damping) else damping
        joint.limited, joint.solref_limit = _YES, (2 * tick, 1)
        joint.range += (-STOP_MARGIN, STOP_MARGIN)
        servo = _actuator(spec, name)
        servo.set_to_position(kp=damping / TIME_CONSTANT)
        servo.forcelimited, servo.forcerange = _YES, (-gripper.force, gripper.force)
    for link in {solid.name for solid in gripper.solids}:
        for geom in spec.body(link).geoms:
            geom.margin = FINGER_MARGIN
            if geom.type != mujoco.mjtGeom.mjGEOM_SPHERE:
                geom.friction[0], geom.priority = FINGER_FRICTION, 2
    tie = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, objtype=mujoco.mjtObj.mjOBJ_JOINT)
    tie.name1, tie.name2, tie.solref = follower, leader, (2 * tick, 1)
    tie.data[:5] = gripper.coupling[1], gripper.coupling[0], 0, 0, 0


def _actuator(spec: Any, joint: str) -> Any:
    spec.joint(joint).actfrclimited = _NO
    return spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
