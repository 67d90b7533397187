"""Sampled candidates, histories, several splits and refitting."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bench
from bench.commands.run import RunSettings
from bench.config.composer import Composer
from bench.fitting.fit_task import FitTask
from bench.protocols import splits as splits_package
from bench.protocols.split import pair_mask
from bench.support.validating import typed
from bench.tracking.opening import open_store
from tests.helpers import MOST_RATED, algorithm, generated_ratings, load, pairs, paper_split, rows_of

pytestmark = pytest.mark.usefixtures("workspace")


SPY = """
import hashlib, json
import numpy as np

class Spy:
    deterministic = True
    search_space = {"power": {"low": -1.0, "high": 1.0}}

    def __init__(self, power=1.0):
        self.power = power

    def note(self, kind, value):
        with open("seen.jsonl", "a") as file:
            print(json.dumps([kind, value]), file=file)

    def fit(self, train):
        self.counts, self.ids = train.item_counts**self.power, train.item_ids
        self.note("fit", [self.ids[items].tolist() for items in train.sequences])

    def score(self, users):
        return np.tile(self.counts, (len(users), 1))

    def score_histories(self, histories):
        assert np.array_equal(histories.matrix.getnnz(axis=1), [len(set(items)) for items in histories.sequences])
        self.note("histories", [self.ids[items].tolist() for items in histories.sequences])
        return self.score(histories.sequences)
"""


def spied(command=bench.run, **options):
    Path("spy.py").write_text(SPY)
    Path("seen.jsonl").write_text("")
    result = command(**{"algorithm": "spy.py:Spy", "metrics": "ndcg", "force": True} | options)
    return result, [json.loads(line) for line in Path("seen.jsonl").read_text().splitlines()]


def prepared(frame, splits=1, **options):
    settings = typed(RunSettings, Composer().command("run", {"dataset": frame, **options}.items()))
    return settings.prepare(settings.dataset, splits)


def in_order():
    return generated_ratings().assign(timestamp=lambda rows: 1.6e9 + np.random.default_rng(0).permutation(len(rows)))


@pytest.mark.slow
def test_the_next_item_by_hand():
    frame = pairs({"u": "A B C D", "v": "D C B A", "w": "C"})
    result, seen = spied(dataset=frame, split="next_item", k=1)
    assert seen == [["fit", [["A", "B"], ["D", "C"], ["C"]]], ["histories", [["A", "B", "C"], ["D", "C", "B"]]]]
    assert result.metrics == {"ndcg@1": 1}


@pytest.mark.slow
@pytest.mark.parametrize("split", ["next_item", "held_out_users", "per_user"])
@pytest.mark.parametrize("candidates", ["all", {"name": "popular", "count": 5}])
def test_changing_a_test_row_changes_nothing_that_a_tuned_model_sees(split, candidates):
    frame = in_order().sort_values(["user", "item"], ignore_index=True)
    test = prepared(frame, split=split)[0].split.test
    # Ids of 3n + 1 are new, and keep the rows' order, on which the seeded draw depends.
    changed = frame.copy()
    is_test = frame["timestamp"].isin(test.timestamps)
    changed.loc[is_test, ["item", "rating"]] += 1
    first, second = (
        spied(bench.tune, dataset=rows, split=split, candidates=candidates, trials=3) for rows in (frame, changed)
    )
    assert first[1] == second[1] and first[0].trials.equals(second[0].trials)
    assert first[0].metrics["ndcg@10"] > 0 == second[0].metrics["ndcg@10"]


def test_no_splits_test_rows_reach_its_tuning():
    for data in prepared(generated_ratings(), 5, split="kfold"):
        trial = data.for_trials(None).split
        assert sorted([*rows_of(trial.train), *rows_of(trial.test)]) == sorted(rows_of(data.split.train))


def last_rows(frame, **split):
    """The test rows under next_item, when all of a user's rows have one time."""
    frame = frame.assign(timestamp=frame["user"] % 2)
    return sorted(rows_of(prepared(frame, split={"name": "next_item", **split})[0].split.test))


def test_equal_times_go_by_the_seed():
    frame = generated_ratings()
    assert last_rows(frame) == last_rows(frame[::-1]) != last_rows(frame, seed=1)


