"""Programs and workspaces of earlier releases keep working."""

import json
import shutil
from pathlib import Path

import pytest

import bench
from bench.tracking.opening import open_store
from tests.compatibility.surface import SNAPSHOT, run_every_job, surface


def test_nothing_public_has_gone_and_nothing_is_unlisted(workspace, monkeypatch):
    monkeypatch.setenv("RECSYS_BENCH_DATA", "generated")
    assert surface(run_every_job()) == json.loads(SNAPSHOT.read_text())


def test_a_workspace_of_format_1_opens_whole():
    """It holds what `run_every_job` stored, on generated data."""
    shutil.unpack_archive(Path(__file__).with_name("workspace-1.tar.xz"), "results")
    with open_store("results") as store:
        records = store.search()
        assert len(records) == 17 and all(store.artifacts(record) for record in records)
    (run,) = (record for record in records if record.name == "als, seed 42 on ratings.csv" and record.metrics)
    assert run.metrics == {"ndcg@10": pytest.approx(0.806281, abs=1e-6)}
    page = bench.write_report().path.read_text()
    for part in (
        run.run_id,
        "Comparison: ease, popularity",
        "Lifts over 0",
        "Similarity measures",
        'class=" verdict not-comparable"',
    ):
        assert part in page
