import numpy as np
import pytest

from armgym.wrappers import FlattenFailure
from support.reach import GOAL, JAR, make


def test_flat_infos_have_the_same_keys_and_plain_values_with_or_without_a_failure():
    with FlattenFailure(make(GOAL, config={"obstacles": [JAR]})) as env:
        infos = [env.reset(seed=0)[1], *(env.step([1, 0, 0, 0, 0])[4] for _ in range(10))]
    assert (infos[0]["failure_kind"], infos[-1]["failure_kind"]) == ("", "self_collision")
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos}) == 1
    assert {type(value) for value in infos[-1].values()} == {bool, int, float, str}


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari_records_infos_in_which_a_failure_comes_and_goes(tmp_path, monkeypatch):
    why = "needs `pip install 'minari[create,hdf5]'`, which the dev extra leaves out for JAX's size"
    minari = pytest.importorskip("minari", reason=why)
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
