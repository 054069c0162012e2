"""The published numbers of Aïzan et al. (2020), and the verdicts on its claims."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.experiments._verdicts import (
    RELATIVE_TOLERANCE,
    UNTESTABLE,
    build_claim,
    combine_verdicts,
    format_values,
    judge_effect,
    judge_level,
    judge_statement,
)

SUBJECTS = ("subject1", "subject2")
# Table 4, under the names in the files: the paper prints "Toileting medication" and "Washing TV".
TABLE_4 = pd.DataFrame.from_dict(
    {
        "Preparing dinner": (8, 14),
        "Preparing lunch": (17, 20),
        "Listening to music": (None, 18),
        "Taking medication": (None, 14),
        "Toileting": (85, 40),
        "Preparing breakfast": (14, 18),
        "Washing dishes": (7, 21),
        "Preparing a snack": (14, 16),
        "Watching TV": (None, 15),
        "Bathing": (18, None),
        "Going out to work": (12, None),
        "Dressing": (24, None),
        "Grooming": (37, None),
        "Preparing a beverage": (15, None),
        "Doing laundry": (19, None),
        "Cleaning": (8, None),
    },
    orient="index",
    columns=SUBJECTS,
)
TABLE_5 = pd.DataFrame.from_dict(
    {
        "Paper's recipe": (0.9938, 0.9545),
        "UP-DM and a forest": (0.9745, 0.9137),
        "Naive Bayes": (0.606, 0.4109),
    },
    orient="index",
    columns=SUBJECTS,
)
PATTERNS_FOUND = pd.DataFrame({"patterns": (30, 39), "longest": (11, 6)}, SUBJECTS)
PUBLISHED_SUPPORT = 0.8
MIN_GAIN = 0.02  # about the standard error of an accuracy across days
RECIPE, DEFAULT = "Paper's recipe", "Our default"
Claim = dict[str, Any]


def build_claims(
    accuracy: pd.DataFrame,
    training_accuracy: pd.Series,
    feature_gain: pd.Series,
    pattern_counts: pd.DataFrame,
    min_support: float,
    is_paper_data: bool,
) -> list[Claim]:
    """Judge the paper's claims by its own recipe, on days that are left out.

    Parameters
    ----------
    accuracy : DataFrame
        The accuracy with one day left out: a row for each method and a column for each home.
    training_accuracy : Series
        The recipe's accuracy on its own training data, by home.
    feature_gain : Series
        The recipe's accuracy less that of its patterns alone, by home.
    pattern_counts : DataFrame
        The number of ``patterns`` and the length of the ``longest``, by home.
    min_support : float
        The support at which those patterns were mined.
    is_paper_data : bool
        Whether the homes are the MIT ones.

    Returns
    -------
    list of dict
        The rows for ``Run.claims``.
    """
    homes: Any = accuracy.T.loc[[home for home in SUBJECTS if home in accuracy]]
    leads = homes.sub(homes["Naive Bayes"], axis=0)
    published: Any = TABLE_5.T
    published_leads = published[RECIPE] - published["Naive Bayes"]
    claims = [
        build_claim(
            f"Patterns and a random forest recognise the activities of MIT subject {number}",
            "accuracy with one day left out",
            judge_level(published[RECIPE][home], scores[RECIPE], is_paper_data=is_paper_data),
            paper=published[RECIPE][home],
            paper_method=scores[RECIPE],
            our_method=scores[DEFAULT],
            baseline=format_values({"plain forest": scores["Plain forest"]}),
            note="The paper gives no test protocol. On its own training data the recipe scores "
            f"{training_accuracy[home]:.3f}.",
        )
        for number, (home, scores) in enumerate(homes.iterrows(), 1)
    ]
    return [
        *claims,
        build_claim(
            "Patterns and a random forest beat naive Bayes",
            "lead in accuracy",
            combine_verdicts(
                judge_effect(
                    published_leads[home], lead, is_paper_data=is_paper_data, margin=MIN_GAIN
                )
                for home, lead in leads[RECIPE].items()
            ),
            paper=format_values(published_leads),
            paper_method=format_values(leads[RECIPE]),
            our_method=format_values(leads[DEFAULT]),
            baseline=format_values(leads["Plain forest"]),
            note=f"A lead of up to {MIN_GAIN} counts as none. The baseline is the plain forest.",
        ),
        build_claim(
            "Patterns and a random forest beat the earlier UP-DM method",
            "lead in accuracy",
            UNTESTABLE,
            paper=format_values(published[RECIPE] - published["UP-DM and a forest"]),
            paper_method=None,
            note="UP-DM is not implemented here.",
        ),
        build_claim(
            "Good recognition needs the four temporal features",
            "gain in accuracy over the patterns alone",
            judge_statement((feature_gain > MIN_GAIN).all()),
            paper="stated; not measured",
            paper_method=format_values(feature_gain),
            note=f"It holds if the gain exceeds {MIN_GAIN} in every home.",
        ),
        *_compare_pattern_counts(
            pattern_counts.loc[homes.index], is_paper_data and min_support == PUBLISHED_SUPPORT
        ),
    ]


def _compare_pattern_counts(counts: pd.DataFrame, is_paper_data: bool) -> Iterator[Claim]:
    for column, claim, measure in [
        ("patterns", "A few dozen patterns are typical", "number of patterns"),
        ("longest", "Typical patterns are up to 11 events long", "events in the longest pattern"),
    ]:
        published: Any = PATTERNS_FOUND[column]
        verdicts = (
            judge_level(
                published[home],
                value,
                is_paper_data=is_paper_data,
                tolerance=RELATIVE_TOLERANCE * published[home],
            )
            for home, value in counts[column].items()
        )
        yield build_claim(
            f"{claim} at a support of {PUBLISHED_SUPPORT}",
            measure,
            combine_verdicts(verdicts),
            paper=format_values(published, ".0f"),
            paper_method=format_values(counts[column], ".0f"),
        )
