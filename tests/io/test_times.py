"""Dates, clocks, numbers and zones in files."""

import datetime as dt

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.parsing._times import parse_times

NEW_YORK = {"tz": "America/New_York"}


@pytest.fixture
def log_at(saved):
    def parse_cells(*times, **options):
        text = "time,event\n" + "".join(f'"{time}",e{n}\n' for n, time in enumerate(times))
        return wb.read_events(saved(text), **options)

    return parse_cells


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1700000000"], {}, ["2023-11-14 22:13:20+00:00"]),
        (["1700000000123"], {}, ["2023-11-14 22:13:20.123000+00:00"]),
        (["1700000000123456789"], {}, ["2023-11-14 22:13:20.123456+00:00"]),
        (["1500"], {"unit": "ms"}, ["1.5"]),
        (["15"], NEW_YORK, ["15.0"]),
        (["20240313100001"], {}, ["2024-03-13 10:00:01"]),
        (["45364.416678241"], {"unit": "excel"}, ["2024-03-13 10:00:01"]),
        (["03/04/2024", "13/04/2024"], {}, ["2024-04-03 00:00:00", "2024-04-13 00:00:00"]),
        (["03/04/2024", "3/14/2024"], {}, ["2024-03-04 00:00:00", "2024-03-14 00:00:00"]),
        (["03/04/2024"], {"dayfirst": True}, ["2024-04-03 00:00:00"]),
        (["2024-03-04"], {"dayfirst": True}, ["2024-03-04 00:00:00"]),
        (["04/04/2024"], {}, ["2024-04-04 00:00:00"]),
        (
            ["3/14/24 12:05 AM", "3/14/24 12:05 pm"],
            {},
            ["2024-03-14 00:05:00", "2024-03-14 12:05:00"],
        ),
        (["Thu, March 14th, 2024 1:05:07 p.m."], {}, ["2024-03-14 13:05:07"]),
        (["25-FEB-08 00:20:14,5"], {}, ["2008-02-25 00:20:14.500000"]),
        (["2024-01-01", "2024-01-01T24:00"], {}, ["2024-01-01 00:00:00", "2024-01-02 00:00:00"]),
        (["24-03-13"], {"date_format": "%y-%m-%d"}, ["2024-03-13 00:00:00"]),
        (["10:00:01.5", "25:00:00"], {}, ["36001.5", "90000.0"]),
        (["01:05.5", "02:00"], {}, ["65.5", "120.0"]),
        (["01:05"], {"unit": "min"}, ["65.0"]),
        (["01:05"], {"unit": "h"}, ["3900.0"]),
        (["2024-05-01T23:30:00+02:00"], {}, ["2024-05-01 23:30:00+02:00"]),
        (["2024-05-01T23:30:00Z"], {"tz": "Europe/Berlin"}, ["2024-05-02 01:30:00+02:00"]),
        (
            ["2024-01-01T10:00:00+01:00", "2024-07-01T10:00:00+02:00", "2024-08-01 10:00:00Z"],
            {},
            ["2024-01-01 09:00:00+00:00", "2024-07-01 08:00:00+00:00", "2024-08-01 10:00:00+00:00"],
        ),
        (
            ["2024-01-01 10:00 -0330", "2024-01-01 10:00"],
            NEW_YORK,
            ["2024-01-01 08:30:00-05:00", "2024-01-01 10:00:00-05:00"],
        ),
        ([1730611800, 1730615400], NEW_YORK, [f"2024-11-03 01:30:00-0{h}:00" for h in (4, 5)]),
        (
            ["2024-11-03 01:50", "2024-11-03 01:10"],
            NEW_YORK,
            ["2024-11-03 01:50:00-04:00", "2024-11-03 01:10:00-05:00"],
        ),
        (
            ["2024-11-03 01:10 EST", "2024-11-03 01:20 EDT"],
            NEW_YORK,
            ["2024-11-03 01:20:00-04:00", "2024-11-03 01:10:00-05:00"],
        ),
        (["2024-11-03 01:10"], NEW_YORK | {"repeated": "second"}, ["2024-11-03 01:10:00-05:00"]),
    ],
)
def test_formats(log_at, cells, options, expected):
    assert [str(time) for time in log_at(*cells, **options).to_frame()["time"]] == expected


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["03/04/2024", "05/04/2024"], {}, "line 2: .*dayfirst="),
        (["13/04/2024", "14/04/2024", "04/15/2024"], {}, "line 4: .*other way round"),
        (["13/04/2024"], {"dayfirst": False}, "line 2: .*other way round"),
        (["24-03-13", "24-03-14"], {}, "date_format="),
        (["2024-01-01 10:00", "2024-01-01 25:00"], {}, "line 3: .*not a date"),
        (["2024-01-01 13:00 PM"], {}, "12-hour"),
        (["2024-01-01 10:00 CST"], {}, "zone that uses them as tz="),
        (["2024-01-01T10:00:00Z", "2024-01-01T11:00:00"], {}, "line 3: .*tz="),
        (["2024-01-01 10:00", "11:00"], {}, "line 3: .*not a date"),
        (["10:05", "10:07"], {}, 'unit="h"'),
        (["23:59:50", "00:00:10"], {}, "line 3: .*midnight"),
        (["45364.416678241"], {}, 'unit="excel"'),
        (["5", "1700000000"], {}, "unit="),
        (["1", "inf", "2"], {}, "line 3"),
        (["2024-03-10 02:30"], NEW_YORK, "line 2: .*clocks went forward"),
        (["2024-11-03 01:10", "2024-11-03 01:20"], NEW_YORK, "line 2 to line 3: .*repeated="),
        ([f"2024-11-03 0{t}" for t in ("3:00", "1:50", "1:10")], NEW_YORK, "line 3 to line 4"),
        (["1"], {"tz": "Europe/Berln"}, 'Did you mean "Europe/Berlin"'),
    ],
)
def test_unclear_times_are_rejected(log_at, cells, options, message):
    with pytest.raises(ValueError, match=message):
        log_at(*cells, **options)


