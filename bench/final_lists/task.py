"""A fit whose lists go into a file, and are not stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench.evaluation.fallback import fallback_scorer
from bench.final_lists.files import SCHEMA, write_batches
from bench.fitting.fit_task import FitTask
from bench.fitting.fitted_model import FittedModel
from bench.fitting.machine import Meter
from bench.fitting.split_ranking import lists_in_batches
from bench.metrics.evidence import present
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.support.documents import to_json
from bench.support.errors import RunError

COUNTS_FILE = "counts.json"
_ROWS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False, kw_only=True)
class ListsTask(FitTask):
    """`users` get a list of `depth` items each, which is written to `path`."""

    users: np.ndarray
    path: Path

    def artifacts(self, fitted: FittedModel, meter: Meter) -> dict[str, bytes]:
        counts = Counter({"users": len(self.users)})
        try:
            with meter.phase("recommend"):
                write_batches(self.path, self._batches(fitted, counts))
        except OSError as error:
            raise RunError(f"The lists could not be written: {error}") from error
        return {COUNTS_FILE: to_json(counts)}

    def _batches(self, fitted: FittedModel, counts: Counter[str]) -> Iterator[pa.Table]:
        split, size = fitted.split, max(1, _ROWS_AT_ONCE // self.depth)
        batches = [self.users[first : first + size] for first in range(0, len(self.users), size)]
        scorer = fitted.scorer(split)
        falls_back = ~scorer.serves & (split.fallback != "none")
        of_the_model = lists_in_batches(split, scorer, batches, self.depth, fitted.threads)
        of_the_fallback: Iterator[Outputs] = repeat(Outputs())
        if falls_back[self.users].any():
            of_the_fallback = lists_in_batches(split, fallback_scorer(split, falls_back), batches, self.depth, 1)
        user_ids, item_ids = pa.array(split.test.user_ids, pa.string()), pa.array(split.test.item_ids, pa.string())
        for users, served, fallback in zip(batches, of_the_model, of_the_fallback, strict=False):
            lists, scores = present(served.lists), present(served.list_scores)
            if fallback.lists is not None:
                rows, width = falls_back[users], fallback.lists.shape[1]
                lists[rows, :width], scores[rows, :width] = fallback.lists[rows], present(fallback.list_scores)[rows]
            lengths = (lists != NO_ITEM).sum(axis=1)
            counts.update(
                rows=int(lengths.sum()),
                fallback_users=int(falls_back[users].sum()),
                short_lists=int(((lengths > 0) & (lengths < self.depth)).sum()),
                users_without_list=int((lengths == 0).sum()),
            )
            rows, slots = np.nonzero(lists != NO_ITEM)
            columns = [user_ids.take(users[rows]), item_ids.take(lists[rows, slots]), slots + 1, scores[rows, slots]]
            yield pa.table(columns, schema=SCHEMA)
