"""An apartment with motion sensors for ``simulate_home``: its floor plan, and a resident's day."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.simulate.home import Home, Routine, simulate_home

# A key sensor is on a door or an object. Positions are in metres.
SENSORS = pd.DataFrame(
    [
        ("bed", "bedroom", False, 1.0, 1.0),
        ("bedside", "bedroom", False, 2.4, 1.8),
        ("wardrobe", "bedroom", True, 0.4, 3.0),
        ("drawer", "bedroom", True, 1.8, 3.3),
        ("bath door", "bathroom", False, 3.0, 5.0),
        ("toilet", "bathroom", False, 1.8, 4.8),
        ("basin", "bathroom", False, 2.8, 6.4),
        ("shower", "bathroom", False, 0.6, 6.4),
        ("towels", "bathroom", True, 0.5, 5.2),
        ("hall", "hall", False, 4.2, 4.0),
        ("coats", "hall", True, 4.2, 5.8),
        ("front door", "hall", True, 5.0, 7.0),
        ("counter", "kitchen", False, 7.2, 5.4),
        ("sink", "kitchen", False, 9.0, 5.0),
        ("fridge", "kitchen", True, 6.2, 6.6),
        ("kettle", "kitchen", True, 7.6, 6.8),
        ("stove", "kitchen", True, 9.0, 6.6),
        ("pill box", "kitchen", True, 8.0, 4.3),
        ("sofa", "living room", False, 6.0, 0.6),
        ("rug", "living room", False, 5.6, 2.2),
        ("window", "living room", False, 8.0, 0.8),
        ("table", "living room", False, 8.0, 2.8),
    ],
    columns=["sensor", "room", "key", "x", "y"],
).set_index("sensor")

DAILY_LIFE = (
    Routine("Pottering", tuple(np.linspace(8, 22, 25)), 1.5, ("sofa", "rug", "window"), 1, 0.2),
    Routine("Toileting", (3, 9.5, 14, 20), 3, ("hall", "bath door", "toilet", "basin"), 0.8),
    Routine("Getting up", (6.5,), 4, ("bed", "bedside", "wardrobe", "drawer"), 1, 0.4),
    Routine("Bathing", (21.3,), 12, ("bath door", "towels", "shower", "basin"), 0.9, 0.5),
    Routine("Breakfast", (8.2,), 8, ("counter", "fridge", "kettle", "table"), 0.95, 0.4),
    Routine("Medicine", (12.5,), 2, ("counter", "pill box", "sink"), 0.95, 0.4),
    Routine("Dinner", (18,), 15, ("fridge", "counter", "stove", "sink", "table"), 0.9, 0.5),
    Routine("Going out", (15.5,), 2, ("hall", "coats", "front door"), 0.9, 0.6),
)


def simulate_apartment(weeks: int = 8, **options: Any) -> Home:
    """Simulate an apartment in which "Medicine" is rare beside the frequent "Pottering".

    Parameters
    ----------
    weeks : int, default 8
        The duration, in weeks.
    **options
        Arguments of ``simulate_home``.

    Returns
    -------
    Home
        The ``log``, and the true ``activities``.
    """
    defaults = {"routines": DAILY_LIFE, "noise": 0.05, "swaps": 0.1, "strays": 20, "refires": 1}
    options = {**defaults, **options}
    return simulate_home(7 * weeks, **options)