def test_equal_times_can_go_by_the_file():
    frame = generated_ratings()
    last_in_file = frame.groupby(frame["user"].astype(str))["item"].last().tolist()
    assert [int(row[1]) for row in last_rows(frame, ties="file")] == last_in_file


@pytest.mark.slow
@given(seed=st.integers(0, 10**6), name=st.sampled_from(["uniform", "popular"]), count=st.integers(1, 40))
def test_no_negative_is_an_item_of_its_user(seed, name, count):
    candidates = {"name": name, "count": count, "seed": seed}
    (data,) = prepared(generated_ratings(12, 30), split={"name": "per_user", "validation": True}, candidates=candidates)
    split = data.split
    rated, drawn = pair_mask(split.known.followed_by(split.test)).toarray(), split.negatives.toarray()
    left = (~rated & (split.train.item_counts > 0)).sum(axis=1)
    assert not (rated & drawn).any()
    assert np.array_equal(drawn.sum(axis=1), np.where(split.test.user_counts > 0, np.minimum(left, count), 0))


@pytest.mark.parametrize(("name", "weights"), [("uniform", [1, 1, 1]), ("popular", [1, 3, 6])])
def test_negatives_follow_their_weights(name, weights):
    one_three_and_six_rows = {"t0": "C B A", "t1": "C B", "t2": "C B", "t3": "C", "t4": "C", "t5": "C"}
    train = pairs(one_three_and_six_rows | {str(user): "X" for user in range(3_000)})
    files = {"name": "files", "train": train, "test": pairs({str(user): "Y" for user in range(3_000)})}
    counts = prepared("file", split=files, candidates={"name": name, "count": 1})[0].split.negatives.getnnz(axis=0)[:3]
    assert stats.chisquare(counts, 3_000 * np.array(weights) / sum(weights)).pvalue > 0.01


def test_listed_candidates_by_hand_in_both_layouts(cli):
    files = {
        "name": "files",
        "train": pairs({"1": "X", "2": "A B C", "3": "A B", "4": "A D"}),
        "test": pairs({"1": "C"}),
    }
    Path("mine.negative").write_text("(1,C)\tB\tD\tB\tC\n")
    for path in ("mine.negative", pairs({"1": "B D B C"})):
        result = bench.run(split=files, candidates={"name": "file", "path": path}, metrics=["mrr", "auc"])
        assert result.metrics == {"mrr@10": 1 / 2, "auc": 0.25} and result.full_ranking["mrr@10"] == 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize("ties", ["id", "seed"])
def test_a_sample_of_everything_is_the_full_ranking_of_the_same_fit(ties):
    options = {"dataset": "ratings.csv", "ties": ties, "metrics": ["ndcg", "auc", "r_precision", "mcc"]}
    sampled, full = bench.run(candidates="uniform", **options), bench.run(**options)
    assert full.reused and sampled.metrics == pytest.approx(full.metrics) and sampled.full_ranking == full.metrics
    assert "100 sampled negatives" in str(sampled) and "full_ranking" not in full.to_dict()


@pytest.mark.slow
def test_a_comparison_says_when_the_two_rankings_disagree():
    files = {"name": "files", "train": pairs({"1": "X", "2": "A B C D E"}), "test": pairs({"1": "C"})}
    for name, order in (("near", "D C A B E"), ("far", "A B C D E")):
        scores = [-order.split().index(item) for item in "ABCDE"]
        Path(f"{name}.py").write_text(MOST_RATED.replace("train.matrix.getnnz(axis=0)", f"np.array({[*scores, 0]})"))
    models = [{"name": f"{name}.py:MostRated", "label": name} for name in ("near", "far")]
    result = bench.compare(
        split=files, candidates={"name": "file", "path": pairs({"1": "D"})}, algorithms=models, metrics="mrr", seeds=1
    )
    assert "put far ahead of near, and the full ranking reverses that" in str(result)


RUN_WITHOUT_HISTORIES = ("run", "dataset=ratings.csv", "algorithm=my_model.py:MostRated", "format=json")


def test_new_users_need_score_histories(cli, stored):
    assert "no score_histories" in cli(*RUN_WITHOUT_HISTORIES, "split=held_out_users", status=2).err
    assert not stored(None)


