import pytest

import workbench as wb


def read_text(tmp_path, text):
    (tmp_path / "db.txt").write_text(text)
    return wb.read_sequences(tmp_path / "db.txt")


def test_times_in_spmf_files(tmp_path):
    db = read_text(tmp_path, "# a -1 b\n<0> 1 -1 <8> 1 3 -1 <10> 2 -1 -2\n-2\n")
    assert db.to_lists() == [[("1",), ("1", "3"), ("2",)], []]
    found = wb.sequential_patterns(db, min_count=1, max_gap=3)
    assert found.occurrences(["1", "2"])["start"].tolist() == [8]


def test_empty_file(tmp_path):
    assert len(read_text(tmp_path, "\n")) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 -1 -2\n\n1 -1 -2 2 -1 -2\n", "line 3: -2 must end"),
        ("<1> 1 -1 2 -1 -2\n", "line 1: each itemset"),
        ("<4> 1 -1 <2> 2 -1 -2\n", "backwards"),
        ("a,b,c\nb,c\n", "line 1: put spaces"),
    ],
)
def test_faults_name_the_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, text)


def test_no_break_spaces_part_items(tmp_path):
    (tmp_path / "copied.txt").write_text("a\xa0b\xa0\n", "utf-8")
    assert list(wb.read_sequences(tmp_path / "copied.txt")) == [[("a",), ("b",)]]
