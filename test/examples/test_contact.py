import pytest

from armgym import cli
from armgym.teaching.examples import load_example
from armgym.teaching.sketch import BELIEF

DEMO = ["demo", "--backend", "mujoco", "--episodes", "2", "--no-render"]


@pytest.mark.parametrize("id", [["--id", "RX200PnPSim-v0"], ["--id=armgym:RX200PushGoalSim-v0"]])
def test_the_demo_runs_the_expert_of_an_id(id, capsys):
    assert cli.main([*DEMO, *id]) == 0
    assert "Solved 2 of 2 episodes" in capsys.readouterr().out


def test_the_demo_fails_and_says_why(tmp_path, capsys):
    (heavy := tmp_path / "heavy.yaml").write_text("{cube_mass: 20, air_goal_share: 1}")
    assert cli.main([*DEMO, "--id", "RX200PnPSim-v0", "--config", str(heavy)]) == 1
    assert "failed (timeout) in 100 steps" in capsys.readouterr().out
    for id, why in (("RX200PnpSim-v0", "did you mean"), ("RX200ReacherSim-v0", "no scripted")):
        assert cli.main([*DEMO, "--id", id]) == 1
        assert why in capsys.readouterr().err


@pytest.mark.parametrize("seed", [0, 1])  # the camera errs each way
def test_the_picker_places_the_cube_only_by_correcting_its_aim(seed):
    example = load_example("contact/02_pick_and_retry.py")
    summary = example.run(seed, render=False).summary()
    assert summary["success"]
    assert summary["counters"]["retry_count"] == summary["failure_counts"]["grasp_miss"] >= 1

    stubborn = example.run(seed, render=False, corrects=False)
    kinds = [failure.kind for failure in stubborn.failures()]
    assert kinds[-3:] == ["grasp_miss", "grasp_miss", "timeout"]


def test_the_sketch_shows_the_cube_large_and_the_estimate_beside_it():
    frame = load_example("contact/02_pick_and_retry.py").run(max_steps=1).frames[0]
    pixels = frame.crop((0, 0, 400, 340)).getcolors(1 << 24)
    assert sum(n for n, (r, g, b) in pixels if g > r + 40 and g > b + 25) > 25**2
    assert sum(n for n, colour in pixels if colour == BELIEF) > 30
