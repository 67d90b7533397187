import csv
import io
from pathlib import Path

import bench
from bench.report.grid import Grid, GridCell, as_csv, as_markdown
from bench.report.latex import as_latex

HOSTILE = "=1+1' OR '1'='1 <script>alert(1)</script> $\\frac{a}_%&# | *b*"


def test_each_format_escapes():
    grid = Grid("A & B", ["name", "value"], [[HOSTILE, GridCell("-0.5", marks="ab", strong=True)]])
    assert list(csv.reader(io.StringIO(as_csv(grid))))[1] == ["'" + HOSTILE, "-0.5"]
    assert r"\<script>alert(1)\</script> \$\\frac{a}\_%&# \| \*b\* | -0.5 ^ab" in as_markdown(grid)
    assert r"\$\textbackslash{}frac\{a\}\_\%\&\# \textbar{}" in as_latex(grid)
    assert r"\textbf{-0.5}\textsuperscript{ab} \\" in as_latex(grid) and r"\toprule" in as_latex(grid)


def test_labels_pass_through_mlflow_the_page_and_the_exports(workspace, stored):
    algorithms = [{"name": "ease", "label": HOSTILE}, "popularity"]
    result = bench.compare(
        dataset={"path": "ratings.csv", "label": "../" + HOSTILE}, algorithms=algorithms, metrics="ndcg"
    )
    assert result.results["algorithm"][0] == HOSTILE in [record.tags.get("label") for record in stored()]
    assert (result.folder / "results.csv").read_text().splitlines()[1].startswith("'=1+1")
    report = bench.write_report(export=["latex", "svg", "pdf"])
    assert "<script>alert" not in report.path.read_text() and "&lt;script&gt;" in report.path.read_text()
    assert {path.suffix for path in report.exports} == {".tex", ".svg", ".pdf"}
    assert {path.parent for path in report.exports} == {Path("results/export").resolve()}
    assert r"\textsuperscript{b}" in report.exports[0].read_text()
