"""Count the frequent runs of a fixed text, for both stream miners.

As many items as fit are packed into one integer, so one sort lines up the runs of all those
lengths at once. A frequent run fills a long stretch of the sorted keys, so a thin sample of them
meets every one, and two binary searches count it. Only the indices whose whole key is frequent go
on to the next round, with the next items packed behind the number of their run.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench.utils._arrays import mark_run_starts
from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Bools, Floats, Ints
from workbench.utils._validation import MAX_PATTERNS, TooManyPatterns

CASE_SEPARATOR = 0  # the code that stands between two cases; no run holds it
MAX_CANDIDATES = 4_000_000  # in one round, which bounds its memory
MAX_RANKED_RUNS = 20_000_000  # that a search for the top k may pass through
PROGRESS_MIN_ITEMS = 1_000_000  # from here a count shows its progress


class Runs(NamedTuple):
    """A prefix tree of patterns, in which parents come first. Each array has shape (runs,)."""

    patterns: Array  # tuples of items
    parents: Ints  # the row of the pattern without its last item, or -1
    lengths: Ints
    counts: Array
    last_rows: Ints | None = None  # the row of the last item alone, if it is known


class Ranking(NamedTuple):
    """Which runs compete for the top ``k``. With ``devices``, only those that span two."""

    k: int
    min_length: int = 1
    devices: dict[Any, Any] | None = None


def get_sort_key(name: Any) -> tuple[bool, Any]:
    """The key that sorts items: numbers first, then text."""
    return isinstance(name, str), name


def to_object_array(values: Sequence[Any]) -> Array:
    """A flat array of these values, even if they are tuples of one length."""
    return np.fromiter(values, object, len(values))


def find_kth_largest(counts: Array, k: int | None) -> Any:
    """The count that gets into the top ``k``, or 0 if any would."""
    return 0 if k is None or len(counts) < k else np.partition(counts, -k)[-k].item()


def check_size(patterns: int, max_patterns: int, is_ranked: bool) -> None:
    """Stop a search that has found too much."""
    if patterns > max_patterns:
        remedy = "lower top_k or min_length" if is_ranked else "ask for the top_k"
        raise TooManyPatterns(
            f"More than {max_patterns:,} patterns. Raise min_support, min_count or max_patterns, "
            f"or {remedy}."
        )


def count_frequent_runs(
    text: Array,
    names: Sequence[Any],
    min_count: float,
    max_length: int,
    *,
    weights: Floats | None = None,
    ranking: Ranking | None = None,
    max_patterns: int = MAX_PATTERNS,
) -> Runs:
    """The runs of ``text`` that occur at least ``min_count`` times: shortest first, then by name.

    ``text`` holds indices in ``names``. With ``weights``, an occurrence weighs what its first item
    does. With ``ranking``, runs that are sure to be outside the top may be left out.

    >>> text = np.array([1, 2, 1, 2, CASE_SEPARATOR, 1])
    >>> runs = count_frequent_runs(text, [None, "a", "b"], 2, 200)
    >>> dict(zip(runs.patterns, runs.counts.tolist()))
    {('a',): 3, ('b',): 2, ('a', 'b'): 2}
    """
    totals = np.bincount(text, weights, minlength=1)
    totals[CASE_SEPARATOR] = 0
    if ranking and ranking.min_length == 1 and ranking.devices is None:
        min_count = max(min_count, find_kth_largest(totals, ranking.k))
    # A light item can stand inside a heavy run, but a rare one can't stand in a frequent run.
    useful = totals >= min_count if weights is None else np.bincount(text, minlength=1) > 0
    useful[CASE_SEPARATOR] = False
    kept = sorted(np.flatnonzero(useful).tolist(), key=lambda code: get_sort_key(names[code]))
    letter_of = np.zeros(len(totals), np.min_scalar_type(len(kept)))  # 0 ends a run
    letter_of[kept] = np.arange(1, len(kept) + 1)
    steps = [(), *((names[code],) for code in kept)]
    leaders = ranking and _Leaders(ranking, [names[code] for code in kept])
    found: list[tuple[Array, ...]] = [(np.zeros(0, np.int64),) * 4]
    rounds = _iter_rounds(letter_of[text], len(kept), min_count, max_length, weights, leaders)
    if len(text) > PROGRESS_MIN_ITEMS:
        rounds = track_progress(rounds, "Counting", unit=" rounds")
    run_count, max_runs = 0, max(max_patterns, MAX_RANKED_RUNS) if ranking else max_patterns
    for new in rounds:
        found.append(new)
        run_count += len(new[0])
        check_size(run_count, max_runs, bool(ranking))
    parents, letters, lengths, counts = map(np.concatenate, zip(*found, strict=True))
    if leaders and weights is None:
        rows = leaders.select_rows(parents, letters, lengths, counts)
        parents = np.where(parents[rows] < 0, -1, rows.searchsorted(parents[rows]))
        letters, lengths, counts = letters[rows], lengths[rows], counts[rows]
    patterns: list[tuple[Any, ...]] = [()]
    for parent, letter in zip((parents + 1).tolist(), letters.tolist(), strict=True):
        patterns.append(patterns[parent] + steps[letter])
    last_rows = None if weights is not None else letters[parents < 0].searchsorted(letters)
    return Runs(to_object_array(patterns)[1:], parents, lengths, counts, last_rows)


class _Leaders:
    """Follows which runs compete in a ``Ranking``, and the count that the top now requires."""

    def __init__(self, ranking: Ranking, names: list[Any]) -> None:
        self._ranking, self._best = ranking, np.zeros(0)
        self._is_competing = [np.zeros(0, bool)]  # for the runs of each round
        self._device_by_letter = None
        if (devices := ranking.devices) is not None:
            numbers: dict[Any, int] = {}
            codes = [numbers.setdefault(devices.get(name, name), len(numbers)) for name in names]
            self._device_by_letter = np.array([0, *codes])
        self._stem_devices: Array | None = None  # each stem's only device, or -1

    def mask_competing(self, letters: Ints, stems: Ints, done: int) -> Bools:
        """Mark the candidates, shape (lengths, samples), after ``stems`` of length ``done``."""
        lengths = done + 1 + np.arange(len(letters))[:, None]
        is_competing = np.broadcast_to(lengths >= self._ranking.min_length, letters.shape)
        if self._device_by_letter is None:
            return is_competing
        devices = self._device_by_letter[letters]
        first = devices[0] if self._stem_devices is None else self._stem_devices[stems]
        is_mixed = np.logical_or.accumulate(devices != first)
        self._stem_devices = np.where(is_mixed[-1], -1, first)
        return is_competing & is_mixed

    def keep_stems(self, is_stem: Bools) -> None:
        """Note which of the longest candidates are the next round's stems."""
        if self._stem_devices is not None:
            self._stem_devices = self._stem_devices[is_stem]

    def raise_min_count(self, min_count: float, counts: Array, is_competing: Bools) -> float:
        """Take in a round's runs, and return the count that a longer run needs."""
        self._is_competing.append(is_competing)
        self._best = np.append(self._best[self._best >= min_count], counts[is_competing])
        kth_count = float(find_kth_largest(self._best, self._ranking.k))
        return max(min_count, np.nextafter(kth_count, np.inf))  # on a tie, a longer run loses

    def select_rows(self, parents: Ints, letters: Ints, lengths: Ints, counts: Ints) -> Ints:
        """Return the rows of the top runs, their prefixes, and the last items of all those."""
        rows = np.flatnonzero(np.concatenate(self._is_competing))
        rows = rows[counts[rows] >= find_kth_largest(counts[rows], self._ranking.k)]
        rows = rows[np.lexsort((lengths[rows], -counts[rows]))[: self._ranking.k]]
        is_kept = np.zeros(len(parents), bool)
        while len(rows := rows[rows >= 0]):
            is_kept[rows], rows = True, np.unique(parents[rows])
        return np.flatnonzero(is_kept | (parents < 0) & np.isin(letters, letters[is_kept]))


