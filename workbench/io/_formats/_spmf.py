"""Read a sequence database: SPMF's format, or one sequence of items a line."""

import datetime as dt
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io._source import Source
from workbench.io._text import normalize_newlines, report_line_numbers
from workbench.sequences import Sequences, encode_items
from workbench.utils._arrays import compute_segment_ids, mark_run_starts
from workbench.utils._clock import SECOND, Clock
from workbench.utils._typing import Bools, Ints
from workbench.utils._validation import reject_rows

STAMP = re.compile(r"<\d{1,19}>")
HEADER = re.compile(r"@CONVERTED_FROM_[A-Z_]+|@ITEM=(-?\d+)=(.*)")


def read_file(source: Source) -> Sequences:
    """Read a sequence from each line; ``read_sequences`` describes the syntax."""
    path = source.path
    text = pa.array([normalize_newlines(source.utf8.decode())], pa.large_string())
    lines = pc.split_pattern(text, "\n").flatten()
    line_indices = np.flatnonzero(pc.binary_length(pc.ascii_trim(lines, " \t,;")))
    lines = pc.utf8_trim_whitespace(lines.take(line_indices))
    comments = np.asarray(pc.match_substring_regex(lines, "^[#%@]"), bool)
    split = (pc.ascii_split_whitespace if source.utf8.isascii() else pc.utf8_split_whitespace)(
        lines
    )
    encoded = split.flatten().dictionary_encode()
    words, tokens = encoded.dictionary.to_pylist(), np.asarray(encoded.indices, np.int64)
    line = compute_segment_ids(np.diff(split.offsets))

    def mask_tokens(test: Callable[[str], object]) -> Bools:
        return np.fromiter(map(test, words), bool, len(words)).take(tokens)

    closes, ends, last = (
        mask_tokens("-1".__eq__),
        mask_tokens("-2".__eq__),
        np.roll(mark_run_starts(line), -1),
    )
    spmf = ((ends & last | closes & ~last) & ~comments.take(line)).any()
    headers = [HEADER.fullmatch(each) for each in lines.filter(comments).to_pylist()]
    item_names = {header[1]: header[2] for header in headers if header and header[2]}
    if comments.any() and not (spmf or any(headers)):  # otherwise "#tag" and "@user" are items
        is_item = ~comments.take(line)
        comments &= is_item.any() and mask_tokens(re.compile(r"-?\d+").fullmatch)[is_item].all()
    items = ~(closes | ends | comments.take(line))
    instant: Ints = np.cumsum(closes, dtype=np.int64) - closes if spmf else np.arange(len(tokens))
    times, clock = None, Clock()
    with report_line_numbers(lambda row: (path, int(line_indices[line[row]]) + 1)):
        if spmf:
            reject_rows(ends & ~last & ~comments.take(line), "-2 must end its line")
            stamps = mask_tokens(STAMP.fullmatch) & items
            if stamps.any():
                ticks, clock = _convert_stamps(words)
                times = _parse_stamps(
                    line, mark_run_starts(line, instant), stamps, items, ticks[tokens]
                )
                instant, items = times, items & ~stamps
        elif 2 * (marked := mask_tokens(re.compile("[,;]").search)).sum() >= len(tokens):
            reject_rows(marked, "put spaces between items; for a table, use read_events")
    rows = np.flatnonzero(items)
    used = np.flatnonzero(np.bincount(tokens := tokens.take(rows)))
    codes = np.zeros(len(words), np.int64)
    codes[used], names = encode_items(
        [item_names.get(words[word], words[word]) for word in used.tolist()]
    )
    sequence = (np.cumsum(~comments) - 1).take(line.take(rows))
    return Sequences.from_rows(
        sequence,
        instant.take(rows),
        codes.take(tokens),
        names,
        np.arange((~comments).sum()),
        times=None if times is None else times.take(rows),
        clock=clock,
    )


def _convert_stamps(words: list[str]) -> tuple[Ints, Clock]:
    """Convert each stamp to ticks. Stamps of 13, 16 or 19 digits are Unix ms, us or ns."""
    numbers = [int(word[1:-1]) if STAMP.fullmatch(word) else 0 for word in words]
    per_second = 1000 ** max(0, (len(str(max(numbers))) - 10) // 3)
    ticks = np.array([number * SECOND // per_second for number in numbers], np.int64)
    return ticks, Clock(True, dt.UTC) if per_second > 1 else Clock()


def _parse_stamps(line: Ints, opens: Bools, stamps: Bools, items: Bools, ticks: Ints) -> Ints:
    """Each token's time in ticks: that of the stamp before it."""
    reject_rows(stamps != opens & items, "each itemset must open with one time, such as <5>")
    times = ticks[np.maximum.accumulate(np.arange(len(line)) * stamps)]
    later = mark_run_starts(line) | (np.diff(times, prepend=0) >= 0)
    reject_rows(~later, "the times go backwards")
    return np.asarray(times)
