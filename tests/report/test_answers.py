"""Each number on the page leads to the runs and the formula behind it, and the page says what a reader asks first."""

import html
import re
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pandas as pd
import pytest

import bench
from bench.metrics.conventions import BY_NAME
from bench.metrics.departures import as_computed
from bench.metrics.registry import all_metrics
from bench.papers.cells import Cell
from bench.papers.order import Swap, printed_orders
from bench.protocols.wording import over_splits
from tests.helpers import MOST_RATED, generated_items, write
from tests.tracking.users import as_a_user, write_generated_ml_100k

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
slow = pytest.mark.slow


def page():
    """Its HTML, less the images."""
    return html.unescape(re.sub(r'src="data:[^"]+', "", bench.write_report().path.read_text()))


def links_of(text, label):
    return re.findall(rf'<a href="([^"]+)">(?:<b>)?{re.escape(label)}', text)


def paper(table, rows):
    header = "table,dataset,subject,metric,published,tolerance"
    write({"paper.yaml": f"title: T\npublished: p.csv\ntables: [{table}]\n", "p.csv": "\n".join([header, *rows])})
    return bench.reproduce(paper="paper.yaml")


@slow
def test_a_mean_over_folds_leads_to_all_its_runs(stored):
    table = (
        "{table: 1, datasets: [ratings.csv], split: {name: kfold, folds: 3}, splits: 3, seeds: 1, algorithms: [svd]}"
    )
    (value,) = paper(table, ["1,ratings.csv,svd,rmse,0.9,0.01"]).cells["value"]
    text, runs = page(), stored(kind="evaluation")
    (link,) = links_of(text, f"{value:.4f}")
    behind = text.partition(f'id="{link[1:]}"')[2].partition("</table>")[0]
    assert value == fmean(run.metrics["rmse"] for run in runs)
    assert all(run.run_id in behind and f"{run.metrics['rmse']:.4f}" in behind for run in runs)
    assert "fold=0 to 2" in text and "ranked among" not in text


@slow
def test_a_cell_shows_its_gap_and_tolerance(workspace):
    table = "{table: 1, datasets: [ratings.csv], algorithms: [ease, popularity]}"
    cells = paper(
        table, ["1,ratings.csv,ease,ndcg@10,0.1000,0.02", "1,ratings.csv,popularity,ndcg@10,0.9000,0.03"]
    ).cells
    lines = pd.read_csv(next(workspace.glob("tables/*/table-1.csv")), index_col=1, dtype=str)
    assert lines.loc["gap", "ease"] == f"{cells['value'][0] - 0.1:+.4f}" and lines.loc["tolerance", "ease"] == "0.0200"
    assert "the paper has popularity above ease, and we do not" in page()


def test_the_printed_order_is_judged_pair_by_pair():
    values = {"a": (0.30, 0.29), "b": (0.29, 0.30), "c": (0.10, 0.295), "d": (0.10, 0.05)}
    cells = [Cell(1, "data", name, "ndcg@10", *pair, 0.01, "differs") for name, pair in values.items()]
    cells.append(Cell(1, "data", "e", "ndcg@10", 0.9, 0.0, 0.01, "not-comparable"))
    (order,) = printed_orders(cells)
    assert order.swaps == (Swap("a", "b", is_close=True), Swap("a", "c", is_close=False)) and not order.holds


@slow
def test_a_metric_leads_to_the_formula_that_gave_its_values(workspace, monkeypatch):
    write_generated_ml_100k()
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    bench.reproduce(tables=[7], datasets=["ml-100k"])
    text = page()
    (link,) = set(links_of(text, "novelty@10"))
    definition = text.partition(f'id="{link[1:]}"')[2].partition("</dd>")[0]
    assert "in bits" in definition and "0 to 1" not in definition
    assert "`recsys-bench reproduce paper=jadon2023` makes it" in text


@pytest.mark.parametrize("convention", BY_NAME)
def test_a_convention_describes_just_the_metrics_that_it_changes(convention):
    for name, function in BY_NAME[convention].functions.items():
        is_standard = function is BY_NAME["standard"].functions[name]
        assert (as_computed(all_metrics()[name], convention) == all_metrics()[name]) == is_standard, name


