import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.reference.lempel_ziv import blend_contexts, count_runs


def build_log(cases):
    rows = [(case, event) for case, text in enumerate(cases) for event in text]
    frame = pd.DataFrame(rows, columns=["case", "event"])
    return wb.EventLog.from_frame(frame.assign(time=frame.index))


@pytest.mark.parametrize("method", ["LZ78", "LZW", "ActiveLeZi"])
@given(
    st.lists(st.text("abc", min_size=1, max_size=30), min_size=1, max_size=3),
    st.text("abcd", min_size=1, max_size=12),
)
def test_probabilities_equal_the_reference(method, cases, text):
    model = getattr(wb.prediction, method)().fit(build_log(cases))
    counts = count_runs(method, cases, model.names_)
    expected = np.array([blend_contexts(counts, text[:i], model.names_) for i in range(len(text))])
    probabilities, predictions = model.predict_proba(log := build_log([text])), model.predict(log)
    assert probabilities.to_numpy() == pytest.approx(expected)
    assert predictions["predicted"].tolist() == probabilities.idxmax(axis=1).tolist()
    assert predictions["confidence"].to_numpy() == pytest.approx(expected.max(axis=1))


def test_scoring_many_event_types_needs_no_dense_matrix():
    log = build_log([list(range(50_000)) * 2])
    assert wb.prediction.ActiveLeZi().fit(log).score(log) > 0.4