@pytest.mark.slow
def test_a_model_without_score_histories_is_marked_blind(cli):
    finished = cli(*RUN_WITHOUT_HISTORIES, "split=next_item")
    assert finished.json["blind"] and "blind" in finished.err


@pytest.mark.slow
def test_a_history_file_adds_to_the_training_rows():
    files = {
        "train": pairs({"u": "A B", "t": "A B C D"}),
        "history": pairs({"u": "C", "v": "B unknown"}),
        "test": pairs({"u": "D", "v": "A"}),
    }
    result, seen = spied(split={"name": "files", **files}, k=1)
    assert seen[1] == ["histories", [["A", "B", "C"], ["B"]]] and result.metrics == {"ndcg@1": 1}


def run_on_items_that_come_again(**options):
    dataset = {"path": pairs({"u": "A B A B A B", "v": "C A C A C A"}), "duplicates": "keep"}
    return bench.run(dataset=dataset, split="next_item", algorithm="markov", k=1, **options)


@pytest.mark.slow
def test_an_item_that_comes_again_is_a_hit_if_seen_items_are_listed():
    assert run_on_items_that_come_again(exclude_seen=False, metrics="ndcg").metrics == {"ndcg@1": 1}


def test_a_test_part_of_seen_items_alone_is_refused():
    with pytest.raises(bench.InputError, match=r"All 2 test rows .* repeats=true"):
        run_on_items_that_come_again(repeats=False)


@pytest.mark.slow
def test_a_result_over_folds_is_the_mean_of_their_runs():
    options = {"dataset": "ratings.csv", "split": "kfold", "metrics": ["ndcg", "catalog_coverage"]}
    result = bench.compare(algorithms=["ease", "popularity"], splits=3, **options)
    runs = [bench.run(f"split.fold={fold}", algorithm="ease", **options) for fold in range(3)]
    assert all(run.reused for run in runs) and "the mean of 3 such splits" in str(result)
    assert result.results["mean"][0] == pytest.approx(np.mean([run.metrics["ndcg@10"] for run in runs]))
    # ease covers every item in every fold.
    assert result.results["low"].notna().tolist() == [True, True, False, True] and result.tests["p"][0] < 0.05


@pytest.mark.parametrize("arguments", ["split=kfold splits=6", "split=next_item split.ties=file splits=2"])
def test_splits_that_cannot_be_had(cli, arguments):
    assert "splits=" in cli("compare", "dataset=ratings.csv", "algorithms=[ease]", *arguments.split(), status=2).err


@pytest.mark.slow
def test_refitting_trains_on_both_parts():
    options = {"dataset": "ratings.csv", "metrics": "ndcg"}
    refitted = bench.run(algorithm="ease", refit=True, **options)
    assert refitted.metrics == bench.run(algorithm="ease", **options).metrics and "refitted with" in str(refitted)


@pytest.mark.slow
def test_refitting_trains_for_the_epochs_that_validation_chose(stored):
    model = {"name": "multvae", "factors": 4, "hidden": 8, "learning_rate": 0.05, "patience": 2}
    bench.run(dataset="ratings.csv", algorithm=model, refit=True, metrics="ndcg")
    with open_store("results") as store:
        curves = {name: store.history(stored(kind="fit")[0], name) for name in ("epoch/validation", "refit/loss")}
    assert len(curves["refit/loss"]) == max(curves["epoch/validation"], key=lambda point: point[1])[0] < 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loop", "refit_epochs"),
    [
        ("log(epoch - 1, value=validate())", "20"),
        ("if epoch % 5 == 0: log(epoch, value=validate())", "30"),
        ("log(epoch, loss=0); epoch % 5 or validate()", "30"),
        ("log(100 * epoch, value=validate())", "30"),
    ],
)
def test_a_refit_sets_the_epochs_only_of_a_model_that_logs_and_validates_each(loop, refit_epochs):
    Path("late.py").write_text(
        "import numpy as np\nclass Late:\n    def __init__(self, epochs=30):\n        self.epochs = epochs\n"
        "    def fit(self, train, log, validate):\n        self.rated = train.matrix\n"
        "        print(self.epochs, file=open('epochs.txt', 'a'))\n"
        "        for epoch in range(1, self.epochs + 1) if validate else ():\n"
        f"            self.sign = 1 if epoch == 20 else -1\n            {loop}\n        self.sign = 1\n"
        "    def score(self, users):\n"
        "        return self.sign * (self.rated[users] @ self.rated.T @ self.rated).toarray()\n"
    )
    bench.run(dataset="ratings.csv", algorithm="late.py:Late", refit=True, metrics="ndcg")
    assert Path("epochs.txt").read_text().split() == ["30", refit_epochs]


