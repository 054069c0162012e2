"""The sensor graph: join the sensors of each pair, and prune the short cuts (section 5.2)."""

import numpy as np
import pandas as pd


def build_sensor_edges(pairs: pd.DataFrame, prune: bool = True) -> pd.DataFrame:
    """One row for each two sensors that are linked, strongest first.

    ``pairs`` has the columns ``source`` and ``target`` (sensors) and ``strength``. An edge is the
    strongest of its pairs, in either direction. Pruning removes it if a third sensor has stronger
    edges to both its ends. The paper goes from the weakest edge up, which comes to the same: the
    edges that remove one are stronger, so they are still there.

    >>> pairs = pd.DataFrame({"source": list("aba"), "target": list("bcc"), "strength": [9, 8, 2]})
    >>> build_sensor_edges(pairs)
      source target  strength
    0      a      b         9
    1      b      c         8
    """
    pairs = pairs.sort_values("strength", ascending=False, kind="stable")
    codes, names = pd.factorize(pd.concat([pairs["source"], pairs["target"]]))
    ends = np.sort(codes.reshape(2, -1), axis=0)
    keep = ~pd.Index(ends[0] * len(names) + ends[1]).duplicated() & (ends[0] != ends[1])
    edges, (a, b) = pairs[keep], ends[:, keep]
    if prune:
        strengths = np.full((len(names), len(names)), -np.inf)
        strengths[a, b] = strengths[b, a] = edges["strength"]
        detours = [np.minimum(strengths[i], strengths[j]).max() for i, j in zip(a, b, strict=True)]
        edges = edges[strengths[a, b] >= detours]
    return pd.DataFrame(edges).reset_index(drop=True)
