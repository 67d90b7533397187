"""Files that spell one id in two ways are refused until the user chooses."""

import re
from pathlib import Path

import pytest

import bench
from tests.helpers import generated_ratings

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize("spelling", ["{}.0", "{:04d}"])
def test_ids_that_would_meet_but_for_their_spelling(cli, column, spelling):
    ratings = generated_ratings()
    train, test = ratings[::2], ratings[1::2]
    train.to_csv("train.csv", index=False)
    test.assign(**{column: test[column].map(spelling.format)}).to_csv("test.csv", index=False)
    lists = test[::2].assign(rank=1)
    run = ("run", "split=files", "split.train=train.csv", "split.test=test.csv", "metrics=ndcg", "format=json")
    assert re.search(f"The {column} '[0-9.]+' of .* and '[0-9.]+' of .*dataset.ids=numbers", cli(*run, status=2).err)
    clean = bench.run(split={"name": "files", "train": train, "test": test}, metrics="ndcg").metrics
    assert cli(*run, "dataset.ids=numbers").json["metrics"] == clean
    with pytest.raises(bench.InputError, match="ids=numbers"):
        bench.evaluate(truth="test.csv", recommendations=lists)
    as_numbers = bench.evaluate(truth="test.csv", recommendations=lists, ids="numbers")
    assert as_numbers.metrics == bench.evaluate(truth=test, recommendations=lists).metrics
    if column == "item":
        assert cli(*run, "dataset.ids=text").json["metrics"] == {"ndcg@10": 0}


def test_the_spelling_of_ids_in_every_other_pair_of_files(cli):
    Path("items.csv").write_text("item,genre\n3.0,a\n6.0,b\n")
    Path("edges.csv").write_text("source,target\n1,2.0\n2,3.0\n")
    Path("assigned.csv").write_text("user,variant\n01,a\n02,b\n")
    for arguments in (
        "run dataset=ratings.csv catalog=items.csv",
        "data dataset=edges dataset.path=edges.csv",
        "abtest path=ratings.csv assignments=assigned.csv outcomes=[rating]",
    ):
        assert "two spellings" in cli(*arguments.split(), status=2).err
