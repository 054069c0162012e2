"""One week of stream DVSM in lists and loops: steps, supports, growth, routes and selection.

It shares the library's ``RoutineTemplate``, and none of its constants or logic. A step is known by
its index in the week, and a set of such indices stands for what a pattern explains.
"""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean, median, quantiles
from typing import NamedTuple

from scipy.special import bdtrc

from workbench.routines._template import RoutineTemplate

MINUTE = 60_000_000
SCALES = [3.0**power for power in range(-7, 1)]
OSCILLATION_SHARE = 0.35
RARE, COMMON, DAILY = 0.1, 0.2, 7
MAX_LENGTH, LEVEL, LEAD, LIFT = 16, 0.002, 0.05, 2
IDLE, SHARED, GAP_FACTOR, THIN_SHARE = 240 * MINUTE, 3, 8, 0.3
ROUNDS, NEW_SHARE, NEW_FLICKER = 3, 0.5, 0.7
LONGEST_BOUT = 180 * MINUTE
TINY = 1e-9


class Step(NamedTuple):
    name: str
    sensor: str
    key: bool
    case: str
    start: int
    end: int
    size: int


class Instance(NamedTuple):
    start: int
    end: int
    variation: tuple
    similarity: float
    events: int
    continuity: float
    steps: list


def build_steps(log, debounce_interval):
    """The activations of a dated log with no numeric sensors, each repeated firing as one."""
    steps, rows = [], log.to_frame().assign(tick=log.times).to_dict("records")
    for row in sorted(rows, key=lambda row: row.get("case", "")):
        state, case, tick = row.get("value", ""), row.get("case", ""), row["tick"]
        if state in ("OFF", "CLOSE"):
            continue
        name, last = f"{row['event']} {state}".strip(), steps[-1] if steps else None
        if last and (last.name, last.case) == (name, case) and tick - last.end <= debounce_interval:
            steps[-1] = last._replace(end=tick, size=last.size + 1)
        else:
            steps.append(Step(name, row["event"], state == "OPEN", case, tick, tick, 1))
    return steps


def compute_edit_distance(one, other):
    """Insertions, deletions, substitutions, and swaps of neighbours."""
    table = [[i + j for j in range(len(other) + 1)] for i in range(len(one) + 1)]
    for i, a in enumerate(one, 1):
        for j, b in enumerate(other, 1):
            ways = [table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a != b)]
            if i > 1 and j > 1 and (a, b) == (other[j - 2], one[i - 2]):
                ways.append(table[i - 2][j - 2] + 1)
            table[i][j] = min(ways)
    return table[-1][-1]


