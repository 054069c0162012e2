import json
import pickle
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import workbench as wb

SAVED = Path(__file__).parent / "saved"
MINERS = {
    "landmark": lambda: wb.StrPMiner(5).set_landmark(3),
    "items": lambda: wb.StrPMiner(window=11),
    "time": lambda: wb.StrPMiner(window="9h"),
    "damped": lambda: wb.StrPMiner(decay=0.9),
    "ssbe": lambda: wb.SSBE(6, epsilon=0.2, alpha=0.2, pruning_period=2),
}


def build_example(tz="Europe/Berlin"):
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2024-03-30", periods=36, freq="h", tz=tz),
            "event": ["007", "Küche", "007"] * 12,
            "value": ["ON", "ON", "OFF"] * 12,
            "case": list("aaab") * 9,
        }
    )
    return wb.EventLog.from_frame(frame)


def assert_resumes(loaded, name, log):
    whole = MINERS[name]().update(log)
    with pytest.raises(ValueError, match="backwards"):
        loaded.update(log[:1])
    loaded.update(log[20:])
    for question in ({"min_count": 1}, {"top_k": 5, "cross_device": True}):
        expected = whole.patterns(**question).to_frame()
        assert len(expected)
        pd.testing.assert_frame_equal(loaded.patterns(**question).to_frame(), expected)


@pytest.mark.parametrize("name", MINERS)
@pytest.mark.parametrize("tz", [None, "+05:30", "Europe/Berlin"])
def test_loaded_miner_goes_on_as_if_it_had_not_stopped(name, tz, tmp_path):
    miner = MINERS[name]().update(build_example(tz)[:20])
    miner.save(tmp_path / "miner")
    assert_resumes(type(miner).load(tmp_path / "miner"), name, build_example(tz))


@pytest.mark.parametrize("name", ["time", "ssbe"])
def test_files_of_version_1_still_open(name):
    """These files hold the example's first 20 events. They are never written again."""
    assert_resumes(type(MINERS[name]()).load(SAVED / f"{name}-v1.zip"), name, build_example())


def test_waiting_sequences_and_itemsets_are_saved(tmp_path):
    sequences = [[("a", "b"), 7], ["a", 7], [("a", "b"), 7], [7]]
    whole, part = (wb.SSBE(2, batch_miner="sequential").update(sequences[:n]) for n in (4, 3))
    part.save(tmp_path / "miner")
    resumed = wb.SSBE.load(tmp_path / "miner").update(sequences[3:])
    assert resumed.patterns().to_frame().equals(whole.patterns().to_frame())


def test_failed_save_keeps_the_old_file(tmp_path):
    miner = wb.StrPMiner().update(["a"])
    miner.save(tmp_path / "miner")
    with mock.patch.object(np, "save", side_effect=OSError("disk full")), pytest.raises(OSError):
        miner.update(["b"]).save(tmp_path / "miner")
    assert wb.StrPMiner.load(tmp_path / "miner").n_items == 1
    assert [file.name for file in tmp_path.iterdir()] == ["miner"]


def test_damage_is_an_error_or_harmless(tmp_path):
    content, path = (SAVED / "time-v1.zip").read_bytes(), tmp_path / "miner"
    state = wb.StrPMiner.load(SAVED / "time-v1.zip")._get_state()
    for index in range(0, len(content), 7):
        flipped = content[:index] + bytes([content[index] ^ 0x0C]) + content[index + 1 :]
        for damaged in (content[:index], flipped):
            path.write_bytes(damaged)
            try:
                loaded = wb.StrPMiner.load(path)
            except ValueError as error:
                assert "is damaged" in str(error) or "not a saved miner" in str(error)
            else:
                np.testing.assert_equal(loaded._get_state(), state)


def test_foreign_and_newer_files_are_named_as_such(tmp_path):
    path = tmp_path / "miner"
    with pytest.raises(ValueError, match=r"holds a SSBE.*SSBE\.load"):
        wb.StrPMiner.load(SAVED / "ssbe-v1.zip")
    path.write_bytes(pickle.dumps({"a": 1}))
    with pytest.raises(ValueError, match="not a saved miner"):
        wb.StrPMiner.load(path)
    for version, message in [(2, "newer format version 2"), (1, "damaged")]:
        with zipfile.ZipFile(path, "w") as archive:
            header = {"format": "pattern-workbench", "kind": "StrPMiner", "version": version}
            archive.writestr("state.json", json.dumps(header | {"state": {}}))
        with pytest.raises(ValueError, match=message):
            wb.StrPMiner.load(path)
