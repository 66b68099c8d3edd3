import numpy as np
import pytest

from armgym.wrappers import FlattenFailure
from support.reach import GOAL, JAR, make

minari = pytest.importorskip("minari")


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari_records_infos_in_which_a_failure_comes_and_goes(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = FlattenFailure(make(GOAL, config={"obstacles": [JAR]}, max_episode_steps=12))
    with minari.DataCollector(env, record_infos=True) as recorder:
        recorder.reset(seed=0)
        turns = np.float32([[1, 0, 0, 0, 0]] * 10 + [[-1, 0, 0, 0, 0]] * 2)
        kinds = ["", *(recorder.step(turn)[4]["failure_kind"] for turn in turns)]
        recorder.create_dataset("jar-v0")
    assert (kinds[1], kinds[10], kinds[12]) == ("", "self_collision", "")

    dataset = minari.load_dataset("jar-v0")
    infos = dataset[0].infos
    assert np.array(infos["failure_kind"], "S").astype(str).tolist() == kinds
    assert "would hit jar" in str(infos["failure_message"][10])
    assert infos["failure_recoverable"].all()
    with dataset.recover_environment() as again:
        assert again.reset()[1]["failure_kind"] == ""
