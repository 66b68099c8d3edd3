import json
import os
import signal
import subprocess
import sys

import gymnasium
import pytest
import yaml
from PIL import Image

from armgym.cli import main
from armgym.envs.single import ArmEnv
from support.runs import FORMAT_1, TINY

GOAL_ID = "RX200ReacherGoalSim-v0"


def test_list_shows_the_ids_and_the_backends(capsys):
    assert main(["list"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["RX200ReacherReal-v0", "real", "arm"] in lines
    assert ["mujoco", "installed"] in lines
    assert not any("CartPole-v1" in line for line in lines)


def test_list_and_help_import_no_torch():
    script = "import sys, armgym.cli as c; c.main(['list']); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.train
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_training_of_a_users_id_saves_and_resumes(
    tmp_path, monkeypatch, capsys, number
):
    from armgym.training.checkpoint import read_checkpoint

    module, steps, step = f"mine_{number.name}", [], ArmEnv.step
    registration = "import armgym; armgym.register('Mine-v0', 'armgym.tasks.reach:Reach')"
    (tmp_path / f"{module}.py").write_text(registration)
    (tmp_path / "tiny.yaml").write_text(yaml.dump(TINY))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def interrupted(self, action):
        steps.append(action)
        if len(steps) == 26:
            os.kill(os.getpid(), number)
        return step(self, action)

    monkeypatch.setattr(ArmEnv, "step", interrupted)
    command = ["train", f"{module}:Mine-v0", "--out", "my run", "--backend", "mujoco"]
    command += ["--steps", "40", "--settings", "tiny.yaml", "--env-arg", "delta_coeff=0.04"]
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        assert main(command) == 130
        assert "--resume" in capsys.readouterr().err
        assert read_checkpoint(tmp_path / "my run")["steps"] == 25
        assert main([*command, "--resume", "--algo", "TD3"]) == 1
        assert "begun with algorithm sac, not td3" in capsys.readouterr().err
        assert main([*command, "--resume"]) == 0
        assert read_checkpoint(tmp_path / "my run")["steps"] == 40
    finally:
        signal.signal(signal.SIGINT, handler)
        del gymnasium.registry["Mine-v0"]


@pytest.mark.train
def test_eval_reports_as_json_and_films(tmp_path, capsys):
    gif = tmp_path / "try.gif"
    assert main(["eval", str(FORMAT_1 / "goal"), "--episodes=1", "--json", f"--gif={gif}"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["id"], result["backend"], result["success_rate"]) == (GOAL_ID, "mujoco", 1)
    assert result["confidence_interval"] == [pytest.approx(0.2065, abs=1e-4), 1]
    with Image.open(gif) as film:
        assert film.n_frames == result["steps_to_goal"]


@pytest.mark.train
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--id", "RX200ReacherGoalReal-v0"], "allow_real_motion"),
        (["--episodes", "0"], "episodes should be from 1"),
        (["--env-arg", "delta_coeff"], "takes K=V"),
        (["--env-arg", "delta_coef=1"], "did you mean 'delta_coeff'"),
        (["--backend", "bullet"], "'mujoco'"),
        (["--gif", "absent/a.gif"], "a folder that exists"),
    ],
)
def test_eval_refuses_with_one_line(options, words, capsys, monkeypatch):
    monkeypatch.delenv("ALLOW_REAL_ROBOT_MOTION", raising=False)
    assert main(["eval", str(FORMAT_1 / "goal"), *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
