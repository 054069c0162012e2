"""The rules that turn a published figure and our run of the paper's method into a verdict.

Only the paper's own data can reproduce a number. Other data, simulations included, can confirm the
direction of an effect or a statement that has no number. A missing measurement gives no verdict.
"""

import math
from collections.abc import Iterable
from typing import Any

REPRODUCED, DIRECTION_ONLY = "reproduced", "direction only"
NOT_REPRODUCED, UNTESTABLE = "not reproduced", "can't be tested"
RELATIVE_TOLERANCE = 0.25  # of a published effect or count
SHARE_TOLERANCE = 0.05  # absolute, for a published accuracy or share


def build_claim(
    claim: str,
    measure: str,
    verdict: str,
    *,
    paper: Any,
    paper_method: Any,
    our_method: Any = None,
    baseline: Any = None,
    note: str = "",
    source: Any = None,
) -> dict[str, Any]:
    """Build a row for ``Run.claims``."""
    values = {"paper": paper, "paper_method": paper_method, "our_method": our_method}
    details = {"baseline": baseline, "verdict": verdict, "note": note, "source": source}
    return {"claim": claim, "measure": measure} | values | details


def judge_effect(
    published: float, measured: float, *, is_paper_data: bool, margin: float = 0
) -> str:
    """Judge a difference. Its sign counts only if its size exceeds ``margin``.

    >>> [judge_effect(0.3, lead, is_paper_data=True) for lead in (0.28, 0.43, -0.1)]
    ['reproduced', 'direction only', 'not reproduced']
    """
    if math.isnan(measured):
        return UNTESTABLE
    if measured * math.copysign(1, published) <= margin:
        return NOT_REPRODUCED
    is_close = abs(measured - published) <= RELATIVE_TOLERANCE * abs(published)
    return REPRODUCED if is_close and is_paper_data else DIRECTION_ONLY


def judge_level(
    published: float, measured: float, *, is_paper_data: bool, tolerance: float = SHARE_TOLERANCE
) -> str:
    """Judge a figure that is not a comparison, within the absolute ``tolerance``."""
    if math.isnan(measured) or not is_paper_data:
        return UNTESTABLE
    return REPRODUCED if abs(measured - published) <= tolerance else NOT_REPRODUCED


def judge_statement(holds: Any, *, is_comparable: bool = True) -> str:
    """Judge a ranking or a bound. ``holds`` is ``None`` if it could not be measured.

    ``is_comparable`` is false for a numeric bound that was checked on other data than the paper's.
    """
    if holds is None:
        return UNTESTABLE
    if not holds:
        return NOT_REPRODUCED
    return REPRODUCED if is_comparable else DIRECTION_ONLY


def combine_verdicts(verdicts: Iterable[str]) -> str:
    """Return the weakest verdict of the settings that could be tested."""
    given = set(verdicts)
    return next((v for v in (NOT_REPRODUCED, DIRECTION_ONLY, REPRODUCED) if v in given), UNTESTABLE)


def format_values(values: Any, spec: str = ".3f") -> str:
    """Format a mapping or Series for one cell of a claim.

    >>> format_values({"BP": 0.9946, "RS-D": -0.74})
    'BP: 0.995; RS-D: −0.740'
    """
    cells = (
        f"{name}: {'–' if math.isnan(value) else format(value, 'z' + spec).replace('-', '−')}"
        for name, value in values.items()
    )
    return "; ".join(cells)
