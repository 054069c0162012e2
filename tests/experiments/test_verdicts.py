import math

import pytest

from workbench.experiments import _verdicts as verdicts


@pytest.mark.parametrize(
    ("published", "measured", "is_paper_data", "expected"),
    [
        (0.3, 0.25, True, "reproduced"),
        (-0.3, -0.25, True, "reproduced"),
        (0.3, 0.3, False, "direction only"),
        (0.3, 0.43, True, "direction only"),
        (0.3, 0.007, True, "not reproduced"),
        (-0.3, 0.3, True, "not reproduced"),
        (0.3, math.nan, True, "can't be tested"),
    ],
)
def test_effect_needs_its_sign_and_size(published, measured, is_paper_data, expected):
    found = verdicts.judge_effect(published, measured, is_paper_data=is_paper_data, margin=0.01)
    assert found == expected


def test_level_is_tested_only_on_the_papers_data():
    assert verdicts.judge_level(0.75, 0.75, is_paper_data=False) == "can't be tested"
    assert verdicts.judge_level(0.75, 0.78, is_paper_data=True) == "reproduced"
    assert verdicts.judge_level(0.99, 0.64, is_paper_data=True) == "not reproduced"


def test_weakest_tested_verdict_wins():
    given = ["reproduced", "can't be tested", "direction only"]
    assert verdicts.combine_verdicts(given) == "direction only"
    assert verdicts.combine_verdicts(given[1:2]) == "can't be tested"
