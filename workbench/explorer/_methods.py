"""The methods and options of the explorer and of ``workbench mine``, each declared once.

An ``Option`` gives the command-line flag, the widget and the default. A ``Method`` turns its
options into a ``Program``, which gives the result and the displayed Python. This module imports
NumPy late, so that ``workbench --help`` is fast.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.explorer._calls import LOG, WB, Expression, MiningFunction, Program, run_program

if TYPE_CHECKING:
    from workbench.events._log import EventLog

DB, FOUND = Expression("db"), Expression("found")
COMPARED_TOP_K = 1000  # the most frequent patterns are seldom those that differ
NO_LIMIT = "no limit"
ROUND_GAPS = {"0.1s": 0.1, "1s": 1, "10s": 10, "1min": 60, "5min": 300, "30min": 1800}
ROUND_GAPS |= {"2h": 7200, "1d": 86_400, "7d": 604_800}


class Option(NamedTuple):
    """A keyword argument. It has a control if it has a ``label``.

    ``default`` may be a function of the log. ``values`` are the choices or the slider's positions.
    """

    type: type
    help: str
    default: Any = None
    label: str = ""
    values: Any = None


class Plan(NamedTuple):
    """A search of one log. ``preparation`` gave ``log``, on which ``search`` is yet to run."""

    log: EventLog
    preparation: Program
    search: Program
    settings: dict[str, Any]
    notes: list[str]


class Method(NamedTuple):
    """A mining method. ``build`` takes the options, and assigns ``found`` from ``log``."""

    title: str
    question: str
    build: Callable[..., Program]
    options: dict[str, Option]

    def plan_search(self, log: EventLog, options: Mapping[str, Any]) -> Plan:
        """Prepare ``log``, and choose the missing options from the prepared log."""
        fixed = {k: each.default for k, each in self.options.items() if not callable(each.default)}
        settings = fixed | dict(options)
        log, preparation, notes = prepare_log(log, settings)
        for name, option in self.options.items():
            if name not in settings:
                settings[name] = option.default(log)
        own = {k: v for k, v in settings.items() if k not in PREPARATION_OPTIONS}
        comparison = {name: own.pop(name) for name in COMPARISON_OPTIONS if name in own}
        mining: Program = [("log", WB.events.onsets.onsets(LOG))] * own.pop("onsets", False)
        search = _build_comparison(mining + self.build(**own), **comparison)
        return Plan(log, preparation, search, settings, notes)


def prepare_log(log: EventLog, settings: Mapping[str, Any]) -> tuple[EventLog, Program, list[str]]:
    """Apply ``PREPARATION_OPTIONS``. Return the log, the calls that changed it, and notes."""
    from workbench.events._heartbeats import find_heartbeats
    from workbench.events._summary import format_names

    program, notes = Program(), []
    if settings.get("drop_duplicates") and len(distinct := log.drop_duplicates()) < len(log):
        program.append(("log", LOG.drop_duplicates()))
        notes.append(f"Duplicate rows left out: {len(log) - len(distinct):,}.")
        log = distinct
    if (threshold := settings.get("threshold")) is not None:
        program.append(("log", LOG.switches(threshold=threshold)))
        log = run_program(program[-1:], log=log)["log"]
    if settings.get("drop_heartbeats") and (names := find_heartbeats(log)):
        program.append(("log", LOG.filter(exclude=names)))
        log = run_program(program[-1:], log=log)["log"]
        notes.append(f"Heartbeat sensors left out, as they never pause: {format_names(names)}.")
    return log, program, notes


def _build_comparison(
    mining: Program,
    groups: str | None = None,
    split_at: float | None = None,
    surrogates: str | None = None,
    **options: Any,
) -> Program:
    """Extend ``mining`` by the comparison that is requested, if any."""
    if groups is not None:
        call = WB.compare_groups(FOUND, groups, log=LOG, split_at=split_at, **options)
        return [*mining, ("found", call)]
    if surrogates is not None:
        call = WB.compare_with_surrogates(LOG, Expression("mine"), method=surrogates, **options)
        return [("mine", MiningFunction(mining)), ("found", call)]
    return mining


def _has_deactivations(log: EventLog) -> bool:
    return not log.symbols.mask_active().all()


def _has_several_sensors(log: EventLog) -> bool:
    return len(set(log.symbols.sensors)) > 1


def _choose_split(log: EventLog) -> str:
    return "case" if log.n_cases > 1 else "silence"


def _choose_gap(log: EventLog) -> str:
    """Return a round duration that 5% of the gaps exceed, so a sequence has tens of events."""
    import numpy as np

    gaps = np.diff(log.times[log.symbols.rows]) / 1e6
    quantile = np.quantile(gaps[gaps > 0], 0.95) if gaps.any() else 1
    return next((text for text, seconds in ROUND_GAPS.items() if seconds >= quantile), "7d")


def _build_t_patterns(search: str, max_length: int | str, **options: Any) -> Program:
    limit = None if max_length == NO_LIMIT else max_length
    return [("found", WB.t_patterns(LOG, method=search, max_length=limit, **options))]


def _build_direct_links(max_patterns: int | None = None, **options: Any) -> Program:
    """Each pair gives at most one link, so the search needs no ``max_patterns``."""
    return [("found", WB.find_direct_links(LOG, **options))]


def _build_split(by: str, gap: Any) -> Program:
    return [("db", LOG.sequences(gap=gap) if by == "silence" else LOG.sequences(by=by))]


def _build_sequences(by: str, gap: Any, **options: Any) -> Program:
    return [*_build_split(by, gap), ("found", WB.sequential_patterns(DB, **options))]


def _build_summary(by: str, gap: Any, max_patterns: int | None = None) -> Program:
    """A summary has fewer patterns than events, so it needs no ``max_patterns``."""
    return [*_build_split(by, gap), ("found", WB.summarize_sequences(DB))]


def _build_stream(max_length: int, **options: Any) -> Program:
    miner = WB.StrPMiner(max_length=max_length).update(LOG)
    return [("miner", miner), ("found", Expression("miner").patterns(**options).bind_log(LOG))]


def _build_routines(**options: Any) -> Program:
    miner = WB.StreamDVSM(**options).update(LOG)
    return [("routines", miner), ("found", Expression("routines").patterns())]


THRESHOLD = Option(float, "Numeric sensors are on above this value.", None, "On above")
DEDUPLICATION = {"drop_duplicates": Option(bool, "Count equal rows once.", True, "Drop duplicates")}
CLEANING_OPTIONS = DEDUPLICATION | {
    "drop_heartbeats": Option(bool, "Skip sensors that never pause.", True, "Drop heartbeats")
}
PREPARATION_OPTIONS = {"threshold": THRESHOLD, **CLEANING_OPTIONS}
MIN_COUNT = Option(int, "The minimum count.", 3, "Min. count")
MAX_LENGTH = Option(int, "The maximum number of events.", 5, "Max. length", range(2, 11))
RANKING_OPTIONS = {
    "top_k": Option(int, "Rows, unless a threshold is given.", 50, "Rows", range(10, 1001, 10)),
    "min_support": Option(float, "The minimum support, as a share."),
    "min_count": MIN_COUNT._replace(default=None),
    "min_length": Option(int, "The minimum number of events.", 2, "Min. length", range(1, 11)),
    "max_length": MAX_LENGTH,
    "onsets": Option(bool, "Skip OFF events and repeats.", _has_deactivations, "Onsets only"),
    **CLEANING_OPTIONS,
}
ALPHAS, SPLITS = [0.0001, 0.001, 0.005, 0.01, 0.05], ["silence", "day", "case"]
SIMILARITIES = [percent / 100 for percent in range(50, 101, 5)]
T_PATTERN_OPTIONS = {
    "search": Option(str, "calibrated, gmm, exhaustive, shrinking or tree.", "calibrated"),
    "horizon": Option(str, "The maximum lag, such as 5min.", None, "Max. lag"),
    "alpha": Option(
        float,
        "The probability of any false link; 0.005 with another --search.",
        0.05,
        "Alpha",
        ALPHAS,
    ),
    "min_count": MIN_COUNT,
    "max_length": MAX_LENGTH._replace(default=NO_LIMIT, values=[*MAX_LENGTH.values, NO_LIMIT]),
    "min_lag": Option(str, "The minimum lag, such as 1s."),
    "fdr": Option(bool, "Make --alpha the false discovery rate."),
    "exclude_frequent": Option(float, "Exclude types with more events per case than this."),
}
LINK_OPTIONS = {name: T_PATTERN_OPTIONS[name] for name in ("horizon", "min_count")} | DEDUPLICATION
SPLIT_OPTIONS = {
    "by": Option(str, "Split by case, day or silence.", _choose_split, "Split by", SPLITS),
    "gap": Option(str, "The gap that starts a new sequence.", _choose_gap, "Gap"),
}
SEQUENCE_OPTIONS = {
    **SPLIT_OPTIONS,
    **RANKING_OPTIONS,
    "closed": Option(bool, "Keep closed patterns only.", False),
}
STREAM_OPTIONS = {
    **RANKING_OPTIONS,
    "cross_device": Option(bool, "Require two sensors.", _has_several_sensors, "Several sensors"),
}
ROUTINE_OPTIONS = {
    "max_gap": Option(str, "The maximum gap inside a routine.", "20min", "Max. gap"),
    "min_count": MIN_COUNT,
    "similarity": Option(float, "Of a routine's variations.", 0.65, "Similarity", SIMILARITIES),
    **CLEANING_OPTIONS,
}
SUMMARY_OPTIONS = {**SPLIT_OPTIONS, "onsets": RANKING_OPTIONS["onsets"], **CLEANING_OPTIONS}
MEASURES = ["support", "rate"]
GROUP_OPTIONS = {
    "groups": Option(str, "Compare the groups of cases that this case attribute defines."),
    "split_at": Option(float, "Split a numeric group attribute at this value.", None, "Split at"),
    "measure": Option(str, "Compare the groups' support or rate.", "support", "Measure", MEASURES),
    "strata": Option(str, "A case attribute to adjust the groups for.", None, "Adjust for"),
    "adjust_length": Option(bool, "Compare cases of similar length.", None, "Similar lengths"),
    "n_permutations": Option(int, "With --groups: the number of permutations."),
}
SURROGATES = ["auto", "shuffle", "rotate", "jitter", "days", "permute"]
SURROGATE_OPTIONS = {
    "surrogates": Option(
        str, f"Compare with surrogates: {', '.join(SURROGATES)}.", "auto", "Surrogates", SURROGATES
    ),
    "n_surrogates": Option(int, "The number of surrogates.", 199, "Number", [19, 99, 199, 999]),
    "jitter_window": Option(str, "With --surrogates jitter: the window, such as 5min."),
    "n_jobs": Option(int, "With --surrogates: the number of processes."),
}
COMPARISON_OPTIONS = GROUP_OPTIONS | SURROGATE_OPTIONS
COMPARISON_OPTIONS["random_state"] = Option(int, "The seed of --groups or --surrogates.")
METHODS = {
    "t-patterns": Method(
        "T-patterns", "What follows what, and how soon?", _build_t_patterns, T_PATTERN_OPTIONS
    ),
    "direct-links": Method(
        "Direct links", "Which events trigger which?", _build_direct_links, LINK_OPTIONS
    ),
    "routines": Method(
        "Routines", "What is usual, and what changed?", _build_routines, ROUTINE_OPTIONS
    ),
    "summary": Method(
        "Sequences", "Which few sequences summarise the log?", _build_summary, SUMMARY_OPTIONS
    ),
    "sequences": Method(
        "Frequent sequences", "Which sequences are commonest?", _build_sequences, SEQUENCE_OPTIONS
    ),
    "stream": Method("Stream", "Which unbroken runs are commonest?", _build_stream, STREAM_OPTIONS),
}
LIBRARY_NAMES = {"tpatterns": "t-patterns", "streamdvsm": "routines"}
LIBRARY_NAMES |= {"find-direct-links": "direct-links"}
LIBRARY_NAMES |= {"sequential": "sequences", "sequential-patterns": "sequences"}
LIBRARY_NAMES |= {"streams": "stream", "strpminer": "stream", "summarize-sequences": "summary"}


def resolve_method(name: str) -> str:
    """Return the key of ``METHODS`` for a key or for the library's name of the method."""
    from workbench.utils._validation import check_choice

    key = name.casefold().replace("_", "-")
    check_choice("method", key := LIBRARY_NAMES.get(key, key), METHODS)
    return key
