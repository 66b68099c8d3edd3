import mujoco
import numpy as np

from armgym.core import Setup
from armgym.model.statics import Statics
from armgym.settings.options import Options
from armgym.sim.mujoco.spec import build_spec


def test_holding_torques_are_mujocos():
    setup = Setup.load(Options())
    robot, model = setup.robot, build_spec(setup, visible=False).compile()
    statics, data = Statics(robot), mujoco.MjData(model)
    for pose in np.random.default_rng(0).uniform(robot.lower, robot.upper, (20, len(robot.joints))):
        for name, value in zip(robot.joints, pose, strict=True):
            data.joint(name).qpos = value
        mujoco.mj_forward(model, data)
        # MuJoCo gives each link without a mass 0.1 g.
        expected = [data.joint(name).qfrc_bias[0] for name in robot.joints[: robot.dof]]
        np.testing.assert_allclose(statics.holding_torques(pose), expected, atol=2e-3)
