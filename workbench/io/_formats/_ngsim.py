"""NGSIM's vehicle trajectories: feet, lanes counted from the left, and ten frames a second."""

from dataclasses import replace

from workbench.io._source import Roles
from workbench.io._table import RawTable
from workbench.io._text import NoTable

FRAME_RATE = 10
FIRST_COLUMNS = ["Vehicle_ID", "Frame_ID", "Total_Frames", "Global_Time", "Local_X", "Local_Y"]
LANE_INDEX = 13  # in the original text files, which have no header


def detect_table(raw: RawTable) -> bool:
    """Accept NGSIM's column names, or the 18 or 24 columns of its original files."""
    if not raw.has_header:
        return len(raw.header) in (18, 24) and len(str(raw.get_row(0)[3])) == 13
    has_time = "globaltime" in raw.names or "frameid" in raw.names
    return has_time and {"vehicleid", "localy", "laneid"} <= raw.names.keys()


def read_table(raw: RawTable, *, prefers_frames: bool) -> tuple[RawTable, Roles]:
    """Return the table, with a distinct id for each vehicle and no repeated rows, and its roles."""
    if not detect_table(raw):
        raise NoTable(f"{raw.path.name} lacks NGSIM's columns Vehicle_ID, Local_Y and Lane_ID.")
    if not raw.has_header:
        header = [*FIRST_COLUMNS, *map(str, raw.header[len(FIRST_COLUMNS) :])]
        header[LANE_INDEX] = "Lane_ID"
        raw = replace(raw, header=header)
    names = raw.names
    if "location" in names and (sites := raw.frame[names["location"]].unique()).size > 1:
        raise ValueError(f"{raw.path.name} has the sites {list(sites)}. Keep one site in a file.")
    vehicle = names["vehicleid"]
    if "totalframes" in names:  # each recording period numbers its vehicles from 1 again
        ids, totals = raw.get_text(vehicle), raw.get_text(names["totalframes"])
        is_reused = totals.groupby(ids).transform("nunique") > 1
        raw = raw.assign_columns({vehicle: ids.mask(is_reused, ids + "/" + totals)})
    times = [names[key] for key in ("globaltime", "frameid") if key in names]
    roles = {"vehicle": [vehicle], "time": [times[-1] if prefers_frames else times[0]]}
    roles |= {"position": [names["localy"]], "lane": [names["laneid"]]}
    columns = [vehicle, *times, names["localy"], names["laneid"]]
    return raw.omit_rows(raw.frame.duplicated(columns).to_numpy()), roles