class Week:
    def __init__(self, log, settings):
        self.settings, self.steps = settings, build_steps(log, settings.debounce_interval)
        self.events, balance, self.matches = Counter(), Counter(), {}
        for step in self.steps:
            self.events[step.name] += step.size
        for before, step in zip(self.steps, self.steps[2:], strict=False):
            back = (before.name, before.case) == (
                step.name,
                step.case,
            ) and step.start - before.end <= settings.debounce_interval
            balance[step.name] += back - OSCILLATION_SHARE
        self.oscillating = {name for name, amount in balance.items() if amount > TINY}

    def find_frequent(self, indices):
        """Equation 3 and Definition 2, among these steps."""
        regional, groups = self.settings.support == "regional", defaultdict(Counter)
        for step in (self.steps[index] for index in indices):
            group = (self.settings.regions.get(step.sensor), step.key) if regional else None
            groups[group][step.name] += step.size
        error = self.settings.support_error * regional + 1e-12
        return {
            name
            for group in groups.values()
            for name, events in group.items()
            if events / group.total() >= 1 / len(group) - error
        }

    def match_template(self, template):
        if template not in self.matches:
            self.matches[template] = list(self._match_routes(template))
        return self.matches[template]

    def _split_bouts(self, template):
        """The pattern's own steps between breaks. Those of one sensor in a row are one visit."""
        bouts, before = [], None
        for index, step in enumerate(self.steps):
            if step.name not in template.events:
                continue
            last = None if before is None else self.steps[before]
            if (
                last is None
                or last.case != step.case
                or step.start - last.end > template.gap
                or index - before - 1 > self.settings.max_interruption
            ):
                bouts.append([[index]])
            elif (
                last.name == step.name and step.start - last.end <= self.settings.debounce_interval
            ):
                bouts[-1][-1].append(index)
            else:
                bouts[-1].append([index])
            before = index
        return bouts

    def _compute_similarity(self, run, template):
        if len(run) < min(3, len(template.events)) or len(set(run)) < min(
            3, len(set(template.events))
        ):
            return 0
        if 2 * len(set(run) & set(template.core)) <= len(template.core):
            return 0
        return 1 - compute_edit_distance(run, template.events) / max(len(run), len(template.events))

    def _match_routes(self, template):
        minimum = self.settings.similarity
        for bout in self._split_bouts(template):
            names, candidates = tuple(self.steps[visit[0]].name for visit in bout), []
            for at in range(len(bout)):
                longest = min(len(bout) - at, int(len(template.events) / minimum + TINY))
                runs = [names[at : at + length] for length in range(1, longest + 1)]
                similarity, _, run = max(
                    (self._compute_similarity(r, template), -len(r), r) for r in runs
                )
                if similarity >= minimum - TINY:
                    visits = bout[at : at + len(run)]
                    visits[0] = visits[0] if run[0] in template.core else visits[0][-1:]
                    visits[-1] = visits[-1] if run[-1] in template.core else visits[-1][:1]
                    candidates.append((at, self._build_instance(template, run, similarity, visits)))
            candidates.sort(key=lambda rival: (-rival[1].similarity, rival[1].end - rival[1].start))
            if template.loops:
                yield from (
                    self._build_instance(template, *best[2:4], bout) for _, best in candidates[:1]
                )
                continue
            taken, kept = set(), {}
            for at, rival in candidates:
                if taken.isdisjoint(span := range(at, at + len(rival.variation))):
                    taken.update(span)
                    kept[at] = rival
            yield from (kept[at] for at in sorted(kept))

    def _build_instance(self, template, variation, similarity, visits):
        indices = [index for visit in visits for index in visit]
        first, last = self.steps[indices[0]], self.steps[indices[-1]]
        if first.name not in template.core:
            first = first._replace(start=first.end, size=1)
        if last.name not in template.core:
            last = last._replace(end=last.start, size=1)
        continuity = [1] * first.size
        for before, index in pairwise(indices):
            foreign = sum(step.size for step in self.steps[before + 1 : index])
            size = last.size if index == indices[-1] else self.steps[index].size
            continuity += [1 / (foreign + 1)] + [1] * (size - 1)
        figures = similarity, len(continuity), fmean(continuity)
        return Instance(first.start, last.end, variation, *figures, indices)

    def compute_compression(self, template):
        """Equation 4, and the count and Equation 5 of each variation that is kept."""
        found, whole = self.match_template(template), self.events.total()
        with_pattern = whole - sum(each.events - 1 for each in found) + len(template.events)
        counts, continuity, beta = {}, {}, {}
        for variation in sorted({each.variation for each in found}):
            own = [each for each in found if each.variation == variation]
            counts[variation] = len(own)
            continuity[variation] = fmean(each.continuity for each in own)
            with_variation = whole - sum(each.events - 1 for each in own) + len(variation)
            beta[variation] = with_pattern * continuity[variation] / with_variation
        floor = fmean(beta.values()) - self.settings.variation_error - TINY
        few = min(DAILY, RARE * len(found))
        good = [v for v in counts if beta[v] >= floor or counts[v] >= COMMON * len(found)]
        commonest = max(counts, key=counts.get)
        kept = [v for v in counts if v == commonest or (v in good and counts[v] >= few)]
        alpha = whole * fmean(continuity[v] for v in kept) / with_pattern
        return alpha, {v: (counts[v], beta[v]) for v in kept}

    def get_steps(self, template):
        return {index for each in self.match_template(template) for index in each.steps}

    def compute_weight(self, indices):
        return sum(self.steps[p].size / self.events[self.steps[p].name] for p in indices)

    def _select_greedily(self, candidates, free, new_share):
        picked = []
        while True:
            merits = {}
            for template in candidates:
                gain = self.compute_weight(self.get_steps(template) & free)
                minimum = max(
                    new_share * self.compute_weight(self.get_steps(template)),
                    self.settings.min_gain,
                )
                if gain >= max(minimum - TINY, TINY):
                    fit = fmean(each.similarity for each in self.match_template(template))
                    merits[template] = round(gain * fit, 9)
            if not merits:
                return picked
            picked.append(best := max(merits, key=merits.get))
            candidates = [
                s for s in candidates if not (len(best.core) == 1 and s.core == best.core)
            ]
            for each in self.match_template(best):
                free -= set(each.steps if best.loops else range(each.steps[0], each.steps[-1] + 1))

    def select_templates(self, candidates):
        """The short list, and the steps that it leaves unexplained."""
        free = set(range(len(self.steps)))
        flicker = [template for template in candidates if set(template.core) <= self.oscillating]
        routes = self._select_greedily([s for s in candidates if s not in flicker], free, NEW_SHARE)
        return routes + self._select_greedily(flicker, free, NEW_FLICKER), free

    def _is_looping(self, template):
        bouts = self.match_template(template._replace(loops=True)) if len(template.core) > 1 else []
        return (
            len(bouts) >= self.settings.min_count
            and fmean(len(bout.steps) for bout in bouts) >= 2 * len(template.events)
            and median(bout.end - bout.start for bout in bouts) <= LONGEST_BOUT
        )

    def mine_templates(self):
        settings, free = self.settings, set(range(len(self.steps)))
        tried, candidates, picked, frequent = [], [], [], self.find_frequent(free)
        for again in range(ROUNDS):
            if again and settings.support == "regional":
                idle = frequent.difference(*(template.events for template in picked))
                left = {index for index, step in enumerate(self.steps) if step.name not in idle}
                left.difference_update(*map(self.get_steps, picked))
                late = self.find_frequent(left) - frequent
                frequent |= late
                free |= {index for index, step in enumerate(self.steps) if step.name in late}
            before = len(candidates)
            for template in Growth(self, frequent).grow_templates(free):
                gaps = [other.gap for other in tried if other.events == template.events]
                if any(gap <= 2 * template.gap and template.gap <= 2 * gap for gap in gaps):
                    continue
                tried.append(template)
                template = template._replace(loops=self._is_looping(template))
                minimum = settings.min_compression - settings.compression_error
                if (
                    len(self.match_template(template)) >= settings.min_count
                    and self.compute_compression(template)[0] >= minimum
                ):
                    candidates.append(template)
            if picked and len(candidates) == before:
                break
            picked, free = self.select_templates(candidates)
        return picked

    def summary(self, templates):
        """Each pattern's count and compression, in order."""
        return sorted(
            (len(self.match_template(template)), self.compute_compression(template)[0])
            for template in templates
        )


