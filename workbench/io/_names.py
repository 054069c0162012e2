"""The names that people and programs give to columns, and the units that those names state.

Each role has tiers, the surest first. Two columns in one tier make a table ambiguous.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Any

_TIERS = {
    "time": [
        "time timestamp datetime timetimestamp lastchanged eventtime start starttime "
        "starttimestamp startdatetime startedat begin begintime onset onsettime",
        "completetimestamp lastupdated when t ts unixtime epoch seconds elapsed "
        "elapsedtime createdat unix utc spiketime spiketimes",
        "date startdate day",
    ],
    "end": [
        "end endtime endtimestamp enddatetime endedat stop stoptime finish finishtime "
        "completetimestamp",
        "enddate stopdate",
    ],
    "event": [
        "event events",
        "sensor sensorname",
        "sensorid entityid",
        "activity activityname conceptname behavior behaviour eventname eventtype action",
        "device devicename appliance entity",
        "deviceid name item location code eventcode eventid channel",
    ],
    "value": ["value state val reading sensorvalue sensorstate", "status"],
    "case": [
        "case caseid caseconceptname",
        "observation observationid session sessionid trace traceid recording recordingid dataname",
    ],
    "label": ["label", "activity activitylabel"],
    "case_start": ["casestart obsstart observationstart"],
    "case_end": ["caseend obsend observationend"],
}
_TRAJECTORY_TIERS = {
    "vehicle": [
        " ".join(
            a + b for a in ("vehicle", "veh", "car", "track") for b in ("", "id", "no", "number")
        ),
        "id",
    ],
    "frame": ["frame frameid frameno framenumber"],
    "position": ["position pos distance localy", "x y"],
    "lane": ["lane laneid laneindex laneno lanenumber"],
}
TIERS = {
    role: [tier.split() for tier in tiers] for role, tiers in (_TIERS | _TRAJECTORY_TIERS).items()
}
KNOWN = {name for role in _TIERS for tier in TIERS[role] for name in tier} | {"id"}
# Those that identify the header of an ELAN, Observer or BIDS table.
KNOWN |= {f"{a}time{b}" for a in ("begin", "end") for b in ("hhmmssms", "ssmsec")}
KNOWN |= {"timerelativesf", "timerelativehmsf", "trialtype"}
PARTICIPANT = re.compile(
    "(participant|subject|subj|patient|person|individual|user|student|child|infant|animal|mouse"
    "|rat|resident|dyad|couple|family|household|house|home)(id|no|nr|number|code|name)?|ppid"
)
REPETITION = re.compile("(trial|run|block|episode|video|file|match|game)(id|no|nr|number|name)?|id")
ALARM = re.compile("(alarm|alert|fault|error)(id|type|code|name)?$")
ANNOTATION = re.compile("(note|comment|remark|unit|flag)s?|quality|weekday|dayofweek|timezone")
IDENTIFIER = re.compile(
    r"(?i:\bid|_id|^(unit|neuron|cluster|trigger|marker|type|pin))$|[a-z]I[Dd]$"
)
TIME_UNITS = {"s": "s|secs?|seconds", "ms": "ms|msec|millis|milliseconds", "us": "us|µs|μs"}
TIME_UNITS |= {"ns": "ns", "min": "mins?|minutes", "h": "h|hours", "D": "days"}
LENGTH_UNITS = {"m": "m|metres|meters", "ft": "ft|feet", "km": "km"}
_ANY_UNIT = "|".join([*TIME_UNITS.values(), *LENGTH_UNITS.values(), "utc"])
_SEPARATED_UNIT = re.compile(rf"(?<=\w)[ _(\[]+({_ANY_UNIT})[)\]]?$")
_ATTACHED_UNIT = re.compile(
    r"(time|timestamp|t)(ms|sec|seconds)|(position|pos|distance|local_?y|[xy])(m|ft|feet|km)"
)


@lru_cache(maxsize=4096)
def _split_unit(name: Any) -> tuple[str, str]:
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    if found := _SEPARATED_UNIT.search(text):
        text, unit = text[: found.start()], found[1]
    elif found := _ATTACHED_UNIT.fullmatch(text):
        text, unit = found[1] or found[3], found[2] or found[4]
    return re.sub(r"[\W_]", "", text), unit if found else ""


def normalize_name(name: Any) -> str:
    """Remove the letter case, punctuation and unit from a column's name.

    >>> normalize_name("Start (s)"), normalize_name("time:timestamp"), normalize_name("posFt")
    ('start', 'timetimestamp', 'pos')
    """
    return _split_unit(name)[0]


def extract_unit(name: Any, units: dict[str, str] = TIME_UNITS) -> str | None:
    """Return the one of ``units`` that a name such as ``time_ms`` states."""
    suffix = _split_unit(name)[1]
    return next((unit for unit, words in units.items() if re.fullmatch(words, suffix)), None)
