import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from armgym.errors import ConfigError
from armgym.training import resume
from armgym.training.model_files import ModelFiles
from support.reach import PLAIN
from support.runs import briefly

SMALL = {"image_size": [40, 36]}


def assert_looks_at_every_picture(policy, env):
    seen, _ = env.reset(seed=0)
    for key in seen.keys() - {"observation"}:
        assert not np.array_equal(policy(seen), policy(seen | {key: np.zeros_like(seen[key])})), key


def test_a_run_keeps_its_cameras_in_order_and_needs_their_files_no_more(tmp_path):
    files = ModelFiles.of({"robot": "rx200", "camera": "wrist"}).files
    (hand := tmp_path / "hand.yaml").write_bytes(files["camera/wrist.yaml"])
    given = {"camera": ["zed2", hand], "observation_mode": "rgbd+state", "config": SMALL}
    briefly(tmp_path / "old", PLAIN, given, steps=1)
    with pytest.raises(ConfigError, match="another camera"):
        resume(tmp_path / "old", steps=2, env_arguments={"camera": [hand, "zed2"]})
    policy = resume((tmp_path / "old").rename(tmp_path / "new"), steps=2, env_arguments=given)
    hand.unlink()

    with pytest.raises(ConfigError, match="camera: trained with zed2, hand, the env has zed2"):
        policy.make_env(camera="zed2")
    with policy.make_env() as env:
        cameras = env.unwrapped.arm.setup.cameras
        assert [camera.link for camera in cameras.values()] == [None, "rx200/ee_gripper_link"]
        assert_looks_at_every_picture(policy, env)


def test_a_policy_learns_from_two_pictures_and_no_state(tmp_path):
    given = {"camera": ["kinect", "wrist"], "observation_mode": "rgb", "config": SMALL}
    policy = briefly(tmp_path, PLAIN, given, steps=21)
    with policy.make_env() as env:
        assert_looks_at_every_picture(policy, env)
