import gzip
import hashlib
import json
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.data.sources import amazon
from tests.commands.shared import products
from tests.helpers import generated_ratings

pytestmark = pytest.mark.slow


def verdicts(document, **where):
    return {cell["verdict"] for cell in document["cells"] if where.items() <= cell.items()}


def test_from_real_files_to_exact_tables(real_data, cli, workspace):
    arguments = ("reproduce", "datasets=[ml-100k]", "algorithms=[als,sar,svd]", "strict=true")
    first = cli(*arguments)
    assert "will train" in first.err and "## Table 9" in first.out and "0 differs" in first.out
    again = cli(*arguments, "format=json").json
    assert (len(again["cells"]), again["trained"]) == (5 + 12 + 23, 0)
    assert verdicts(again, subject="sar") == verdicts(again, subject="svd") == {"exact"}
    assert [cell["verdict"] for cell in again["cells"][:5]] == ["exact", "within-noise", "exact", "exact", "exact"]
    assert [(cell["verdict"], cell["value"] > 0) for cell in again["unprinted"]] == [(None, True)] * 4
    r2, explained = (
        cell for cell in again["cells"] if cell["subject"] == "als" and cell["metric"] in ("r2", "explained_variance")
    )
    assert r2["value"] == explained["standard"] > explained["value"] == r2["standard"]
    assert ",standard,0.0681,0.6434,0.1965," in (workspace / "tables/table-9.csv").read_text()


def test_other_timestamps_touch_only_sar(real_data, workspace, monkeypatch, tmp_path):
    Path("ml-100k").mkdir()
    rows = (real_data / "ml-100k/u.data").read_text().splitlines()
    Path("ml-100k/u.data").write_text("".join(row.rpartition("\t")[0] + "\t0\n" for row in rows))
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))
    document = bench.reproduce(tables=[9], algorithms=["sar", "svd"]).to_dict()
    assert (verdicts(document, subject="sar"), verdicts(document, subject="svd")) == ({"not-comparable"}, {"exact"})


@pytest.fixture
def stand_in(monkeypatch):
    """Generated ratings in the place of ML-100k."""
    Path("ml-100k").mkdir()
    generated_ratings().to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")


def test_generated_files_get_no_verdict(stand_in, cli, workspace):
    document = cli("reproduce", "algorithms=[als]", "format=json").json
    assert verdicts(document, dataset="ml-100k") == {"not-comparable"}
    assert "| not-comparable" in (workspace / "tables/table-8.md").read_text()


def test_missing_files_say_what_to_do(stand_in, cli):
    arguments = ("reproduce", "algorithms=[als,cosine]", "format=json")
    document = cli(*arguments).json
    assert verdicts(document, dataset="ml-1m") == {"not-run"}
    reasons = {cell["dataset"]: cell["reason"] for cell in document["cells"] if cell["value"] is None}
    assert "ml-10m.zip and put it in" in reasons["ml-10m"]
    assert "meta_Movies_and_TV.json.gz" in reasons["amazon-movies"]
    assert "dataset=amazon-photo" in reasons["amazon-movies"]
    assert "were not run" in cli(*arguments, "strict=true", status=1).err


def test_a_partial_reproduction_keeps_the_other_cells(stand_in, workspace):
    values = [bench.reproduce(tables=[9], algorithms=[name]).cells["value"][0] for name in ("sar", "svd")]
    for name in ("table-9.md", "cells.csv"):
        assert all(f"{value:.4f}"[:5] in (workspace / "tables" / name).read_text() for value in values)
    assert pd.read_csv(workspace / "tables/cells.csv")["value"].count() == 18


def test_fits_of_one_name_are_announced_once(stand_in, cli):
    assert "will train als (2 fits)\n" in cli("reproduce", "algorithms=[als]", "datasets=[ml-100k]").err


def test_nothing_to_run_is_a_failure(cli):
    finished = cli("reproduce", "tables=[5,6]", "format=json", status=1)
    assert [cell["verdict"] for cell in finished.json["cells"]] == ["not-run"] * 36


def test_tables_5_and_6_from_a_mirror_to_verdicts(mirror, cli, monkeypatch):
    of_2014 = [
        repr({"asin": asin, "title": "Generated", "related": {"also_bought": near}}) for asin, near in products()
    ]
    of_2018 = [json.dumps({"asin": asin, "title": "Generated", "also_buy": near}) for asin, near in products()]
    for name, lines in (("Electronics", of_2014), ("Movies_and_TV", of_2018)):
        (mirror / f"meta_{name}.json.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    # The generated file stands in for the publisher's, so that its cells are judged.
    checksum = hashlib.md5((mirror / "meta_Electronics.json.gz").read_bytes()).hexdigest()
    monkeypatch.setitem(amazon.CHECKSUMS, "meta_Electronics.json.gz", (186_594_679, checksum))
    finished = cli("reproduce", "tables=[5,6]", "format=json")
    cells = finished.json["cells"]
    assert "will download meta_Electronics.json.gz (187 MB)" in finished.err and len(cells) == 36
    assert verdicts(finished.json, table=5, metric="loss") == {"differs"} and all(cell["provisional"] for cell in cells)
    assert verdicts(finished.json, table=6) == {"not-comparable"} and "2018 release" in cells[-1]["reason"]
    euclidean = next(cell for cell in cells if (cell["subject"], cell["metric"]) == ("euclidean", "auc"))
    assert euclidean["standard"] == pytest.approx(1 - euclidean["value"]) and euclidean["standard"] > 0.6
    assert cli("similarity", "dataset=amazon-electronics", "format=json").json["reused"]