@pytest.mark.slow
def test_a_model_for_sequences_is_blind_to_a_validation_part_of_another_split(cli):
    run = ("run", "dataset=ratings.csv", "algorithm=markov", "split=leave_last_out", "metrics=ndcg", "format=json")
    assert cli(*run, "split.validation=true").json["blind"]
    assert "is blind to the rows after its training rows" in cli(*run, "split.validation=true", "format=text").out
    assert not cli(*run).json["blind"] and not cli(*run, "refit=true").json["blind"]


@pytest.mark.slow
def test_a_refit_keeps_the_listed_candidates_whose_rows_fell_into_validation():
    pairs({"u": "A B", "v": "A"}).to_csv("train.csv", index=False)
    for name, rows in {"validation": {"v": "C"}, "test": {"u": "D", "v": "B"}, "listed": {"u": "C", "v": "C"}}.items():
        pairs(rows).to_csv(f"{name}.csv", index=False)
    split = {"name": "files"} | {name: f"{name}.csv" for name in ("train", "validation", "test")}
    result = bench.run(split=split, candidates={"name": "file", "path": "listed.csv"}, refit=True, metrics="ndcg")
    assert result.recommendations.query("user == 'u'")["item"].tolist() == ["C"]


@pytest.mark.slow
def test_a_sampled_value_is_never_shown_without_its_full_ranking(cli):
    candidates = {"name": "uniform", "count": 5}
    result = bench.compare(
        dataset="ratings.csv", algorithms=["ease", "popularity"], candidates=candidates, metrics="ndcg"
    )
    sampled, full = result.results.loc[0, ["mean", "full_ranking"]]
    both = f"{sampled:.4f} ({full:.4f})"
    assert f"\\textbf{{{sampled:.4f}}} ({full:.4f})" in (result.folder / "table.tex").read_text()
    assert both in cli("runs", "metrics=ndcg@10").out
    listed = bench.runs(kind="evaluation", algorithm="ease", metrics=["ndcg@10"])
    assert listed["full_ranking/ndcg@10"][0] == pytest.approx(full) and "5 sampled" in listed["protocol"][0]


def facts_about(cli, timestamps):
    pairs({"u": "A B C", "v": "A B"}).assign(timestamp=timestamps).to_csv("log.csv", index=False)
    return cli("data", "dataset=log.csv", "split=leave_last_out", "format=json").json


def test_data_counts_the_rows_that_share_a_time(cli):
    assert facts_about(cli, [1, 1, 9, 2, 3])["rows_sharing_a_time"] == 2


@pytest.mark.parametrize(("timestamps", "later_rows"), [([1, 1, 9, 2, 3], 0), ([4, 5, 9, 2, 3], 2)])
def test_data_counts_the_training_rows_after_a_test_row(cli, timestamps, later_rows):
    assert facts_about(cli, timestamps)["train_rows_after_a_test_row"] == later_rows


@pytest.mark.slow
def test_a_new_split_is_one_file_and_one_config(monkeypatch):
    Path("mine/split").mkdir(parents=True)
    Path("mine/split/every_nth.yaml").write_text("name: every_nth\nstep: 4\n")
    Path("mine/every_nth.py").write_text(
        "import numpy as np\nfrom bench.protocols.splits.splitter import Cut, Splitter\n"
        "class EveryNth(Splitter):\n    step: int\n"
        "    def cut(self, data):\n        return Cut(np.arange(len(data)), np.arange(len(data)) % self.step == 0)\n"
    )
    monkeypatch.setattr(splits_package, "__path__", [*splits_package.__path__, str(Path("mine").resolve())])
    frame = generated_ratings()
    by_hand = bench.run(split={"name": "files", "train": frame[frame.index % 3 > 0], "test": frame[::3]})
    assert bench.run("split=every_nth", "split.step=3", dataset=frame, config_dir="mine").metrics == by_hand.metrics


