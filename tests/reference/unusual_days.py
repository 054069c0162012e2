"""The standardisation of ``find_unusual_days``, with one regression for each day left out."""

import numpy as np

from workbench.routines._day_scores import MIN_GROUP_DAYS, MIN_REFERENCE_DAYS


def standardize_day(values, is_reference, weekdays, variance_floor, day):
    """Return the deviation of ``values[day]`` under the model with the lowest BIC, or NaN."""
    others = [i for i in range(len(values)) if is_reference[i] and i != day]
    candidates = []
    for groups in (weekdays * 0, weekdays >= 5, weekdays):
        members = {groups[i]: [values[j] for j in others if groups[j] == groups[i]] for i in others}
        peers, degrees = members.get(groups[day], []), len(others) - len(members)
        if len(peers) >= MIN_GROUP_DAYS and degrees >= MIN_REFERENCE_DAYS - 1:
            squares = sum(len(each) * np.var(each) for each in members.values())
            criterion = len(others) * np.log(squares / len(others) + variance_floor)
            variance = (squares / degrees + variance_floor) * (1 + 1 / len(peers))
            deviation = (values[day] - np.mean(peers)) / np.sqrt(variance)
            candidates.append((criterion + len(members) * np.log(len(others)), deviation))
    return min(candidates)[1] if candidates else np.nan
