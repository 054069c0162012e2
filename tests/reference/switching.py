"""One sensor's switches, reading by reading."""

from itertools import groupby


def find_switches(times, watts, threshold, hysteresis, min_duration, max_gap):
    stretches = []
    for time, value in zip(times, watts, strict=True):
        if not stretches or time - stretches[-1][-1][0] > max_gap:
            stretches.append([])
            on = value > threshold
        elif not hysteresis or abs(value - threshold) > hysteresis / 2:
            on = value > threshold
        stretches[-1].append((time, on))
    events = []
    for stretch in stretches:
        spells = [next(group) for _, group in groupby(stretch, key=lambda reading: reading[1])]
        ends = [time for time, _ in spells[1:]] + [stretch[-1][0]]
        state = spells[0][1]
        for (start, on), end in zip(spells, ends, strict=True):
            if on != state and end - start >= min_duration:
                events.append([start, "ON" if on else "OFF"])
                state = on
    return events
