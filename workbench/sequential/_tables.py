"""Id-lists as states of a next-occurrence table: for dense classes, with no limits on gaps.

In one sequence, all that matters of a pattern is its last itemset and where it first ends: that
is its *state*. The table gives the state after each symbol, so an id-list has one entry a
sequence, a join is one look-up an entry, and 64 extensions are counted at once by adding bits.
State 0 means no match, and pads each id-list to whole chunks. Several classes share a table, each
with its own states and its own meaning of the columns.
"""

from typing import NamedTuple

import numpy as np

from workbench.sequential._database import sort_stably
from workbench.sequential._members import EndRows, Members
from workbench.utils._arrays import compute_offsets, concatenate_ranges
from workbench.utils._typing import Array, Ints

CHUNK = 15  # words whose bits can be added in counters of four bits


def pack_bits(table: Array) -> Array:
    """Which cells of a table (columns, height) are not zero, as words (columns / 64, height)."""
    width, height = table.shape
    octets = np.zeros((-(-width // 64) * 8, height), np.uint8)
    for bit in range(min(8, width)):
        flags = (table[bit::8] != 0).view(np.uint8)
        flags *= 1 << bit
        octets[: len(flags)] |= flags
    words = np.empty((len(octets) // 8, height, 8), np.uint8)
    for octet in range(8):
        words[:, :, octet] = octets[octet::8]
    return words.view("<u8")[:, :, 0]


def _split_counters(words: Array, bits: int) -> Array:
    """Split the even and odd counters along a new first axis, doubling their width."""
    halves = np.empty((2, *words.shape), np.uint64)
    mask = np.uint64((2**64 - 1) // (2**bits + 1))
    np.bitwise_and(words, mask, out=halves[0])
    np.right_shift(words, bits, out=halves[1])
    halves[1] &= mask
    return halves


def count_bits(
    words: Array, starts: Ints, max_count: int, min_count: int
) -> tuple[Ints, Ints, Ints]:
    """Each run, bit and count that reaches ``min_count``, in ``words`` of shape (CHUNK, chunks).

    The runs of chunks begin at ``starts``, and no count is above ``max_count``.

    >>> words = np.full((CHUNK, 3), 0b101, np.uint64)
    >>> [each.tolist() for each in count_bits(words, np.array([0, 1]), 30, 16)]
    [[1, 1], [0, 2], [30, 30]]
    """
    pairs = _split_counters(words.reshape(3, 5, -1), 1).sum(axis=1)
    sums, bits = _split_counters(pairs, 2).sum(axis=2), 4
    while bits < 8 or max_count >> bits:
        sums, bits = _split_counters(sums, bits), 2 * bits
    counts = np.add.reduceat(sums.reshape(bits, -1), starts, axis=1).view(f"<u{bits // 8}")
    cells = np.flatnonzero(counts >= min_count)
    offset, run, counter = np.unravel_index(cells, (bits, len(starts), 64 // bits))
    return run, counter * bits + offset, counts.take(cells).astype(np.int64)


class TransitionTable(NamedTuple):
    """The commonest items have the first columns: one each or, with itemsets, two."""

    steps: Array  # (columns, states) what to add to reach the next state; 0 if there is none
    reached: Array  # (words, states) a bit for each column that has a next state
    symbols: Ints  # (classes, columns)
    rows: Ints  # (states,) the row at which the state ends
    repeats: Ints | None  # (states,) how many states, from this one on, end the same pattern


class IdLists(NamedTuple):
    """The id-lists of a batch of patterns."""

    states: Array  # (chunks + 1, CHUNK) the last chunk is only padding
    offsets: Ints  # (patterns + 1,) in chunks
    classes: Ints  # (patterns,)


class TableMembers(Members):
    """Members whose id-lists are made from their parents' when they are needed."""

    def __init__(
        self, table: TransitionTable, lists: IdLists, parents: Ints, columns: Ints, counts: Ints
    ) -> None:
        self._table, self._lists, self._columns = table, lists, columns
        self.parents, self.counts, self._classes = parents, counts, lists.classes[parents]
        self.symbols, self.size = table.symbols[self._classes, columns], lists.states.size // 8
        self._chunks = (lists.offsets[1:] - lists.offsets[:-1] + 1)[parents]

    def estimate_costs(self, chosen: Ints) -> Ints:
        """The parent's id-list."""
        return self._chunks[chosen] * CHUNK

    def _gather_transitions(self, chosen: Ints) -> tuple[Array, Array, Ints]:
        """Each parent's states and a chunk of padding, the steps from them, and those chunks."""
        lists, steps, sizes = self._lists, self._table.steps, self._chunks[chosen]
        chunks = concatenate_ranges(lists.offsets[self.parents[chosen]], sizes)
        padding = np.cumsum(sizes) - 1
        chunks[padding] = -1
        before = lists.states.take(chunks, axis=0).ravel()
        cells = np.repeat((self._columns[chosen] * steps.shape[1]).astype(np.int32), sizes * CHUNK)
        cells += before
        return before, steps.take(cells), padding

    def extend_members(self, chosen: Ints, min_count: int) -> Members:
        """Make the members' id-lists, and count the table's bits along each."""
        before, steps, padding = self._gather_transitions(chosen)
        counts, is_matched = self.counts[chosen], steps != 0
        is_matched.reshape(-1, CHUNK)[padding] = np.arange(CHUNK) < (-counts % CHUNK)[:, None]
        before += steps
        offsets = compute_offsets(-(-counts // CHUNK))
        states = np.zeros((offsets[-1] + 1, CHUNK), np.int32)
        before.take(np.flatnonzero(is_matched), out=states[:-1].ravel(), mode="wrap")
        across, max_count = states[:-1].T.astype(np.intp, order="C"), int(counts.max())
        # An extension's item must be a member's, so the words of rarer items can be left out.
        parents = self.parents[chosen]
        low, high = np.searchsorted(self.parents, [parents.min(), parents.max() + 1])
        found = []
        for word in range(self._columns[low:high].max() // 64 + 1):
            words = self._table.reached[word].take(across, mode="wrap")
            run, bit, count = count_bits(words, offsets[:-1], max_count, min_count)
            found.append((run, bit + 64 * word, count))
        run, column, count = map(np.concatenate, zip(*found, strict=True))
        order = sort_stably(run * len(self._table.steps) + column)[1]
        lists = IdLists(states, offsets, self._classes[chosen])
        return TableMembers(self._table, lists, run[order], column[order], count[order])

    def get_end_rows(self, chosen: Ints) -> EndRows:
        """The first end in each sequence and, where items can join, the later ones."""
        table, offsets = self._table, compute_offsets(self.counts[chosen])
        before, steps, _ = self._gather_transitions(chosen)
        is_matched = np.flatnonzero(steps != 0)
        before = before.take(is_matched)
        states = before + steps.take(is_matched)
        if table.repeats is not None:
            repeats = table.repeats.take(states)
            before, states = np.repeat(before, repeats), concatenate_ranges(states, repeats)
            offsets = compute_offsets(repeats)[offsets]
        return EndRows(offsets, table.rows.take(states), table.rows.take(before))
