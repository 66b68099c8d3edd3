import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.reach import python

SCRIPT = Path(__file__).with_name("support") / "forking.py"
PICTURES = {"backend": "mujoco", "observation_mode": "rgb", "config": {"image_size": [16, 16]}}
STEPS, RESETS = "the inherited env stepped", "call reset() before step(): this process is a fork"


@pytest.mark.parametrize(
    ("arguments", "count", "variables", "said"),
    [
        pytest.param({"backend": "mujoco"}, 32, {}, STEPS, id="threads of MuJoCo"),
        pytest.param(PICTURES, 1, {"LP_NUM_THREADS": "2"}, STEPS, id="threads of Mesa"),
        pytest.param({"backend": "gazebo"}, 1, {}, RESETS, id="gazebo", marks=pytest.mark.gazebo),
        pytest.param({"backend": "ros2"}, 1, {}, RESETS, id="ros2", marks=pytest.mark.ros),
    ],
)
def test_a_fork_works_and_leaves_its_parents_env_alone(arguments, count, variables, said, tmp_path):
    done = subprocess.run(
        [sys.executable, SCRIPT, json.dumps(arguments), str(count)],
        env=os.environ | variables | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert said in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.dds
def test_a_real_arm_is_refused_in_a_process_that_was_forked_from_the_users_own_ros_node():
    printed = python(
        "import os, gymnasium, rclpy, armgym\n"
        "rclpy.init()\n"
        "node = rclpy.create_node('mine')\n"
        "if not os.fork():\n"
        "    try: gymnasium.make('RX200ReacherReal-v0', allow_real_motion=True).reset()\n"
        "    except armgym.ArmGymError as error: print(error, flush=True)\n"
        "    os._exit(0)\n"
        "os.wait()",
        timeout=60,
    )
    assert "'spawn' or 'forkserver'" in printed
