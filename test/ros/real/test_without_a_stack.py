"""What a user is told when there is no consent, no ROS or no arm."""

import pytest

from armgym.cli import main
from armgym.errors import BackendError, ConsentError
from armgym.ros.real.stop_socket import StopSocket
from support.real_rig import Rig, real_env


@pytest.mark.parametrize("id", ["RX200ReacherReal-v0", "RX200ReacherGoalReal-v0"])
def test_without_consent_reset_refuses_before_it_connects(id, monkeypatch):
    monkeypatch.delenv("ALLOW_REAL_ROBOT_MOTION", raising=False)
    monkeypatch.setattr("armgym.backends.start", lambda _: pytest.fail("it connected"))
    env = real_env(f"armgym:{id}", allow_real_motion=False)
    with env, pytest.raises(ConsentError, match="allow_real_motion"):
        env.reset()


@pytest.mark.parametrize("command", ["stop", "recover", "park", "doctor"])
def test_without_ros_each_command_says_how_to_get_it(command, monkeypatch, capsys):
    monkeypatch.setattr("armgym.requirements.find_spec", lambda _: None)
    with Rig():
        assert main([command]) == 1
    assert "source /opt/ros/jazzy/setup.bash" in "".join(capsys.readouterr())


def test_stop_reaches_the_one_guard_of_its_namespace_without_ros(monkeypatch):
    monkeypatch.setattr("armgym.requirements.find_spec", lambda _: None)
    with Rig():
        ours, other = StopSocket("/rx200"), StopSocket("/other")
        with pytest.raises(BackendError, match="another guard"):
            StopSocket("/rx200")
        assert main(["stop"]) == main(["stop"]) == 0
        assert [ours.stop_requested(), ours.stop_requested(), other.stop_requested()] == [
            True,
            False,
            False,
        ]


@pytest.mark.dds
def test_a_stop_that_reaches_no_guard_says_so(monkeypatch, capsys):
    monkeypatch.setattr("armgym.ros.real.commands.STOP_TIMEOUT", 0.2)
    with Rig():
        assert main(["stop"]) == 1
    assert "NOT STOPPED" in capsys.readouterr().err