def test_numbers_that_vary_between_splits_become_ranges():
    protocols = [f"Split kfold (folds=12, fold={fold}); {rows} rows" for fold, rows in ((9, "998"), (10, "1,002"))]
    assert (
        over_splits(protocols) == "Split kfold (folds=12, fold=9 to 10); 998 to 1,002 rows; the mean of 2 such splits"
    )


def experiment(sizes, rates):
    generator = np.random.default_rng(0)
    variant = np.repeat(["control", "new"], sizes)
    columns = {name: generator.random(len(variant)) < np.repeat(pair, sizes) for name, pair in rates.items()}
    return pd.DataFrame({"user": range(len(variant)), "variant": variant, **columns})


@slow
def test_a_mismatch_of_sizes_opens_an_ab_test(workspace):
    result = bench.abtest(path=experiment([2000, 1200], {"click": (0.1, 0.2)}), outcomes=["ctr"])
    first_sentence = next(line for line in str(result).splitlines() if line.startswith("- "))
    assert first_sentence.startswith("- Do not trust this test") and "= <" not in str(result)
    assert page().index("Do not trust this test") < page().index("is better than")


@slow
def test_an_ab_test_tells_better_from_worse(workspace):
    log = experiment([3000, 3000], {"click": (0.2, 0.1), "churn@7": (0.4, 0.2), "scrolled": (0.2, 0.4)})
    text = str(bench.abtest(path=log, outcomes=["ctr", "churn@7", "scrolled"]))
    assert "new is better than control on churn@7 (-" in text and "new is worse than control on ctr (-" in text
    assert "new is higher than control on scrolled (+" in text


@slow
def test_every_run_of_a_sweep_is_plotted(cli):
    cli("run", "-m", "dataset=ratings.csv", "algorithm=ease", "algorithm.regularization=1,1000")
    plot = next(
        path for path in bench.write_report(export=["svg"]).exports if "ndcg-against-k" in path.name
    ).read_text()
    assert "regularization=1.0" in plot or "regularization=1)" in plot
    assert "regularization=1000" in plot


@slow
def test_an_edited_plugin_is_told_apart_by_its_code(stored):
    for source in (MOST_RATED, MOST_RATED.replace("self.counts =", "self.counts = -1 *")):
        write({"my_model.py": source})
        bench.run(algorithm="my_model.py:MostRated", **SMALL)
    codes, text = {run.tags["code"] for run in stored(kind="evaluation")}, page()
    assert len(codes) == 2 and all(f"(code={code})" in text for code in codes)


@slow
def test_a_failed_run_is_on_the_page(cli):
    write({"my_model.py": MOST_RATED.replace("self.counts =", "self.counts = 1 / 0 *")})
    cli("run", "dataset=ratings.csv", "algorithm=my_model.py:MostRated", status=1)
    assert "1 run failed" in page() and "ZeroDivisionError" in page()


@slow
def test_the_runs_of_a_deleted_comparison_stay_on_the_page(workspace):
    comparison = bench.compare(algorithms=["ease", "popularity"], **SMALL)
    with as_a_user() as client:
        client.delete_run(comparison.run_id)
    text = page()
    assert "A comparison was deleted, and 2 of its runs are left" in text
    assert all(f"{mean:.4f}" in text for mean in comparison.results["mean"])


@slow
def test_a_comparison_leads_to_its_runs_files_and_lists(workspace):
    generated_items().to_csv("items.csv", index=False)
    algorithms = [{"name": "ease", "label": "w/o user attrs"}, "random"]
    comparison = bench.compare("dataset.items=items.csv", algorithms=algorithms, seeds=2, **SMALL)
    text, (ease, random) = page(), comparison.to_dict()["algorithms"]
    mean = comparison.results["mean"]
    assert ease["run_ids"][0] in links_of(text, f"{mean[0]:.4f} [")[0]
    anchor = links_of(text, f"{mean[1]:.4f} [")[0].removeprefix("#")
    assert f'id="{anchor}"' in text and all(run in text for run in random["run_ids"])
    assert (workspace / links_of(text, "tests.csv")[0]).read_text().startswith("dataset,")
    assert links_of(text, "ndcg@10")[0] == "#metric-ndcg" and 'id="metric-ndcg"' in text
    lists = bench.run("dataset.items=items.csv", algorithm="ease", **SMALL).recommendations
    title = generated_items().set_index("item")["title"][int(lists["item"][0])]
    assert title in text.partition("Sample recommendations")[2].partition("</tr>\n<tr")[0]
    differences = next(path for path in bench.write_report(export=["svg"]).exports if "differences" in path.name)
    assert "w/o user attrs - random" in differences.read_text()
    assert f"**{mean[0]:.4f}" in (comparison.folder / "comparison.md").read_text()


