import pytest

import workbench as wb
from workbench.io.power import read_power

FILES = {
    "labels.dat": "1 mains\r\n3 oven\r\n4 oven\r\n5 door bell\r\n",
    "channel_1.dat": "1303132929 100.5\n",
    "channel_3.dat": "1303132936 0.00\n1303132930 0.00\n\n1303132933\t1650.00\n",
    "channel_4.dat": "",
    "channel_5.dat": "1303132930 0\n1303132933 1\n",
    "channel_5_button_press.dat": "1303132930 1\n",
}


def write_house(directory, changes=()):
    directory.mkdir(exist_ok=True)
    for name, text in (FILES | dict(changes)).items():
        (directory / name).write_bytes(text.encode())
    return directory


def write_table(tmp_path, text):
    (tmp_path / "watts.csv").write_text(text)
    return tmp_path / "watts.csv"


@pytest.mark.parametrize("read", [read_power, wb.read_events])
def test_house_is_sorted_and_its_channels_named(read, tmp_path):
    log = read(write_house(tmp_path), tz="America/New_York")
    assert (len(log), log.numeric) == (6, {"mains", "oven 3", "door bell"})
    frame = log.switches(30).to_frame()
    assert frame[["event", "value"]].to_numpy().tolist() == [["oven 3", "ON"], ["oven 3", "OFF"]]
    assert str(frame["time"][0]) == "2011-04-18 09:22:13-04:00"


def test_directory_of_houses_has_a_case_for_each(tmp_path):
    write_house(tmp_path / "house_1"), write_house(tmp_path / "house_2")
    assert read_power(tmp_path).to_frame()["case"].value_counts().to_dict() == {
        "house_1": 6,
        "house_2": 6,
    }


def test_missing_channel_is_reported(tmp_path):
    (write_house(tmp_path) / "channel_1.dat").unlink()
    with pytest.warns(UserWarning, match=r"no file for the channels \[1\]"):
        assert len(read_power(tmp_path)) == 5


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("channel_4.dat", "1303132930 0\n\n1303132933 x\n", 'channel_4.dat line 3: "x" is not a'),
        ("channel_4.dat", "1303132930 0\n13031\n", "channel_4.dat line 2: expected a time"),
        ("channel_4.dat", "1303132930 0 7\n", "channel_4.dat line 1: expected a time"),
        ("channel_4.dat", "1303132930 0\n1303132933 0 7\n", "channel_4.dat .* line 2"),
        ("labels.dat", "1 mains\noven\n", "labels.dat line 2"),
    ],
)
def test_bad_line_is_named(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read_power(write_house(tmp_path, {name: text}))


def test_wide_table_keeps_names_as_typed_and_skips_empty_cells(tmp_path):
    text = "Time;007;NA\n2024-01-01 00:01;1,5;\n2024-01-01 00:00;unavailable;90\n"
    frame = read_power(write_table(tmp_path, text)).to_frame()
    assert frame[["event", "value"]].to_numpy().tolist() == [["NA", 90], ["007", 1.5]]
    assert frame["time"].dt.minute.tolist() == [0, 1]


@pytest.mark.parametrize("text", [",oven,fan\n0,5,1\n1,90,1\n", "oven,fan\n5,1\n90,1\n"])
def test_rows_without_times_take_a_step(tmp_path, text):
    found = read_power(write_table(tmp_path, text), step="3s").switches(30)
    assert found.to_frame().to_numpy().tolist() == [[3, "oven", "ON"]]


def test_times_may_stand_in_any_column(tmp_path):
    log = read_power(write_table(tmp_path, ",oven,timestamp\n0,5,10\n1,90,20\n"))
    assert log.to_frame().to_numpy().tolist() == [[10, "oven", 5], [20, "oven", 90]]


def test_unclear_table_is_rejected(tmp_path):
    with pytest.raises(ValueError, match=r"time=.*step="):
        read_power(write_table(tmp_path, "oven,fan\n5,1\n90,1\n"))
    with pytest.raises(ValueError, match=r'watts\.csv line 3: "9o" is not a number'):
        read_power(write_table(tmp_path, "time,oven\n0,5\n1,9o\n2,5\n"))
    with pytest.raises(ValueError, match=r"no labels\.dat"):
        read_power(tmp_path)


def test_redd_by_the_minute(real_file):
    path = real_file("redd/minute.csv")
    assert read_power(path).to_frame().equals(wb.read_events(path).to_frame())


def test_spreadsheets_numbers_for_dates_are_not_taken_as_seconds(tmp_path):
    (tmp_path / "w.csv").write_text("date,fridge\n45292.25,7\n45292.5,190\n")
    with pytest.raises(ValueError, match='unit="excel"'):
        read_power(tmp_path / "w.csv")
    assert (
        str(read_power(tmp_path / "w.csv", unit="excel").to_frame()["time"][0])
        == "2024-01-01 06:00:00"
    )
