"""How often the paired test calls ALS different from itself on ML-100k, and whether it finds a real gap."""

import numpy as np
from scipy import stats

from bench.fitting.fit_task import FitTask
from bench.metrics.evidence import Evidence
from bench.metrics.ranking import ndcg
from bench.protocols.split import Split
from bench.protocols.splits.kfold import KFold
from bench.stats.paired import paired_test
from perf.inputs import settings
from perf.ours import task_of
from perf.side import THREADS

_POOL, _DRAWS = 60, 200


def _per_user(name: str, seeds: int, split: Split) -> np.ndarray:
    tasks = [FitTask(task_of(name).model, 42 + offset, "cpu", THREADS, 10, held_out=False) for offset in range(seeds)]
    outputs = (task.decode(task.compute(split, THREADS).artifacts, split) for task in tasks)
    return np.stack([ndcg(Evidence(split.test, each, 10)).per_user for each in outputs])


def _false_alarms(title: str, pool: np.ndarray, overlap: float) -> None:
    """`pool` is splits x seeds x users."""
    generator = np.random.default_rng(0)
    for seeds in (2, 3, 5):
        draws = [np.split(pool[:, generator.permutation(pool.shape[1])[: 2 * seeds]], 2, axis=1) for _ in range(_DRAWS)]
        ours = sum(paired_test(a, b, overlap=overlap).p < 0.05 for a, b in draws)
        usual = sum(stats.ttest_rel(*(np.nanmean(own, axis=(0, 1)) for own in pair)).pvalue < 0.05 for pair in draws)
        print(f"{title}, {seeds} seeds: called different in {ours} of {_DRAWS} draws; by a paired t-test, in {usual}")


def main() -> None:
    own = settings("ml-100k")
    data = own.dataset.load()[0]
    split, folds = (
        own.split.apply(data),
        [rule.apply(data) for rule in KFold(name="kfold", folds=5, fold=0).repeated(5)],
    )
    _false_alarms("One split", _per_user("als", _POOL, split)[None], 0)
    _false_alarms("Five folds", np.stack([_per_user("als", _POOL // 2, fold) for fold in folds]), 1 / 4)
    for title, splits, overlap in (("One split", [split], 0), ("Five folds", folds, 1 / 4)):
        pair = (
            np.stack([_per_user(name, seeds, one) for one in splits])
            for name, seeds in (("ials", 2), ("popularity", 1))
        )
        print(f"{title}, ials against popularity: p = {paired_test(*pair, overlap=overlap).p:.1e}")


if __name__ == "__main__":
    main()
