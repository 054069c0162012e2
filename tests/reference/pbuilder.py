"""PBuilder and its tree, as the paper gives them (Algorithm 1): every pattern, item by item."""

from collections import defaultdict


class Node:
    def __init__(self):
        self.children = defaultdict(Node)
        self.stamps = []  # the numbers of the first and last item of each occurrence


class PBuilder:
    def __init__(self, max_length=200, window=None, seconds=None, decay=1):
        self.max_length, self.window, self.seconds, self.decay = max_length, window, seconds, decay
        self.root, self.times, self.recent, self.landmark = Node(), [], defaultdict(list), 0

    def add_item(self, item, time=None, case=None):
        now = len(self.times)
        self.times.append(time)
        self.recent[case] = [*self.recent[case], (now, item)][-self.max_length :]
        pattern = []
        for number, older in reversed(self.recent[case]):
            pattern = [older, *pattern]
            node = self.root
            for step in pattern:
                node = node.children[step]
            node.stamps.append((number, now))

    def inside(self, number):
        return (
            number >= self.landmark
            and (self.window is None or number >= len(self.times) - self.window)
            and (self.seconds is None or self.times[number] > self.times[-1] - self.seconds)
        )

    def weight(self, number):
        return self.decay ** (len(self.times) - 1 - number)

    def build_table(self):
        """Each pattern's count, support and confidence."""
        total = sum(self.weight(number) for number in range(len(self.times)) if self.inside(number))
        rows, stack = {}, [((), self.root, total)]
        while stack:
            stem, node, before = stack.pop()
            for item, child in node.children.items():
                count = sum(self.weight(last) for first, last in child.stamps if self.inside(first))
                if count:
                    rows[*stem, item] = (count, count / total, count / before)
                    stack.append(((*stem, item), child, count))
        return rows
