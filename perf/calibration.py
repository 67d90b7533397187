"""How often the paired test calls ALS different from itself on ML-100k, and whether it finds a real gap."""

import numpy as np
from scipy import stats

from bench.fitting.fit_task import FitTask
from bench.metrics.evidence import Evidence
from bench.metrics.ranking import ndcg
from bench.stats.paired import paired_test
from perf.inputs import settings
from perf.ours import task_of
from perf.side import THREADS

_POOL, _DRAWS = 60, 200


def main() -> None:
    own = settings("ml-100k")
    split, _ = own.split.load(own.dataset)

    def per_user(name: str, seeds: int) -> np.ndarray:
        tasks = [FitTask(task_of(name).algorithm, own.seed + offset, "cpu", THREADS, 10) for offset in range(seeds)]
        outputs = (task.decode(task.compute(split, THREADS).artifacts, split) for task in tasks)
        return np.stack([ndcg(Evidence(split.test, each, 10)).per_user for each in outputs])

    pool, generator = per_user("als", _POOL), np.random.default_rng(0)
    for seeds in (2, 3, 5):
        draws = [np.split(generator.permutation(pool)[: 2 * seeds], 2) for _ in range(_DRAWS)]
        ours = sum(paired_test(a, b).p < 0.05 for a, b in draws)
        usual = sum(stats.ttest_rel(a.mean(axis=0), b.mean(axis=0)).pvalue < 0.05 for a, b in draws)
        print(f"{seeds} seeds: called different in {ours} of {_DRAWS} draws; by a paired t-test, in {usual}")
    print(f"ials against popularity, 2 seeds: p = {paired_test(per_user('ials', 2), per_user('popularity', 1)).p:.1e}")


if __name__ == "__main__":
    main()
