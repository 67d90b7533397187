"""Workspaces of earlier releases open whole.

Each archive holds what a release stored for generated data, under MLflow 3.18, with its folder's path made neutral.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.tracking.opening import open_store
from tests.tracking.users import as_a_user, edit_every_tag, read_only, shown_by_report, skip_the_reports_plots

pytestmark = pytest.mark.slow

EVERY_COMMAND = "workspace-0.2.0"


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    skip_the_reports_plots(monkeypatch)


def unpack(archive, folder="results"):
    shutil.unpack_archive(Path(__file__).with_name(f"{archive}.tar.xz"), folder)


def edit_database(*statements):
    """As a user of the earlier release would have, before this one first opens the workspace."""
    with closing(sqlite3.connect("results/mlflow.db")) as database, database:
        for statement in statements:
            database.execute(statement)


def test_a_workspace_of_format_1_opens_whole():
    unpack("workspace-1")
    with open_store("results") as store:
        records = store.search()
        assert len(records) == 17 and all(store.artifacts(record) for record in records)
    (run,) = (record for record in records if record.name == "als, seed 42 on ratings.csv" and record.metrics)
    assert run.metrics == {"ndcg@10": pytest.approx(0.806281, abs=1e-6)}


def test_a_workspace_of_format_1_is_in_the_report():
    unpack("workspace-1")
    (run_id,) = bench.runs(kind="evaluation").query("name == 'als, seed 42 on ratings.csv'")["run_id"]
    page = bench.write_report().path.read_text()
    for part in (
        run_id,
        "Comparison: ease, popularity",
        "Lifts over 0",
        "Similarity measures",
        'class=" verdict not-comparable"',
    ):
        assert part in page


def test_every_run_keeps_what_it_was_given():
    unpack(EVERY_COMMAND)
    with closing(sqlite3.connect("results/mlflow.db")) as database:
        given = set(database.execute("SELECT run_uuid, key, value FROM tags WHERE key NOT LIKE 'mlflow.%'"))
    with open_store("results") as store:
        records = store.search()
        assert len(records) == 28 and all(store.artifacts(record) for record in records)
    assert given <= {(record.run_id, *tag) for record in records for tag in record.tags.items()}


def test_the_report_has_the_earlier_values():
    unpack(EVERY_COMMAND)
    columns = ["table", "subject", "metric", "value", "standard", "run_id"]
    before = pd.read_csv("results/tables/cells.csv")[columns].dropna()
    page = bench.write_report().path.read_text()
    pd.testing.assert_frame_equal(pd.read_csv("results/tables/cells.csv")[columns].dropna(), before)
    assert len(before) == 9
    for part in ("Comparison: ease, popularity, MostRated", "The best of 2 trials", "Lifts over 0", "0.7461"):
        assert part in page


def test_edits_after_the_upgrade_change_nothing():
    unpack(EVERY_COMMAND)
    before = shown_by_report()
    with as_a_user() as client:
        edit_every_tag(client, "9")
    assert shown_by_report() == before


def test_edits_before_the_upgrade_change_nothing_that_can_be_told():
    unpack(EVERY_COMMAND)
    before = shown_by_report()
    shutil.rmtree("results")
    unpack(EVERY_COMMAND)
    edit_database(
        "UPDATE experiments SET name = 'mine ' || experiment_id WHERE experiment_id > 0",
        "INSERT OR IGNORE INTO tags (key, value, run_uuid) SELECT 'table', '9', run_uuid FROM runs",
        "UPDATE tags SET value = 'good' WHERE key IN ('kind', 'seed', 'convention', 'fit_run_id', 'files')",
        "UPDATE tags SET value = 'mine' WHERE key = 'dataset' AND run_uuid IN (SELECT destination_id FROM inputs)",
        "UPDATE tags SET value = '8' WHERE key = 'table' "
        "AND run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'draw')",
        "DELETE FROM tags WHERE key IN ('artifacts', 'subject', 'direction')",
    )
    assert shown_by_report() == before


def test_a_comparison_whose_checksums_were_cut_is_in_the_report():
    """It has 25 data sets. Its plots were replaced by blank ones, to keep the archive small."""
    unpack("workspace-0.2.0-cut-tag")
    page = bench.write_report().path.read_text()
    results = pd.read_csv(next(Path("results/comparisons").glob("*/results.csv")))
    assert results["dataset"].nunique() == 25 and "Comparison: popularity, random" in page
    assert all(f"{mean:.4f}" in page for mean in results["mean"])


def test_an_earlier_workspace_that_is_read_only_lists_its_runs():
    unpack(EVERY_COMMAND)
    with read_only("results") as run:
        listed = run("runs", "format=json")
    assert listed.returncode == 0, listed.stderr
    runs = json.loads(listed.stdout)["runs"]
    assert len(runs) == 28 and all(row["bytes"] for row in runs)
