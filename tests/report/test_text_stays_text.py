"""Users' labels are never taken for markup, formulas or paths."""

import csv
import io
from types import SimpleNamespace

import pytest

import bench
from bench.report.grid import Grid, GridCell, as_csv, as_markdown
from bench.report.latex import as_latex
from bench.tracking.opening import open_store
from tests.helpers import in_a_new_folder

pytestmark = pytest.mark.slow

HOSTILE = "=1+1' OR '1'='1 <script>alert(1)</script> $\\frac{a}_%&# | *b*"
GRID = Grid("A & B", ["name", "value"], [[HOSTILE, GridCell("-0.5", marks="ab", strong=True)]])


def test_csv_escapes():
    assert list(csv.reader(io.StringIO(as_csv(GRID))))[1] == ["'" + HOSTILE, "-0.5"]


def test_markdown_escapes():
    assert r"\<script>alert(1)\</script> \$\\frac{a}\_%&# \| \*b\* | **-0.5** ^ab" in as_markdown(GRID)


def test_latex_escapes():
    assert r"\$\textbackslash{}frac\{a\}\_\%\&\# \textbar{}" in as_latex(GRID)
    assert r"\textbf{-0.5}\textsuperscript{ab} \\" in as_latex(GRID) and r"\toprule" in as_latex(GRID)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, empty_workspace):
    """A comparison whose model and data set have hostile labels, with its runs and its report."""
    with in_a_new_folder(tmp_path_factory, empty_workspace) as folder:
        algorithms = [{"name": "ease", "label": HOSTILE}, "popularity"]
        dataset = {"path": "ratings.csv", "label": "../" + HOSTILE}
        comparison = bench.compare(dataset=dataset, algorithms=algorithms, metrics="ndcg")
        with open_store("results") as store:
            runs = store.search()
        report = bench.write_report(export=["latex", "svg", "pdf"])
        return SimpleNamespace(workspace=folder / "results", comparison=comparison, runs=runs, report=report)


def test_a_label_passes_through_mlflow(labelled):
    assert labelled.comparison.results["algorithm"][0] == HOSTILE
    assert HOSTILE in [run.tags.get("label") for run in labelled.runs]


def test_a_label_is_no_formula_in_the_results_file(labelled):
    assert (labelled.comparison.folder / "results.csv").read_text().splitlines()[1].startswith("'=1+1")


def test_a_label_is_no_script_on_the_page(labelled):
    page = labelled.report.path.read_text()
    assert "<script>alert" not in page and "&lt;script&gt;" in page


def test_every_format_is_exported(labelled):
    assert {path.suffix for path in labelled.report.exports} == {".tex", ".svg", ".pdf"}
    assert r"\textsuperscript{b}" in labelled.report.exports[0].read_text()


def test_a_label_leads_no_export_out_of_its_folder(labelled):
    assert {path.parent for path in labelled.report.exports} == {(labelled.workspace / "export").resolve()}
