"""Ranking metrics from the real libraries. It runs in their environments: cases in, values out, as JSON."""

import json
import sys
import warnings

import pandas as pd


def _ranked(lists: pd.DataFrame) -> pd.DataFrame:
    """These libraries take ranks and leave ties to the caller."""
    ordered = lists.sort_values(["user", "score", "item"], ascending=[True, False, True])
    return ordered.assign(rank=ordered.groupby("user").cumcount() + 1)


def recommenders(truth: pd.DataFrame, lists: pd.DataFrame, k: int) -> dict[str, float]:
    from recommenders.evaluation import python_evaluation as library

    columns = {"col_user": "user", "col_item": "item", "col_prediction": "score", "col_rating": "rating"}
    frames = truth[["user", "item"]].assign(rating=1.0), lists
    values = {
        f"{name}@{k}": getattr(library, f"{name}_at_k")(*frames, k=k, **columns)
        for name in ("precision", "recall", "ndcg", "map")
    }
    return values | {"r_precision": library.r_precision_at_k(*frames, k=k, **columns)}


def rectools(truth: pd.DataFrame, lists: pd.DataFrame, k: int) -> dict[str, float]:
    from rectools import metrics as library

    classes = {
        "precision": "Precision",
        "recall": "Recall",
        "ndcg": "NDCG",
        "map": "MAP",
        "mrr": "MRR",
        "f1": "F1Beta",
        "hit_rate": "HitRate",
    }
    metrics = {f"{name}@{k}": getattr(library, class_name)(k) for name, class_name in classes.items()}
    metrics[f"f_beta@{k}"] = library.F1Beta(k, beta=0.5)
    names = {"user": "user_id", "item": "item_id"}
    return library.calc_metrics(metrics, _ranked(lists).rename(columns=names), truth.rename(columns=names))


def lenskit(truth: pd.DataFrame, lists: pd.DataFrame, k: int) -> dict[str, float]:
    from lenskit.data import ItemListCollection
    from lenskit.metrics import MeasurementCollector
    from lenskit.metrics import ranking as library

    def collection(frame: pd.DataFrame) -> ItemListCollection:
        return ItemListCollection.from_df(frame.rename(columns={"user": "user_id", "item": "item_id"}), ["user_id"])

    classes = {
        "precision": "Precision",
        "recall": "Recall",
        "ndcg": "NDCG",
        "map": "AveragePrecision",
        "mrr": "RecipRank",
        "hit_rate": "Hit",
    }
    values = {}
    for name, class_name in classes.items():
        # Its AveragePrecision raises on a list without test items.
        judged = lists[lists["user"].isin(truth["user"])] if name == "map" else lists
        collector = MeasurementCollector()
        collector.add_metric(getattr(library, class_name)(k), name)
        summary = collector.measure_run(
            collection(_ranked(judged)), collection(truth[["user", "item"]])
        ).summary_metrics
        values[f"{name}@{k}"] = summary[f"{name}.mean"]
    return values


def trec_eval(truth: pd.DataFrame, lists: pd.DataFrame, k: int) -> dict[str, float]:
    import pytrec_eval

    def nested(frame: pd.DataFrame, column: str) -> dict[str, dict[str, float]]:
        return {
            str(user): dict(zip(map(str, rows["item"]), rows[column].tolist(), strict=True))
            for user, rows in frame.groupby("user")
        }

    def mean(measure: str, run: dict[str, dict[str, float]]) -> float:
        topics = pytrec_eval.RelevanceEvaluator(qrels, {measure}).evaluate(run).values()
        return sum(topic[measure] for topic in topics) / len(topics)

    def top_k(scores: dict[str, float]) -> dict[str, float]:
        best_first = sorted(scores, key=lambda item: (scores[item], item), reverse=True)
        return {item: scores[item] for item in best_first[:k]}

    qrels = nested(truth if "relevance" in truth else truth.assign(relevance=1), "relevance")
    run = nested(lists, "score")
    names = {"precision": "P", "recall": "recall", "ndcg": "ndcg_cut", "map": "map_cut", "hit_rate": "success"}
    # recip_rank has no cut-off of its own, so the run is cut, as by trec_eval -M.
    cut = {user: top_k(scores) for user, scores in run.items()}
    values = {f"{name}@{k}": mean(f"{measure}_{k}", run) for name, measure in names.items()}
    return values | {f"mrr@{k}": mean("recip_rank", cut), "r_precision": mean("Rprec", run)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compute = globals()[sys.argv[1]]
    cases = json.load(sys.stdin)
    results = [compute(pd.DataFrame(case["truth"]), pd.DataFrame(case["lists"]), case["k"]) for case in cases]
    print(json.dumps([{name: float(value) for name, value in values.items()} for values in results]))
