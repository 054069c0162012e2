"""Validate arguments and rows, with messages that name the parameter and the remedy."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

MAX_PATTERNS = 5_000_000


class TooManyPatterns(ValueError):
    """A search would pass ``max_patterns``."""


class RowError(ValueError):
    """One row of a table is wrong. A reader turns ``row``, counted from 0, into a line."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = row, cause

    def __str__(self) -> str:
        return f"row {self.row}: {self.cause}"


def make_name_error(kind: str, name: object, known: Iterable[object]) -> ValueError:
    """The error for a misspelt name, with the nearest right one."""
    names = {str(each).casefold(): str(each) for each in known}
    matches = difflib.get_close_matches(str(name).casefold(), names, n=1)
    hint = f' Did you mean "{names[matches[0]]}"?' if matches else ""
    listed = ", ".join(list(names.values())[:20]) + (", ..." if len(names) > 20 else "")
    return ValueError(f'Unknown {kind} "{name}".{hint} Choose from: {listed or "(none)"}.')


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Reject a value that is not one of the choices."""
    choices = list(choices)
    if value not in choices:
        raise make_name_error(name, value, choices)


def check_count(name: str, value: object, minimum: int = 1) -> int:
    """A whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer >= {minimum}, got {value!r}.")
    return int(value)


def check_share(name: str, value: object) -> float:
    """A share above 0 and at most 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{name} is a share: it must be above 0 and at most 1, got {value!r}.")
    return float(value)


def check_jobs(n_jobs: object) -> None:
    """joblib's number of workers, or ``None``."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all, got {n_jobs!r}.")


def resolve_min_count(total: int, min_support: float | None, min_count: int | None) -> int:
    """The smallest frequent count, from whichever of the two thresholds is given.

    >>> resolve_min_count(100, 0.07, None)  # although 0.07 * 100 > 7 in floating point
    7
    """
    if (min_support is None) == (min_count is None):
        raise ValueError("Give either min_support (a share) or min_count (a count).")
    if min_count is not None:
        return check_count("min_count", min_count)
    numerator, denominator = check_share("min_support", min_support).as_integer_ratio()
    return max(1, -(-numerator * int(total) * (10**14 - 1) // (denominator * 10**14)))


def reject_rows(invalid: Any, cause: str, cells: Any = None) -> None:
    """Raise ``RowError`` for the first true value of ``invalid``, and quote its cell if given."""
    if invalid.any():
        row = int(invalid.argmax())
        raise RowError(row, cause if cells is None else f'"{str(cells.iloc[row])[:80]}" {cause}')
