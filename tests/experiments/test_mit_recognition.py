import pandas as pd

from workbench.experiments import mit_recognition as study


def test_verdict_is_on_the_papers_recipe_not_on_our_default():
    methods = {
        "Paper's recipe": 0.64,
        "Our default": 0.99,
        "Plain forest": 0.7,
        "Naive Bayes": 0.67,
    }
    accuracy = pd.DataFrame({"subject1": methods})
    by_home = pd.Series({"subject1": 1.0})
    counts = pd.DataFrame({"patterns": 36, "longest": 2}, ["subject1"])
    claims = study.build_claims(accuracy, by_home, by_home, counts, 0.8, True)
    first, naive_bayes, *_, count, length = claims
    assert (first["paper"], first["paper_method"], first["our_method"]) == (0.9938, 0.64, 0.99)
    assert first["verdict"] == naive_bayes["verdict"] == length["verdict"] == "not reproduced"
    assert count["verdict"] == "reproduced"
    other_support = study.build_claims(accuracy, by_home, by_home, counts, 0.5, True)
    other_home = study.build_claims(accuracy, by_home, by_home, counts, 0.8, False)
    assert other_support[-1]["verdict"] == other_home[0]["verdict"] == "can't be tested"
