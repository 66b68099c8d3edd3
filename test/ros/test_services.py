import contextlib
import threading
from types import SimpleNamespace

import gymnasium
import pytest

from armgym.errors import ConfigError, DeadlineError
from armgym.ros.services import call_service


@contextlib.contextmanager
def serving(context):
    """`/echo` answers with what it is sent. `/deaf` is offered, and never answers."""
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.node import Node
    from std_srvs.srv import SetBool

    echo, deaf = Node("echo", context=context), Node("deaf", context=context)
    echo.create_service(SetBool, "/echo", lambda asked, _: SetBool.Response(success=asked.data))
    deaf.create_service(SetBool, "/deaf", lambda _, response: response)
    executor, stop = SingleThreadedExecutor(context=context), threading.Event()
    executor.add_node(echo)

    def spin():
        while not stop.is_set():
            executor.spin_once(0.05)

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        executor.shutdown()
        echo.destroy_node()
        deaf.destroy_node()


def ask(arm, name, data=True, **timeout):
    from std_srvs.srv import SetBool

    return call_service(arm, SetBool, name, SetBool.Request(data=data), **timeout).success


@pytest.fixture(scope="module")
def arm():
    """As much of an arm on ros2 as a call uses."""
    from armgym.ros.blocking_node import BlockingNode

    with contextlib.closing(BlockingNode("caller", "/")) as ros, serving(ros.node.context):
        yield SimpleNamespace(start=lambda: SimpleNamespace(ros=ros))


@pytest.mark.dds
def test_each_call_gets_its_own_answer(arm):
    assert [ask(arm, "/echo", data) for data in (True, False, True)] == [True, False, True]


@pytest.mark.dds
@pytest.mark.parametrize(
    ("name", "message"),
    [("/absent", "for the service /absent"), ("/deaf", "for an answer from /deaf")],
)
def test_a_call_ends_at_its_timeout_and_the_next_one_works(arm, name, message):
    with pytest.raises(DeadlineError, match=message):
        ask(arm, name, timeout=1)
    assert ask(arm, "/echo")


@pytest.mark.ros
def test_an_env_on_ros2_reaches_the_services_of_its_own_domain():
    with gymnasium.make("RX200ReacherSim-v0", backend="ros2") as env:
        env.reset(seed=0)
        arm = env.unwrapped.arm
        with serving(arm.backend.ros.node.context):
            assert ask(arm, "/echo")


def test_a_call_without_ros_or_without_an_end_is_refused():
    with gymnasium.make("RX200ReacherSim-v0", backend="mujoco") as env:
        with pytest.raises(ConfigError, match="needs backend='ros2'"):
            call_service(env.unwrapped.arm, None, "/echo", None)
        with pytest.raises(ConfigError, match="positive number of seconds, not inf"):
            call_service(env.unwrapped.arm, None, "/echo", None, timeout=float("inf"))
