import pandas as pd

import workbench as wb


def test_summary_tells_span_rates_gaps_and_columns():
    hours = [*range(48), *range(120, 169)]
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")
    frame = pd.DataFrame({"at": times, "what": ["<b>x</b>", *"a" * 96]})
    log = wb.EventLog.from_frame(frame, time="at", event="what")
    assert log.summary() == {
        "Events": "97",
        "Span": "2024-01-01 00:00:00 to 2024-01-08 00:00:00 (7 days)",
        "Sensors": "2: a, <b>x</b>",
        "Rate": "13.9 events per day",
        "Gaps": "1, 3.04 days in all; the longest from 2024-01-02 23:00:00 to 2024-01-06 00:00:00",
        "Columns": 'time = "at", event = "what"',
    }
    assert log.sensors()["per_day"].tolist() == [96 / 7, 1 / 7]
    assert len(log.gaps("59min")) == 96
    assert "<b>" not in log._repr_html_()
    for part in (log[:0], log[:1]):
        assert f"Events   {len(part)}" in repr(part)
        assert "<table>" in part._repr_html_()


def test_cases_with_no_dates_have_their_own_gaps():
    frame = pd.DataFrame({"time": [0, 10, 4, 5, 30], "event": "a", "case": list("xxyyz")})
    assert wb.EventLog.from_frame(frame).gaps(3).to_numpy().tolist() == [["x", 0, 10, 10]]
