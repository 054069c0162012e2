"""Small logs for the tests of routines. Day 0 is a Monday."""

import pandas as pd

import workbench as wb

MONDAY = pd.Timestamp("2024-01-01")
TEA, WALK = ("cup", "kettle", "tap"), ("coat", "door", "gate")


def generate_events(steps, days, hour, pause=20):
    """Rows of seconds and sensor: these steps, ``pause`` seconds apart, on each of these days."""
    starts = (86_400 * day + 3600 * hour + 60 * (day * 7 % 11) for day in days)
    return [(start + pause * i, step) for start in starts for i, step in enumerate(steps)]


def build_log(rows, start=MONDAY, tz=None, **columns):
    frame = pd.DataFrame(rows, columns=["time", "event"]).assign(**columns)
    if start is not None:
        frame["time"] = pd.to_datetime(frame["time"], unit="s", origin=pd.Timestamp(start))
    return wb.EventLog.from_frame(frame, tz=tz)


def generate_two_routines(days):
    return generate_events(TEA, days, 8) + generate_events(WALK, days, 15)


def mine_events(rows, **options):
    return wb.StreamDVSM(**options).update(build_log(rows))


def get_counts(miner):
    table = miner.patterns().to_frame()
    return dict(zip(table["pattern"], table["count"], strict=True))


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.patterns().to_frame(), other.patterns().to_frame())
    for table in ("history", "changes", "weeks"):
        pd.testing.assert_frame_equal(getattr(one, table)(), getattr(other, table)())
