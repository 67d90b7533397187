"""Comparisons' folders that release 0.2.0 stored, on generated data, with copy_data=true."""

import shutil
from pathlib import Path

import pytest

import bench
from bench.papers.upgrades import upgraded_table


@pytest.fixture
def reproduced(workspace):
    shutil.unpack_archive(Path(__file__).with_name("comparisons-0.2.tar.xz"), "stored")
    return lambda folder: bench.reproduce(paper=f"stored/{folder}/paper.yaml", executor="serial").cells


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder", ["default", "kfold", "seeded-ties", "next-item", "shared-hash", "new-users", "near-splits", "files"]
)
def test_a_stored_comparison_gives_its_digits(reproduced, folder):
    assert set(reproduced(folder)["verdict"]) == {"exact"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("later-repeats", "merged repeated pairs before it cut in time"),
        ("random-validation", "drew the validation rows at random"),
        ("copies", "counted 9 test rows that are copies of a known row"),
    ],
)
def test_a_comparison_on_a_wrong_split_says_why_it_is_not_comparable(reproduced, folder, reason):
    (cell,) = reproduced(folder).itertuples()
    assert cell.verdict == "not-comparable" and reason in cell.reason and cell.value > 0


def test_a_table_with_todays_keys_is_left_alone_whatever_release_it_names():
    table = {"split": {"name": "kfold", "shuffle_train": True}, "ties": None}
    assert upgraded_table(table, {"recsys-bench": "0.2.0"}) == table
