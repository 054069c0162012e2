"""What the search needs from the equivalence classes, however their id-lists are stored."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from workbench.utils._arrays import iter_blocks
from workbench.utils._typing import Ints

# elements in one array operation: enough to hide Python, few enough for the cache
BLOCK_SIZE = 128_000


class EndRows(NamedTuple):
    """Every row at which each of some patterns ends, in order of pattern, then row."""

    offsets: Ints  # (patterns + 1,)
    rows: Ints
    previous: Ints  # where the pattern's parent first ends in that sequence, or the row before it


class Batch(NamedTuple):
    """Patterns to extend in one go: ``members.extend(chosen)``."""

    members: "Members"
    chosen: Ints
    indices: Ints  # where each stood among the patterns that were planned


class Members(ABC):
    """The frequent extensions of a batch of patterns: one equivalence class for each pattern."""

    parents: Ints  # (members,) the index in the batch of the pattern that each one extends
    symbols: Ints  # (members,) the step that it adds
    counts: Ints  # (members,) sequences
    size: int  # how many id-list entries are held

    @abstractmethod
    def extend_members(self, chosen: Ints, min_count: int) -> "Members":
        """Join these members with their classes, and keep the extensions that are frequent."""

    def get_end_rows(self, chosen: Ints) -> EndRows:
        """The id-lists of these members. Only a search with no limits on gaps needs them."""
        raise NotImplementedError

    @abstractmethod
    def estimate_costs(self, chosen: Ints) -> Ints:
        """How many array elements it takes to extend each of these members."""

    def split_batches(self, chosen: Ints) -> list[Batch]:
        """These members, in order, cut into batches of about ``BLOCK_SIZE`` elements."""
        indices = np.arange(len(chosen))
        parts = iter_blocks(self.estimate_costs(chosen), BLOCK_SIZE)
        return [Batch(self, chosen[part], indices[part]) for part in parts]

    def schedule_batches(self, chosen: Ints, min_count: int, steps_left: int) -> list[Batch]:
        """Batches that extend these members, the one to do first at the end."""
        return self.split_batches(chosen)[::-1]