def _iter_rounds(
    letters: Array,
    alphabet: int,
    min_count: float,
    max_length: int,
    weights: Floats | None,
    leaders: _Leaders | None,
) -> Iterator[tuple[Array, ...]]:
    """For each round, the new runs' parents, last letters, lengths and counts."""
    indices = np.flatnonzero(letters)  # where each live run goes on
    if not len(indices):
        return
    weights = None if weights is None else weights[indices]
    max_runs = int(
        min(len(indices), (len(indices) if weights is None else weights.sum()) / min_count)
    )
    bits = alphabet.bit_length()
    max_width = (63 - (max_runs + 1).bit_length()) // bits
    width = max(1, min(max_length, max_width, MAX_CANDIDATES // (max_runs + 1)))
    words = _pack_letters(letters, bits, width)
    keys, stems = words[indices], np.array([-1])  # a key's top bits are an index in ``stems``
    n_runs = 0
    for done in range(0, max_length, width):
        shifts = bits * np.arange(width - 1, -1, -1)[: max_length - done, None]
        counter = _KeyCounter(keys, weights)
        heads = counter.sample_keys(min_count) >> shifts  # (lengths, samples) the candidates
        last_letters = heads & ((1 << bits) - 1)
        is_new = np.logical_and.accumulate(last_letters > 0)
        is_new[:, 1:] &= heads[:, 1:] != heads[:, :-1]
        level, column = np.nonzero(is_new)
        counts = counter.count_prefixes(heads[level, column], shifts[level, 0])
        del counter
        is_new[level, column] = frequent = counts >= min_count
        level, column, counts = level[frequent], column[frequent], counts[frequent]
        rows = is_new.cumsum().reshape(is_new.shape) + (n_runs - 1)  # a repeat gets its first's row
        parents = np.vstack([stems[heads[0] >> bits], rows[:-1]])[level, column]
        yield parents, last_letters[level, column], level + (done + 1), counts
        n_runs += len(level)
        if leaders:
            is_competing = leaders.mask_competing(last_letters, heads[0] >> bits, done)
            min_count = leaders.raise_min_count(min_count, counts, is_competing[level, column])
            is_new[-1, column[(level == len(shifts) - 1) & (counts < min_count)]] = False
            leaders.keep_stems(is_new[-1])
        full_keys, stems = heads[-1, is_new[-1]], rows[-1, is_new[-1]]
        if not len(full_keys) or done + width >= max_length:
            return
        stem = full_keys[:-1].searchsorted(keys)
        live = full_keys[stem] == keys
        indices, weights = indices[live] + width, None if weights is None else weights[live]
        keys = stem[live] << bits * width
        keys |= words[indices]


def _pack_letters(letters: Array, bits: int, width: int) -> Ints:
    """For each index, its next ``width`` letters as one number. Past the end they are 0."""
    words = np.zeros(len(letters) + width, np.int64)
    words[: len(letters)] = letters
    held = 1
    while step := min(held, width - held):
        following = words[step:] & ((1 << step * bits) - 1)
        words <<= step * bits
        words[:-step] |= following
        held += step
    return words


class _KeyCounter:
    """Sorted keys, each counting 1 or its weight."""

    def __init__(self, keys: Ints, weights: Floats | None) -> None:
        if weights is None:
            self.keys, self.weights = np.sort(keys), None
        else:
            self.keys, which = np.unique(keys, return_inverse=True)
            self.weights = np.bincount(which, weights)

    def sample_keys(self, min_count: float) -> Ints:
        """Distinct keys, at least one from every stretch that counts ``min_count``."""
        if self.weights is None:
            step = int(min_count)
            picked = self.keys[step - 1 :: step]
            return picked[mark_run_starts(picked)]
        # Steps of half the threshold leave room for rounding.
        halves = np.floor(np.cumsum(2 * np.minimum(self.weights, min_count) / min_count))
        return self.keys[mark_run_starts(halves)]

    def count_prefixes(self, heads: Ints, shifts: Ints) -> Array:
        """The count of the keys that begin with each head."""
        low = self.keys.searchsorted(heads << shifts)
        high = self.keys.searchsorted(((heads + 1) << shifts) - 1, "right")
        if self.weights is None:
            return high - low
        # Differences of a running sum would lose the small weights.
        return np.add.reduceat(np.append(self.weights, 0), np.c_[low, high].ravel())[::2]
