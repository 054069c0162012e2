"""Algorithm 1 of Aïzan et al., literally. An id-list is a set of (sequence, end position)."""


def run_cm_spade(database, min_count):
    """{pattern: count}, for sequences given as lists of itemsets."""
    vertical, follows, joins = {}, {}, {}
    for sid, sequence in enumerate(database):
        for position, itemset in enumerate(sequence):
            for x in itemset:
                vertical.setdefault(x, set()).add((sid, position))
                for y in itemset:
                    joins.setdefault((x, y), set()).add(sid)
                for later in sequence[position + 1 :]:
                    for y in later:
                        follows.setdefault((x, y), set()).add(sid)
    found = {}

    def count_support(id_list):
        return len({sid for sid, _ in id_list})

    def merge_id_lists(a, ids_a, b, ids_b):
        """The extensions of pattern a by the last item of b, with their co-occurrence map."""
        y = b[-1][-1]
        if len(b[-1]) == 1:
            after = {(s, p) for s, p in ids_b if any(s == t and q < p for t, q in ids_a)}
            yield (*a, (y,)), after, follows
        if len(a) == len(b) and a[-1][-1] < y:
            yield (*a[:-1], (*a[-1], y)), ids_a & ids_b, joins

    def enumerate_class(members):
        for a, ids_a in members.items():
            found[a] = count_support(ids_a)
            children = {}
            for b, ids_b in members.items():
                for pattern, id_list, cmap in merge_id_lists(a, ids_a, b, ids_b):
                    pruned = len(cmap.get((a[-1][-1], b[-1][-1]), ())) < min_count
                    if not pruned and count_support(id_list) >= min_count:
                        children[pattern] = id_list
            enumerate_class(children)

    enumerate_class(
        {((x,),): ids for x, ids in vertical.items() if count_support(ids) >= min_count}
    )
    return found
