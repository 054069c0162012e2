import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.reference import behaviour as reference
from workbench.behaviour.actions import equals
from workbench.behaviour.classifier import BehaviourClassifier
from workbench.behaviour.concepts import Concept, Ontology, answer
from workbench.behaviour.graph import BehaviouralGraph
from workbench.behaviour.temporal import at_start, sensory
from workbench.behaviour.traffic._pair import OVERTAKING
from workbench.behaviour.windows import Windows


def parse_path(text):
    return [int(node) if node.isdigit() else {"?": None}.get(node, "elsewhere") for node in text]


def build_table(*texts):
    nodes = pd.Series(parse_path("".join(texts)), dtype=object)
    return pd.DataFrame({"node": nodes}), np.arange(len(nodes)).reshape(len(texts), -1)


def test_papers_paths():
    assert OVERTAKING.matches(parse_path("123124"))
    assert not OVERTAKING.matches(parse_path("654"))
    assert not OVERTAKING.matches([])


@pytest.mark.parametrize(
    ("text", "tolerance", "spans"),
    [
        ("1231", 0, []),
        ("124431", 2, []),
        ("44456", 2, []),
        ("12312244456", 0, [(4, 9)]),
        ("2456..245", 0, [(0, 2), (6, 8)]),
        ("24.45", 0, []),
        ("24?45", 1, [(0, 4)]),
        ("24..45", 1, []),
        ("1244544", 1, []),
        ("442445", 1, []),
        ("11.2.445", 1, [(3, 7)]),
    ],
)
def test_what_counts_as_an_overtake(text, tolerance, spans):
    assert OVERTAKING.find(parse_path(text), tolerance) == spans


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["12", "24", "45", "3", "1", "4", "6", "."]), max_size=6))
@example(["24", "3", "12", "45"])
def test_finding_equals_trying_every_stretch(pieces):
    nodes = parse_path("".join(pieces))
    assert bool(OVERTAKING.find(nodes)) == reference.is_completed(OVERTAKING, nodes)


def test_graph_is_read_from_paths():
    graph = BehaviouralGraph.from_paths(
        map(parse_path, ["11212", "123", "1.2?1", "1.2?"]), min_count=2
    )
    assert graph.to_frame().to_numpy().tolist() == [[1, 2, 3]]
    with pytest.raises(ValueError, match="through="):
        graph.find([1, 2])


def test_bp_abstains_where_too_much_is_unknown():
    found = BehaviourClassifier(OVERTAKING).predict(
        *build_table("12456", "1231?", "1??11", "245??")
    )
    assert found["answer"].tolist() == [True, False, pd.NA, True]


def test_elimination_rules_come_from_the_data():
    train = build_table("124566", "112456", "666666", "444444", "111111")
    model = BehaviourClassifier(OVERTAKING).learn_to_eliminate(*train)
    rule = model.eliminations_[0]
    assert rule.format_implication() == "If A overtakes B, then in window 1 the node is 1"
    assert str(rule).startswith("If in window 1 the node is other than 1, then it is not so")
    found = model.predict(*build_table("124456", "666666", "111111", "?24566", "312456"))
    assert found["answer"].tolist() == [True, False, False, True, False]
    assert found["read"].tolist() == [6, 1, 3, 6, 1]
    model.learn_to_eliminate(*build_table("124566", "312456", "666666"))
    assert model.predict(*build_table("312456"))["answer"].tolist() == [True]
    with pytest.raises(ValueError, match="of 6 windows, not 3"):
        model.predict(*build_table("245"))


def test_windows_are_computed_only_when_read():
    train = build_table("124566", "112456", "666666", "444444", "111111")
    model = BehaviourClassifier(OVERTAKING).learn_to_eliminate(*train)
    table, sequences = build_table("124456", "666666", "111111")
    requested = []

    def classify_windows(rows):
        requested.extend(rows.tolist())
        return table.take(rows)

    found = model.predict_on_demand(classify_windows, np.vstack([sequences, sequences[:1]]))
    assert found["answer"].tolist() == [True, False, False, True]
    assert sorted(requested) == [0, 1, 2, 3, 4, 5, 6, 12, 13, 14]
    assert model.predict(table, sequences[1:2])["read"].tolist() == [1]
    assert model.predict(table, sequences[:0]).empty


def test_risk_bounds_what_elimination_loses_in_training():
    train = build_table(*["12456"] * 9, "31245", *["33333"] * 10)
    for risk, kept in [(0.05, 10), (0.1, 9)]:
        model = BehaviourClassifier(OVERTAKING).learn_to_eliminate(*train, risk=risk)
        assert model.predict(*train)["answer"].sum() == kept


def test_concepts_read_those_below_them():
    def build_windows(heat, door):
        frame = pd.DataFrame({"heat": [*heat, 0], "door": [*door, "o"]})
        return Windows.cut(frame.rename_axis("time").reset_index(), 1)

    ontology = Ontology(
        [
            Concept("baking", below=["hot", "shut"]),
            Concept("hot", sensory("heat", "first")),
            Concept("shut", [at_start(equals("door", "s"))]),
        ]
    )
    hot, shut = np.array([True, True, False, False]), np.array([True, False, True, False])
    train = build_windows([200, 210, 20, 30], "soso")
    ontology.fit(train, {"hot": hot, "shut": shut, "baking": answer(shut, concerns=hot)})
    found = ontology.predict(build_windows([190, 190, 25, np.nan], "sosc"), ["baking"])
    assert found["baking"].tolist()[:3] == ["Yes", "No", "Does not concern"]
    assert found["node"].tolist()[:3] == ["baking", "elsewhere", "elsewhere"]
    with pytest.raises(ValueError, match="maybe"):
        ontology.fit(train, {"hot": ["maybe"] * 4, "shut": shut, "baking": shut})
    with pytest.raises(ValueError, match="circle"):
        Ontology([Concept("a", below=["b"]), Concept("b", below=["a"])])
