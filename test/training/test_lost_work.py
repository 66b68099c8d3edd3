"""No refusal, signal, kill or failing disk may cost a run that was saved."""

import errno
import io
import os
import resource
import shutil
import signal
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from armgym.cli import main
from armgym.envs.single import ArmEnv
from armgym.errors import ArmGymError, ConfigError
from armgym.settings.checking import merged
from armgym.training import Policy, loop, resume, run_folder
from armgym.training.checkpoint import read_checkpoint
from support.reach import GOAL, PLAIN
from support.runs import FORMAT_2, TINY, briefly, contents

pytestmark = pytest.mark.train


@pytest.fixture(autouse=True)
def no_curve(monkeypatch):
    """Drawing it is most of the time that a save takes."""
    monkeypatch.setattr(loop, "write_curve", lambda *_: None)


@pytest.fixture
def run(tmp_path):
    """A run of 25 steps."""
    return shutil.copytree(FORMAT_2 / "resumable", tmp_path / "run")


@pytest.fixture
def ctrl_c():
    """A background job starts with SIGINT ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def at_step(monkeypatch, number, event):
    """Have `event` called in that step of an env. Returns the list of all steps."""
    steps, step = [], ArmEnv.step

    def counted(self, action):
        steps.append(action)
        if len(steps) == number:
            event()
        return step(self, action)

    monkeypatch.setattr(ArmEnv, "step", counted)
    return steps


def with_arguments(**arguments):
    return merged(TINY, {"sac": {"arguments": arguments}})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            {"env": {"config": {"position_goal_min": {"x": 1.5}, "position_goal_max": {"x": 2.5}}}},
            "position_goal_min",
        ),
        ({"settings": with_arguments(target_update_interval=0)}, "sac refused its `arguments`"),
    ],
    ids=["at the first reset", "at the first update"],
)
def test_a_run_that_is_refused_late_changes_nothing(run, options, words):
    before = contents(run)
    for folder in run, run.with_name("new") / "run":
        with pytest.raises(ConfigError, match=words):
            briefly(folder, overwrite=True, **options)
    assert contents(run) == before
    assert list(run.parent.iterdir()) == [run]


def test_an_overwrite_that_is_stopped_before_it_learns_keeps_the_old_run(run, monkeypatch, capsys):
    before = contents(run)
    at_step(monkeypatch, 60, lambda: signal.raise_signal(signal.SIGTERM))
    assert main(["train", PLAIN, "--backend=mujoco", f"--out={run}", "--overwrite"]) == 130
    assert "still holds the old run" in capsys.readouterr().err
    assert contents(run) == before


def test_only_files_that_armgym_wrote_are_replaced(run):
    (old_model,) = run.glob("model-*")
    (run / "tensorboard").mkdir()
    mine = [run / "tensorboard/events.out.tfevents.1.host", old_model / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    briefly(run, env={"camera": "zed2"}, overwrite=True, steps=1)
    briefly(run, env={"robot": old_model / "robot.yaml", "camera": "zed2"}, overwrite=True, steps=1)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(list(run.glob("model-*"))) == 2

    (run / "run.json").write_text('{"experiment": "of another program"}')
    before = contents(run)
    with pytest.raises(ConfigError, match="not written by armgym; choose another folder"):
        briefly(run, overwrite=True)
    assert contents(run) == before


def zeroed_weights(data):
    member = max(zipfile.ZipFile(io.BytesIO(data)).infolist(), key=lambda m: "/data/" in m.filename)
    at = data.index(zipfile.ZipFile(io.BytesIO(data)).read(member), member.header_offset)
    return data[:at] + bytes(16) + data[at + 16 :]


def rewritten(change):
    def damage(data):
        change(state := torch.load(io.BytesIO(data), weights_only=True))
        torch.save(state, file := io.BytesIO())
        return file.getvalue()

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        zeroed_weights,
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        rewritten(lambda state: state.pop("episodes")),
        rewritten(lambda state: state["parameters"]["policy"].popitem()),
        rewritten(lambda state: state["replay"].update(actions=torch.zeros(3, 1, 7))),
    ],
    ids=["zeroed", "cut short", "empty", "no episodes", "another network", "another buffer"],
)
def test_a_damaged_checkpoint_is_refused_and_the_policy_stays(run, damage):
    path = run / "checkpoint.pt"
    path.write_bytes(damage(path.read_bytes()))
    before = contents(run)
    with pytest.raises(ConfigError, match=r"checkpoint.pt: it is damaged[^\n]*\Z"):
        resume(run, steps=30)
    assert contents(run) == before


def test_a_policy_without_its_checkpoint_is_not_trained_over(run):
    (run / "checkpoint.pt").unlink()
    with pytest.raises(ConfigError, match=r"checkpoint\.pt: No such file"):
        resume(run, steps=30)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["train", "eval"])
def test_a_signal_that_lands_in_a_finaliser_still_stops(run, monkeypatch, ctrl_c, number, command):
    def swallowed():
        weakref.finalize(type("Garbage", (), {})(), signal.raise_signal, number)

    steps = at_step(monkeypatch, 3, swallowed)
    training = ["train", GOAL.split(":")[1], f"--out={run}", "--resume", "--steps=1e2"]
    assert main(training if command == "train" else ["eval", str(run)]) == 130
    assert len(steps) == 3
    assert read_checkpoint(run)["steps"] == (28 if command == "train" else 25)


def test_ctrl_c_in_the_middle_of_a_save_lets_it_finish(run, monkeypatch, ctrl_c):
    monkeypatch.setattr(loop, "write_curve", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        resume(run, steps=27)
    assert read_checkpoint(run)["steps"] == 27
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("overwrite", [False, True], ids=["new", "overwrite"])
def test_training_goes_on_after_a_kill_at_any_moment(run, tmp_path, monkeypatch, overwrite):
    """A kill leaves the folder as it is at that moment, so each state of it is copied and tried."""
    folder, states = run if overwrite else tmp_path / "new", {}

    def copying(call):
        def after(*arguments, **keywords):
            result = call(*arguments, **keywords)
            state = frozenset(contents(folder).items())
            if state not in states:
                states[state] = shutil.copytree(folder, tmp_path / f"killed {len(states)}")
            return result

        return after

    options = {"steps": 2, "seed": 7, "env": {"camera": "zed2"}}
    with monkeypatch.context() as patch:
        for owner, name in (os, "fsync"), (Path, "rename"), (Path, "replace"), (Path, "unlink"):
            patch.setattr(owner, name, copying(getattr(owner, name)))
        briefly(folder, overwrite=overwrite, **options)

    assert len(states) > 10
    for killed in states.values():
        if not (killed / "run.json").exists():
            briefly(killed, **options)
        elif run_folder.has_unfinished_save(killed):
            resume(killed)
        seed, state = Policy(killed).run.seed, read_checkpoint(killed)
        assert state["steps"] == {7: 2, 0: 25}[seed]  # the new run or the old, never a mixture
        with np.load(killed / "policy.npz") as policy:
            for name in policy:
                np.testing.assert_array_equal(policy[name], state["parameters"]["policy"][name])
        assert not list(killed.glob(".*"))


@pytest.mark.parametrize("room", [100, 20_000])
def test_a_full_disk_gets_one_line_and_the_last_save_stays(run, room):
    before, limits = contents(run), resource.getrlimit(resource.RLIMIT_FSIZE)
    resume(shutil.copytree(run, run.with_name("warm")), steps=26)  # whatever is cached, is now
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(ArmGymError, match=r"^cannot write .*: File too large\Z"):
            resume(run, steps=26)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(run) == before


def test_a_read_only_disk_is_refused_before_any_step(run, monkeypatch):
    real_open = os.open

    def read_only(path, flags, *more, **keywords):
        if flags & os.O_ACCMODE and Path(path).is_relative_to(run):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return real_open(path, flags, *more, **keywords)

    monkeypatch.setattr(os, "open", read_only)
    steps = at_step(monkeypatch, 0, None)
    with pytest.raises(ArmGymError, match=r"^cannot write .*: Read-only file system\Z"):
        briefly(run, overwrite=True)
    assert not steps


def test_tensorboard_reads_the_figures_from_before_and_after_the_first_save(tmp_path):
    briefly(tmp_path, steps=80, settings=with_arguments(learning_starts=45))
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("rollout/ep_len_mean")] == [40, 80]
    assert [event.step for event in events.Scalars("train/critic_loss")] == [80]
