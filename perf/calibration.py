"""How often the paired test calls ALS different from itself on ML-100k, and whether it finds a real gap."""

import numpy as np
import pandas as pd
from scipy import stats

from bench.fitting.fit_task import FitTask
from bench.metrics.evidence import Evidence
from bench.metrics.ranking import ndcg
from bench.protocols.split import Split
from bench.protocols.splits.kfold import KFold
from bench.protocols.splits.time_windows import TimeWindows
from bench.stats.paired import paired_test
from perf.inputs import ratings_of, run_settings
from perf.ours import task_of
from perf.side import THREADS

_SEEDS_IN_POOL = 60
_DRAWS = 200
_FOLDS = 5
_OVERLAP_OF_FOLDS = 1 / (_FOLDS - 1)


def _per_user_ndcg(name: str, seeds: int, splits: list[Split]) -> np.ndarray:
    """Splits x seeds x users."""
    model = task_of(name).model
    users = pd.Index(np.concatenate([split.test.user_ids for split in splits])).unique()  # each window has its own
    values = np.full((len(splits), seeds, len(users)), np.nan)
    for number, split in enumerate(splits):
        places = users.get_indexer(split.test.user_ids)
        for offset in range(seeds):
            task = FitTask(model, 42 + offset, "cpu", THREADS, 10, held_out=False)
            outputs = task.decode(task.compute(split, THREADS).artifacts, split)
            values[number, offset, places] = ndcg(Evidence(split.test, outputs, 10, split, warm_only=True)).per_user
    return values[:, :, ~np.isnan(values).all(axis=(0, 1))]


def _print_false_alarms(title: str, pool: np.ndarray, overlap: float) -> None:
    """`pool` is splits x seeds x users. Each draw sets some of its seeds against as many others."""
    generator = np.random.default_rng(0)
    for seeds in (2, 3, 5):
        ours = usual = 0
        for _ in range(_DRAWS):
            drawn_seeds = generator.permutation(pool.shape[1])[: 2 * seeds]
            first, second = np.split(pool[:, drawn_seeds], 2, axis=1)
            ours += paired_test(first, second, overlap=overlap).p < 0.05
            usual += stats.ttest_rel(np.nanmean(first, axis=(0, 1)), np.nanmean(second, axis=(0, 1))).pvalue < 0.05
        print(f"{title}, {seeds} seeds: called different in {ours} of {_DRAWS} draws; by a paired t-test, in {usual}")


def _print_real_gap(title: str, splits: list[Split], overlap: float) -> None:
    test = paired_test(_per_user_ndcg("ials", 2, splits), _per_user_ndcg("popularity", 1, splits), overlap=overlap)
    print(f"{title}, ials against popularity: p = {test.p:.1e}")


def main() -> None:
    ratings = ratings_of("ml-100k")
    one_split = [run_settings("ml-100k").split.apply(ratings)]
    folds = [rule.apply(ratings) for rule in KFold(name="kfold", folds=_FOLDS, fold=0).repeated(_FOLDS)]
    settings = run_settings("ml-100k").but(split=TimeWindows(name="time_windows", days=30))
    windows = [data.split for data in settings.prepare(settings.dataset, splits=3)]
    _print_false_alarms("One split", _per_user_ndcg("als", _SEEDS_IN_POOL, one_split), 0)
    _print_false_alarms("Five folds", _per_user_ndcg("als", _SEEDS_IN_POOL // 2, folds), _OVERLAP_OF_FOLDS)
    _print_false_alarms("Three windows", _per_user_ndcg("als", _SEEDS_IN_POOL // 2, windows), 0)
    _print_real_gap("Three windows", windows, 0)
    _print_real_gap("One split", one_split, 0)
    _print_real_gap("Five folds", folds, _OVERLAP_OF_FOLDS)


if __name__ == "__main__":
    main()
