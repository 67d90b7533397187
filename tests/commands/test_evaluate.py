import pytest
from scipy import stats

import bench
from tests.helpers import generated_ratings, pairs

pytestmark = pytest.mark.usefixtures("workspace")

TRUTH = pairs({str(user): "A" for user in range(6)})


def right_at_first_place(users):
    """Lists for six users. The others have their relevant item at second place."""
    return pairs({str(user): "A B" if user < users else "B A" for user in range(6)}, "rank")


@pytest.mark.slow
def test_labelled_files_get_the_paired_t_test():
    files = {"mine": right_at_first_place(5), "theirs": right_at_first_place(1)}
    (test,) = bench.evaluate(truth=TRUTH, recommendations=files, metrics="mrr").comparison.tests.itertuples()
    assert (test.a, test.wins, test.ties, test.losses) == ("mine", 4, 2, 0)
    assert test.p == pytest.approx(stats.ttest_1samp([0, 0.5, 0.5, 0.5, 0.5, 0], 0).pvalue)


def test_all_conventions_stand_side_by_side():
    conventions = bench.evaluate(truth=TRUTH, recommendations=right_at_first_place(5), convention="all").conventions
    assert conventions.loc["precision@10", ["standard", "lenskit"]].tolist() == pytest.approx([0.1, 0.5])


def test_lists_too_short_for_r_precision_are_counted(capsys):
    truth, lists = pairs({"u": "A B C", "v": "A"}), pairs({"u": "A B", "v": "A B"}, "rank")
    result = bench.evaluate(truth=truth, recommendations=lists, metrics="r_precision", k=2)
    assert result.counts["lists_short_for_r_precision"] == 1
    assert "lower bound" in capsys.readouterr().err


def test_test_rows_in_train_are_not_blamed_on_the_lists(capsys):
    bench.evaluate(truth=pairs({"u": "A B"}), train=pairs({"u": "A B C"}), recommendations=pairs({"u": "A B"}, "rank"))
    error = capsys.readouterr().err
    assert "are also in train" in error
    assert "were seen in training" not in error


def test_conventions_that_all_lack_the_metric(cli):
    generated_ratings().rename(columns={"rating": "prediction"}).to_csv("predicted.csv", index=False)
    arguments = ("truth=ratings.csv", "predictions=predicted.csv", "convention=[lenskit,rectools]", "metrics=rmse")
    assert "None of the conventions" in cli("evaluate", *arguments, status=2).err