def test_days_and_hours_are_local(log_at):
    log = log_at("2024-05-01T21:00:00Z", "2024-05-01T23:30:00Z", tz="Europe/Berlin")
    assert log.clock.to_hours(log.times).tolist() == [23, 1.5]
    assert len(log.sequences(by="day")) == 2


def test_interval_across_the_repeated_hour(rows):
    text = (
        "start,end,event\n2024-11-03 01:50,2024-11-03 01:05,a\n2024-11-03 01:10,2024-11-03 01:55,b"
    )
    assert rows(text, **NEW_YORK) == [
        "2024-11-03 01:50:00-04:00|a|2024-11-03 01:05:00-05:00",
        "2024-11-03 01:10:00-05:00|b|2024-11-03 01:55:00-05:00",
    ]


def test_step_back_into_another_case_resolves_nothing(rows):
    with pytest.raises(ValueError, match="occurs twice"):
        rows("case,time,event\nx,2024-11-03 01:50,a\ny,2024-11-03 01:10,a", **NEW_YORK)


def test_short_event_is_kept(saved):
    log = wb.read_events(saved("start,end,event\n0,1,a\n1.4,1.6,b\n2,3,a"))
    assert log.sequences(window="1s").to_lists() == [[("a",)], [("b",)], [("a",)]]


@settings(max_examples=30)
@given(
    st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2060, 1, 1)), min_size=1),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y", "%a %B %d, %Y"]),
    st.sampled_from([" %H:%M:%S.%f", "T%H:%M:%S", " %I:%M %p", ", %H:%M", ""]),
)
def test_dates_are_read_as_strptime_reads_them(times, date, clock):
    cells = [time.strftime(date + clock) for time in times]
    ticks, found = parse_times(pd.Series(cells), dayfirst=date.startswith("%d"))
    assert found.to_index(ticks).tolist() == [dt.datetime.strptime(c, date + clock) for c in cells]
