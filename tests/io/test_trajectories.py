import pytest

from workbench.io.trajectories import read_trajectories

ROWS = [["007", 0, 1.5, 0], ["007", 0.5, 31.5, 1]]


@pytest.fixture
def read_rows(tmp_path):
    def read_text(text, **options):
        (tmp_path / "road.csv").write_text(text)
        return read_trajectories(tmp_path / "road.csv", **options)

    return read_text


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("vehicle,time,position,lane\n007,0,1.5,0\n007,0.5,31.5,1\n", {}),
        ("My road\n\nVehicle ID;Time (s);Pos;Lane\n007;0;1,5;0\n007;0,5;31,5;1\n", {}),
        ("id,time_ms,x,lane\n007,0,1.5,0\n007,500,31.5,1\n", {}),
        ("car,frame,y_km,lane\n007,0,0.0015,0\n007,15,0.0315,1\n", {"frame_rate": 30}),
        ("car,t,x,lane\n007,0,-1.5,2\n007,0.5,-31.5,1\n", {"lanes_from": "left"}),
        ("car,t,x,y,lane\n007,0,9,1.5,0\n007,0.5,9,31.5,1\n", {"position": "y"}),
    ],
)
def test_formats_of_one_table(read_rows, text, options):
    assert read_rows(text, **options).round(9).to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("time", "position", "seconds", "metres"),
    [
        ("timeMs", "posFt", 0.5, 30.48),
        ("TMS", "Local_YFeet", 0.5, 30.48),
        ("time (min)", "xkm", 30_000, 100_000),
        ("t_us", "shift", 0.0005, 100),
        ("items", "y (m)", 500, 100),
    ],
)
def test_unit_in_a_name_is_used(read_rows, time, position, seconds, metres):
    text = f"id,{time},{position},lane\n1,0,0,0\n1,500,100,0\n"
    last = read_rows(text, time=time, position=position).iloc[-1]
    assert (last["time"], last["position"]) == pytest.approx((seconds, metres))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("car,frame,x,lane\na,0,1,0\n", "frame_rate="),
        ("car,t,x,y,lane\na,0,1,1,0\n", "Give position=, one of: 'x', 'y'"),
        ("car,t,x,lane\na,0,1,0\na,1,far,0\n", 'road.csv line 3: "far" is not a number'),
        ("car,t,x,lane\na,0,1,0\na,1,,0\na,2,3,0\n", "line 3: .* needs a position"),
        ("car,t,x,lane\na,0,1,0\na,1,2,0.5\n", "line 3: .* not a lane"),
        ("car,t,x,lane\na,0,1,0\na,0,2,0\n", "line 3: .* same time"),
        ("car,t,x,lane\na,0,0,0\na,1,30,0\nb,0,30,1\nb,1,0,1\n", "opposite directions"),
    ],
)
def test_what_cannot_be_read_is_named(read_rows, text, message):
    with pytest.raises(ValueError, match=message):
        read_rows(text)


def test_highsim(real_file):
    table = read_trajectories(real_file("traffic/highsim_i75.csv"), frame_rate=30)
    assert (len(table), table["vehicle"].nunique()) == (223_332, 88)
    assert table.iloc[0].tolist() == ["1", 4600, pytest.approx(5567.03 * 0.3048), 0]
