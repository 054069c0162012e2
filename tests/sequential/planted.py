"""Random sequences with planted patterns."""

import numpy as np

import workbench as wb


def plant_patterns(
    *, item_count, sequence_count, length, pattern_count, usage, gap_probability, seed=0
):
    """Return the database, and its planted patterns of 3 to 7 items."""
    rng = np.random.default_rng(seed)
    sequences = rng.integers(item_count, size=(sequence_count, length, 1)).tolist()
    patterns = [
        rng.choice(item_count, rng.integers(3, 8), replace=False).tolist()
        for _ in range(pattern_count)
    ]
    for pattern in patterns * usage:
        gaps = rng.geometric(1 - gap_probability, len(pattern)) - 1
        instance = []
        for item, gap in zip(pattern, gaps, strict=True):
            instance += [item, *rng.integers(item_count, size=gap).tolist()]
        blocks = sequences[rng.integers(sequence_count)]
        blocks.insert(rng.integers(len(blocks) + 1), instance)
    db = wb.Sequences.from_lists([item for block in each for item in block] for each in sequences)
    return db, {tuple((item,) for item in pattern) for pattern in patterns}