def test_a_splits_config_must_name_a_module():
    Path("mine/split").mkdir(parents=True)
    Path("mine/split/lost.yaml").write_text("name: lost\n")
    with pytest.raises(bench.InputError, match="Unknown name: 'lost'"):
        bench.run("split=lost", dataset="ratings.csv", config_dir="mine")


def refit_of_a_model_that_is_best_at_epoch_10(steps, every):
    """It validates at every `every`th epoch, and logs as `best` the epoch that it would keep."""
    Path("mine.py").write_text(f"""
import numpy as np
class Model:
    def __init__(self, epochs=17): self.epochs = epochs
    def fit(self, train, log, validate):
        validated = {{}}
        def check(epoch):
            self.scores = (train.matrix @ (train.matrix.T @ train.matrix)).toarray() * (1 if epoch == 10 else -1)
            if epoch % {every} == 0: validated[epoch] = validate()
        for epoch in range(1, self.epochs + 1): {steps}
        log(1, best=max(validated, key=validated.get))
    def score(self, users): return self.scores[users]
""")
    task = FitTask(algorithm("mine.py:Model"), 0, "cpu", 1, 10, refit=True)
    return task.compute(paper_split(load(generated_ratings()), validation=True), 1)


STEPS = ["log(epoch); check(epoch)", "check(epoch); log(epoch)", "log(epoch - 1); check(epoch)"]


@pytest.mark.slow
@pytest.mark.parametrize("steps", STEPS)
def test_the_best_epoch_of_a_model_that_validates_each(steps):
    assert refit_of_a_model_that_is_best_at_epoch_10(steps, every=1).metrics["count/refit_epochs"] == 10


@pytest.mark.slow
@pytest.mark.parametrize("steps", STEPS)
def test_a_model_that_validates_now_and_then_finds_its_best_epoch_again_in_the_refit(steps):
    assert refit_of_a_model_that_is_best_at_epoch_10(steps, every=5).curves["refit/best"] == [(1, 10)]


@pytest.mark.slow
@pytest.mark.parametrize("refit", [False, True])
def test_a_validation_part_of_a_file_of_sequences_costs_a_markov_chain_nothing(refit):
    cycle = np.random.default_rng(0).permutation(30)
    walks = {str(user): [str(item) for item in np.roll(cycle, user)[:11]] for user in range(30)}
    train, test = (pairs({user: " ".join(walk[part]) for user, walk in walks.items()}) for part in np.s_[:10, 10:])
    split = {"name": "files", "train": train, "test": test, "validation": True}
    result = bench.run(split=split, algorithm="markov", refit=refit, metrics="ndcg", k=1)
    assert result.metrics == {"ndcg@1": 1}


@pytest.mark.slow
def test_a_constant_scorer_is_at_chance_on_movielens(real_data):
    Path("flat.py").write_text(MOST_RATED.replace("train.matrix.getnnz(axis=0)", "np.zeros(train.matrix.shape[1])"))
    assert bench.run(algorithm="flat.py:MostRated", metrics="ndcg").metrics["ndcg@10"] == pytest.approx(
        0.018, abs=0.005
    )


PADDED_IDS = {"name": "files", "train": pairs({"01": "003", "02": "003 005 007"}), "test": pairs({"01": "007"})}


def lists_for(user):
    pairs({user: "5 7"}, "rank").to_csv("lists.csv", index=False)
    return {"name": "lists.csv", "ids": "numbers"}


@pytest.mark.slow
def test_a_file_of_lists_meets_the_datas_ids_as_numbers():
    assert bench.run(split=PADDED_IDS, algorithm=lists_for("1"), metrics="mrr").metrics == {"mrr@10": 0.5}


def test_a_file_of_lists_for_other_users_is_refused():
    with pytest.raises(bench.InputError, match="No user of"):
        bench.run(split=PADDED_IDS, algorithm=lists_for("u1"))


def test_a_file_of_lists_cannot_serve_several_splits(cli):
    lists_for("1")
    refusal = cli("compare", "dataset=ratings.csv", "algorithms=[lists.csv]", "splits=2", status=2)
    assert "lists of one split" in refusal.err
