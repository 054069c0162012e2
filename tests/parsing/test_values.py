import pandas as pd
import pytest

from workbench.parsing._numbers import parse_numbers
from workbench.parsing._times import parse_times
from workbench.parsing._values import mask_missing
from workbench.utils._clock import NO_TIME
from workbench.utils._validation import RowError


def test_missing_values_in_any_letter_case():
    cells = pd.Series(["", None, "N/A", "#N/A", "Null", "0", "nano"], dtype="str")
    assert mask_missing(cells).tolist() == [True] * 5 + [False] * 2
    assert (parse_times(cells[:6])[0] == NO_TIME).tolist() == [True] * 5 + [False]


@pytest.mark.parametrize(("unit", "day"), [("excel", "2020-03-12"), ("excel1904", "2024-03-13")])
def test_spreadsheet_epochs(unit, day):
    ticks, clock = parse_times(pd.Series(["43902"]), unit=unit)
    assert clock.to_index(ticks)[0] == pd.Timestamp(day)


def test_one_cell_resolves_the_decimal_mark():
    assert parse_numbers(pd.Series(["1,250", "0,5"])).tolist() == [1.25, 0.5]
    with pytest.raises(RowError, match="decimal="):
        parse_numbers(pd.Series(["1,250", "980"]))
