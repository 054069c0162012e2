import io

import workbench as wb
from workbench.simulate.home import simulate_home


def test_names_stay_text():
    found = wb.sequential_patterns(wb.Sequences.from_lists([["$a_$", "<b>x</b>"]]), 1)
    ax = found.plot()
    ax.figure.savefig(io.BytesIO())  # mathtext would reject $a_$
    assert [bar.get_width() for bar in ax.patches] == [1, 1, 1]
    assert "&lt;b&gt;x&lt;/b&gt;" in found._repr_html_()


def test_empty_result_keeps_its_columns_and_shows_a_message():
    found = wb.sequential_patterns(wb.Sequences.from_lists(["a", "b"]), min_count=2)
    assert list(found.to_frame()) == ["pattern", "count", "support", "lift"]
    assert found.plot().texts[0].get_text() == "No patterns were found."


def test_one_pattern_shows_its_occurrences():
    found = wb.sequential_patterns(simulate_home(5).log.sequences(gap="10min"), 0.2)
    assert len(found.plot(0).lines[0].get_xdata()) == found.to_frame()["count"][0]
