import json
from pathlib import Path

import pytest

from bench.support.errors import InputError
from perf.parity import largest_gap
from tests.helpers import score

RECORDED = json.loads(Path(__file__).with_name("library_values.json").read_text())


def renamed(values):
    """The authors' names as ours."""
    return {
        name.replace("_at_k", "").replace("rsquared", "r2").replace("exp_var", "explained_variance"): value
        for name, value in values.items()
    }


def on_reference(outside, name, **options):
    """The metrics of one of the authors' files of lists or predictions."""
    folder = outside / "reference"
    given = {"lists" if "top10" in name else "predictions": str(folder / name)}
    values = score(str(folder / "ml100k_test.csv"), train=str(folder / "ml100k_train.csv"), **given, **options)
    return {label.removesuffix("@10"): value for label, value in values.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ml100k_sar_top10.csv", "ml100k_bpr_top10.csv", "ml100k_svd_predictions.csv"])
def test_the_paper_convention_gives_the_authors_values(outside, name):
    theirs = json.loads((outside / "reference/metrics_as_in_the_tables.json").read_text())[name]
    values = on_reference(outside, name, convention="paper")
    assert values == pytest.approx(renamed(theirs), abs=1e-9)


def test_the_standard_convention_gives_the_printed_formulas(outside):
    values = on_reference(outside, "ml100k_sar_top10.csv")
    expected = {"mrr": 0.6434, "arhr": 1.1806, "average_precision": 0.3406, "average_recall": 0.1854}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=5e-5)


def test_the_quirks_of_the_tables_by_hand():
    truth = {"0": "A B", "2": "A B C D", "3": "A", "5": "A"}
    lists = {"0": "A x B", "2": "x A y", "3": "x y A", "5": "x"}
    values = score(truth, lists, k=3, convention="paper")
    assert values["mrr@3"] == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)
    assert values["arhr@3"] == pytest.approx((1 + 1 / 3 + 1 / 2 + 1 / 3) / 4)
    assert values["average_precision@3"] == pytest.approx((1 / 2 + 0 + 0) / 3)
    # Hit 0 gets 2 hits / 2 rows. Hit 2 gets the 1 hit of user 2 / the 1 row of the third user with a hit.
    assert values["average_recall@3"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["convention"])
def test_values_that_the_libraries_gave(case):
    assert largest_gap(case["convention"], case, case["values"]) < 1e-9


def test_a_metric_that_a_library_lacks_is_not_invented():
    assert "mrr@10" not in score({"u": "A"}, {"u": "A"}, convention="recommenders")


def test_naming_a_metric_that_a_library_lacks_is_an_error():
    with pytest.raises(InputError, match="recommenders has no mrr"):
        score({"u": "A"}, {"u": "A"}, convention="recommenders", metrics="mrr")


def test_metrics_that_need_more_than_lists_say_so():
    with pytest.raises(InputError, match="auc needs scores for all candidates, beyond the given lists"):
        score({"u": "A"}, {"u": "A"}, metrics="auc")


def test_trec_files():
    Path("qrels").write_text("q1 0 d1 2\nq1 0 d2 0\nq1\t0\td3 1\n")
    Path("run").write_text("q1 Q0 d2 1 9.5 mine\nq1 Q0 d3 2 3 mine\nq1 Q0 d1 3 1 mine\n")
    assert score("qrels", "run")["mrr@10"] == 0.5
    assert score("qrels", "run", convention="trec_eval")["ndcg@10"] == pytest.approx((0.63093 + 1) / 2.63093, abs=1e-5)
