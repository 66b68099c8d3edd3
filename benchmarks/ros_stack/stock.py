"""The usual way to step ROS 2 and Gazebo: a separate `gz sim`, and a bridged `multi_step`."""

import json
import tempfile
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import yaml
from builtin_interfaces.msg import Duration
from ros_gz_interfaces.srv import ControlWorld
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from armgym.model.servos import commanded_joints
from armgym.paths import CONFIG
from armgym.process import Child
from armgym.ros.blocking_node import BlockingNode
from armgym.ros.control.gazebo import add_ros2_control
from armgym.ros.messages import nanoseconds
from armgym.ros.stack_files import describe
from armgym.sim.gazebo.sdf import SdfWorld

CONTROL = "/world/cafe/control"
PERIOD_NS = 100_000_000


def launch(setup, joints, tick, folder, cleanup):
    """The same world, arm and controllers as ours, unthrottled. It runs until it is paused."""
    controllers = yaml.safe_load((CONFIG / "controllers.yaml").read_bytes())
    controllers["/**/arm_controller"]["ros__parameters"]["joints"] = joints
    del controllers["/**/joint_state_broadcaster"]
    (folder / "controllers.yaml").write_text(yaml.safe_dump(controllers))
    urdf = {"robot_description": describe(setup, "gazebo")}
    (folder / "urdf.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": urdf}}))

    scene = SdfWorld(setup, tick, visible=False)
    add_ros2_control(scene, str(folder / "controllers.yaml"), gain=0.1)  # the plugin's default
    for model in scene.world.iterfind("model[@name='slot_0_0']"):
        pose = model.find("pose")
        where = np.array(pose.text.split(), float)
        where[:3] += setup.scene.objects[0].position
        pose.text = " ".join(map(str, where))
    (folder / "world.sdf").write_text(scene.text())

    environment = {"GZ_PARTITION": uuid.uuid4().hex, "GZ_IP": "127.0.0.1"}

    def start(*command):
        child = Child(json.dumps(command[:3]), list(map(str, command)), environment)
        return cleanup.enter_context(closing(child))

    publisher = "robot_state_publisher"
    start("ros2", "run", publisher, publisher, "--ros-args", "--params-file", folder / "urdf.yaml")
    start("gz", "sim", "-s", "-r", folder / "world.sdf")
    start(
        *("ros2", "run", "ros_gz_bridge", "parameter_bridge"),
        "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock",
        f"{CONTROL}@ros_gz_interfaces/srv/ControlWorld",
    )
    return start(
        *("ros2", "run", "controller_manager", "spawner"),
        *("joint_state_broadcaster", "arm_controller"),
    )


def steps_per_second(setup, start, tick, steps):
    """Random joint targets round the pose `start`, by topic, with no task and no safety check."""
    rng, last, robot = np.random.default_rng(0), {}, setup.robot
    commanded = commanded_joints(robot) if setup.compliant else [*range(robot.dof)]
    joints = [robot.joints[index] for index in commanded]
    with ExitStack() as cleanup:
        spawner = launch(
            setup, joints, tick, Path(cleanup.enter_context(tempfile.TemporaryDirectory())), cleanup
        )
        ros = cleanup.enter_context(closing(BlockingNode("stock", "/")))
        ros.wait(lambda: spawner.poll() is not None, 120, "the spawner")
        assert spawner.poll() == 0, spawner.tail()
        node = ros.node
        node.create_subscription(
            Clock, "/clock", lambda m: last.update(now=nanoseconds(m.clock)), 1
        )
        node.create_subscription(
            JointState, "/joint_states", lambda m: last.update(seen=nanoseconds(m.header.stamp)), 1
        )
        commands = node.create_publisher(JointTrajectory, "/arm_controller/joint_trajectory", 1)
        ros.wait(lambda: len(last) == 2 and commands.get_subscription_count(), 30, "the topics")
        request = ControlWorld.Request()
        request.world_control.pause = True
        ros.ask(ControlWorld, CONTROL, request, 30)
        ros.spin(time.monotonic() + 2)

        request.world_control.multi_step = round(PERIOD_NS / 1e9 / tick)
        middle, began = start[commanded], time.perf_counter()
        spread = np.where(np.less(commanded, robot.dof), 0.05, 0)
        for _ in range(steps):
            point = JointTrajectoryPoint(
                positions=(middle + rng.uniform(-spread, spread)).tolist(),
                time_from_start=Duration(nanosec=PERIOD_NS),
            )
            commands.publish(JointTrajectory(joint_names=joints, points=[point]))
            end = last["now"] + PERIOD_NS
            ros.call(ControlWorld, CONTROL, request, 30)
            # The joint states may trail the clock or skip a step. We do not wait for them.
            ros.wait(lambda end=end: last["now"] >= end, 30, "a step")
        return steps / (time.perf_counter() - began)