class Growth:
    """An instance is a list: its first and last index in the reduced week, and its misses."""

    def __init__(self, week, frequent):
        self.week, self.settings = week, week.settings
        self.week_indices = [
            index for index, step in enumerate(week.steps) if step.name in frequent
        ]
        self.steps = [week.steps[index] for index in self.week_indices]
        self.counts = Counter(step.name for step in self.steps)
        self.choices = max(2, len(self.counts))
        idle = max(IDLE, 12 * self.settings.max_gap)
        gaps = [b.start - a.start for a, b in pairwise(week.steps) if a.case == b.case]
        self.time = max(1, sum(min(gap, idle) for gap in gaps))

    def grow_templates(self, free):
        for name in sorted(self.counts):
            own = [i for i, step in enumerate(self.steps) if step.name == name]
            seeds = [[i, i, 0] for i in own if self.week_indices[i] in free]
            if len(seeds) >= self.settings.min_count and (template := self._grow_seed(name, seeds)):
                yield template

    def _find_neighbours(self, at, side):
        """The nearest step of each other name: how many steps away, its index and lag's scale."""
        found = {}
        for rank in range(1, self.settings.max_interruption + 2):
            index = at + (rank if side else -rank)
            if 0 <= index < len(self.steps) and self.steps[index].name != self.steps[at].name:
                early, late = self.steps[min(at, index)], self.steps[max(at, index)]
                scale = sum(late.start - early.end > s * self.settings.max_gap for s in SCALES)
                if early.case == late.case and scale < len(SCALES):
                    found.setdefault(self.steps[index].name, (rank, index, scale))
        return found

    def _find_links(self, names, instances, side, limit):
        seeding, edge = len(names) == 1, names[-side]
        shared = {name for name, n in self.counts.items() if n > SHARED * len(instances)}
        if not seeding and edge in shared and edge in self.week.oscillating:
            return
        around = [self._find_neighbours(instance[side], side) for instance in instances]
        minimum = max(self.settings.min_count, 0 if seeding else len(instances) / 2)
        for name in sorted({name for near in around for name in near} - {edge}):
            if ((edge, name) if side else (name, edge)) in pairwise(names):
                continue
            seen, rate = (
                [near[name] for near in around if name in near],
                self.counts[name] / self.time,
            )
            p_values = []
            for scale, share in enumerate(SCALES[:limit]):
                probability = -math.expm1(-LIFT * rate * share * self.settings.max_gap)
                p_values.append(
                    bdtrc(sum(s <= scale for *_, s in seen) - 1, len(around), probability)
                )
            p_value = min(p_values)
            sure = bool(p_value < LEVEL / self.choices ** (1 + seeding))
            best = max(scale for scale, each in enumerate(p_values) if each == p_value)
            scale = min(best + sure, len(p_values) - 1)
            ranks = [rank for rank, _, s in seen if s <= scale]
            lead = seeding and name not in shared and p_value < LEAD
            if len(ranks) >= minimum and (sure or lead):
                closeness = round(sure * sum(1 / rank for rank in ranks), 6)
                yield (closeness, closeness or -p_value), p_value, name, side, scale

    def _grow_seed(self, seed, instances):
        names, hits, slowest, p_value = [seed], [len(instances)], 0, 1.0
        while len(names) < MAX_LENGTH:
            limit = len(SCALES) if len(names) == 1 else max(slowest + 2, len(SCALES) - 1)
            links = [x for side in (0, 1) for x in self._find_links(names, instances, side, limit)]
            if not links:
                break
            _, probability, name, side, scale = max(links, key=lambda link: link[0])
            found = 0
            for instance in instances:
                near = self._find_neighbours(instance[side], side).get(name)
                if near and near[2] <= scale:
                    instance[side], found = near[1], found + 1
                else:
                    instance[2] += 1
            names, hits = (
                ([*names, name], [*hits, found]) if side else ([name, *names], [found, *hits])
            )
            hits = [min(hits)] * 2 if len(names) == 2 else hits
            allowed = (1 - self.settings.similarity) * len(names) + TINY
            instances = [instance for instance in instances if instance[2] <= allowed]
            slowest, p_value = max(slowest, scale), p_value * probability
        if p_value >= LEVEL / self.choices ** min(3, len(names)):
            return None
        return self._build_template(names, hits, instances)

    def _build_template(self, names, hits, instances):
        inside = {n: max(h for m, h in zip(names, hits, strict=True) if m == n) for n in names}
        total, share = len(self.steps), sum(inside.values()) / len(self.steps)
        information = {  # Equation 7
            name: n / total * math.log(n / self.counts[name] / share) for name, n in inside.items()
        }
        best = max(information.values())
        core = sorted(n for n in inside if information[n] >= best - abs(best) / 2 - 1e-12)
        thin = len(names) == 2 or len(core) == 1
        if thin and all(inside[name] < THIN_SHARE * self.counts[name] for name in core):
            return None
        fewest = min(misses for *_, misses in instances)
        lengths = [self.steps[b].end - self.steps[a].start for a, b, m in instances if m == fewest]
        long = quantiles(lengths, method="inclusive")[2] if lengths[1:] else lengths[0]
        gap = max(MINUTE, GAP_FACTOR * long / min(4, len(names)))
        return RoutineTemplate(tuple(names), tuple(core), int(min(self.settings.max_gap, gap)))


def find_stays(steps, names, gap):
    """The start, end and firings of each stay at ``names``, for steps with no on-times."""
    stays, previous = [], None
    for index, step in enumerate(steps):
        if step.name not in names:
            continue
        if (
            previous is not None
            and steps[previous].case == step.case
            and step.start - steps[previous].end <= gap
            and step.start - steps[previous + 1].start <= MINUTE / 2
        ):
            stays[-1] = (stays[-1][0], step.end, stays[-1][2] + step.size)
        else:
            stays.append((step.start, step.end, step.size))
        previous = index
    return stays
