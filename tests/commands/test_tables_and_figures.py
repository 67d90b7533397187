"""What `report` gives for a paper."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from matplotlib.axes import Axes

import bench
from tests.commands.shared import SMALL
from tests.helpers import MOST_RATED, generated_ratings, in_a_new_folder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exports(tmp_path_factory, empty_workspace):
    """Of a study on two data sets whose labels hold LaTeX's special characters."""
    datasets = [{"path": "ratings.csv", "label": "50% of $A_1"}, {"path": generated_ratings(seed=1), "label": "B & co"}]
    models, metrics = ["ease", "my_model.py:MostRated"], ["recall", "ndcg", "map"]
    with in_a_new_folder(tmp_path_factory, empty_workspace):
        bench.compare(relevance_threshold=4, datasets=datasets, algorithms=models, metrics=metrics, seeds=1)
        table = {"metrics": "ndcg@10", "digits": 3, "label": "tab:main"}
        return [path.resolve() for path in bench.write_report(export=["latex", "pdf"], table=table).exports]


@pytest.fixture
def table(exports):
    (path,) = (path for path in exports if path.name.endswith("-table.tex"))
    return path.read_text()


def test_the_table_follows_its_settings(table):
    assert "Model & nDCG@10 & nDCG@10" in table
    assert r"\label{tab:main}" in table
    assert re.search(r"\(a\) ease & \\textbf\{0\.\d{3}\}\\textsuperscript\{b\}", table)


@pytest.mark.parametrize("phrase", ["Split per", "Bold is", "relevant from a rating of 4"])
def test_the_caption_explains_the_table(table, phrase):
    assert phrase in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the path")
def test_the_table_compiles(table):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(preamble + table + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    compiled = subprocess.run(command, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stdout


def test_figures_have_no_type_3_fonts(exports):
    figures = [path for path in exports if path.suffix == ".pdf"]
    assert any("differences" in path.name for path in figures)
    assert not any(b"/Type3" in path.read_bytes() for path in figures)


@pytest.fixture
def drawn_lines(workspace, monkeypatch):
    """The x and y values of every line that is drawn."""
    lines, plot = [], Axes.plot

    def noting_plot(axes, x, y, *format_string, **style):
        if isinstance(x, list | tuple):
            lines.append((list(x), list(y)))
        return plot(axes, x, y, *format_string, **style)

    monkeypatch.setattr(Axes, "plot", noting_plot)
    return lines


def test_the_plot_against_k_shows_the_mean_of_the_seeds(drawn_lines):
    mean = bench.compare(algorithms=["random", "popularity"], seeds=3, **SMALL).results["mean"][0]
    at_ten = [y[3] for x, y in drawn_lines if x[:4] == [1, 2, 5, 10]]
    assert pytest.approx(mean) in at_ten


def test_learning_curves_keep_their_values(drawn_lines):
    logging = "train, log):\n        log(1, loss=800), log(2, loss=750), log(3, loss=740)"
    Path("my_model.py").write_text(MOST_RATED.replace("train):", logging))
    bench.compare(algorithms=["my_model.py:MostRated", "ease"], seeds=1, **SMALL)
    assert [800, 750, 740] in [y for _, y in drawn_lines]


def test_figures_name_their_data(workspace):
    bench.compare(algorithms=["popularity", "ease"], seeds=1, **SMALL)
    figures = bench.write_report(export="svg").exports
    assert figures
    assert all("ratings.csv" in Path(path).read_text() for path in figures)