@slow
def test_a_tuning_marks_its_best_trial_and_leads_to_its_test(stored):
    tuned = bench.tune(algorithm="ease", trials=4, **SMALL)
    best, text, (study,) = tuned.trials["value"].idxmax(), page(), stored(kind="study")
    assert f"{best} (best)" in text and tuned.run_id in links_of(text, "The test of its best settings")[0]
    (trial,) = stored(kind="evaluation", trial=str(best))
    with as_a_user() as client:
        assert trial.run_id in client.get_run(study.run_id).data.tags["mlflow.note.content"]


@slow
def test_mlflow_keeps_sampled_and_unusual_runs_apart(workspace):
    plain = bench.run(algorithm="my_model.py:MostRated", **SMALL)
    sampled = bench.run("candidates.count=5", algorithm="ease", candidates="uniform", **SMALL)
    other = bench.run("split.seed=1", algorithm={"name": "ease", "regularization": 3}, convention="paper", **SMALL)
    with as_a_user() as client:
        plain_run, sampled_run, other_run = (client.get_run(result.run_id) for result in (plain, sampled, other))
        ours = [experiment for experiment in client.search_experiments() if experiment.name != "Default"]
    assert "ndcg_at_10" not in sampled_run.data.metrics and sampled_run.info.run_name.startswith("[sampled] ease")
    assert sampled_run.data.metrics["sampled/ndcg_at_10"] == sampled.metrics["ndcg@10"]
    assert sampled.metrics["ndcg@10"] in bench.runs(metrics="ndcg@10")["ndcg@10"].tolist()
    assert other_run.info.run_name == "[paper] ease on ratings.csv (regularization=3, split.seed=1)"
    assert plain_run.data.tags["algorithm"] == "MostRated"
    assert ours and all(experiment.tags["mlflow.note.content"] for experiment in ours)


@slow
def test_the_table_for_a_paper(stored):
    metrics = ["ndcg", "map", "recall"]
    comparison = bench.compare(
        dataset="ratings.csv", algorithms=["ease", "popularity", "random"], metrics=metrics, k=[5, 10], seeds=3
    )
    exports = bench.write_report(export=["latex"], table={"model": "popularity"}).exports
    assert sorted(path.name for path in exports) == [
        "comparison-ease-popularity-random-on-ratings-csv-table.tex",
        "comparison-ease-popularity-random-on-ratings-csv.tex",
    ]
    table = next(path for path in exports if path.name.endswith("-table.tex")).read_text()
    ndcg = comparison.results.query("metric == 'ndcg@5'").set_index("algorithm")["mean"]
    by_seed = [run.metrics["ndcg@5"] for run in stored(kind="evaluation", algorithm="random")]
    assert "Model & nDCG@5 & Recall@5" in table and f"\\underline{{{ndcg.nlargest(2).iloc[1]:.4f}}}" in table
    assert f"$\\pm$ {stdev(by_seed):.4f}" in table
    assert f"Improvement of popularity & ${100 * (ndcg['popularity'] / ndcg['ease'] - 1):+.1f}\\%$" in table
    assert "best over runner-up" in Path(comparison.folder, "table.tex").read_text()


@slow
def test_a_metric_may_be_spelt_as_papers_print_it(workspace):
    assert list(bench.run(dataset="ratings.csv", metrics=["HR@20", "NDCG@5"]).metrics) == ["hit_rate@20", "ndcg@5"]
