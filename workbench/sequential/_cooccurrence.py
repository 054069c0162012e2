"""Co-occurrence pruning (Algorithm 1, line 14), on whole classes.

``P x a b`` is frequent only if ``b`` is in the class of ``P x``, and often comes next after ``a``.
The co-occurrence map tells the second for the whole database. Where ``P a`` was extended in the
same batch, its class tells it more sharply. A member that no ``b`` suits is not extended, so its
id-list is never made. Sets of items are bits; items that share a bit only prune less.
"""

import numpy as np

from workbench.sequential._database import VerticalDatabase, sort_stably
from workbench.sequential._members import Members
from workbench.utils._typing import Bools, Ints

MAX_WORDS = 4


class CoOccurrence:
    """For each item, the items that may come next after it: all, until its class is known."""

    def __init__(self, db: VerticalDatabase) -> None:
        self._n_items, self._may_skip = db.n_items, db.gaps.max_gap is None
        items = np.flatnonzero(np.bincount(db.items))
        self._words = min(MAX_WORDS, len(items) // 64 + 1)
        self._bit = np.zeros(db.n_items, np.int64)
        self._bit[items] = np.arange(len(items)) % (64 * self._words)
        self._map = np.full((self._words, db.n_items), ~np.uint64(0))

    def mask_extendable(
        self, members: Members, length: int, families: Ints, symbols: Ints
    ) -> Bools:
        """Which members of this length may have a frequent extension.

        ``families`` and ``symbols`` are the parent and the last symbol of each class's pattern.
        """
        items, parents = members.symbols >> 1, members.parents
        bits = self._bit.take(items)
        classes = np.zeros((self._words, len(symbols)), np.uint64)
        indices = (bits >> 6) * len(symbols) + parents
        np.bitwise_or.at(classes.ravel(), indices, np.uint64(1) << (bits & 63).astype(np.uint64))
        if length == 2:
            self._map[:, symbols >> 1] = classes
        partners = self._map.take(items, axis=1)
        if self._may_skip:
            # The item joins in ``P a`` only if it joins in ``P x a``, and so does x.
            bases = families * (2 * self._n_items)
            known, order = sort_stably(bases + symbols)
            queries = bases.take(parents) + (members.symbols & (symbols | ~1).take(parents))
            at = known.searchsorted(queries).clip(max=len(known) - 1)
            nearer = np.where(known.take(at) == queries, order.take(at), parents)
            partners &= classes.take(parents, axis=1)
            partners &= classes.take(nearer, axis=1)
        return np.asarray(partners.any(axis=0))
