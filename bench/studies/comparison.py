"""A comparison: rows of estimates and of paired tests. The fields are the keys of its JSON, old releases' too."""

from collections.abc import Callable, Collection
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from bench.support.documents import as_json_value

_KINDS_OF_ROW = (
    "results",
    "tests",
    "breakdowns",
    "segments",
    "segment_tests",
    "gaps",
    "windows",
    "leaders",
    "gate",
    "algorithms",
    "reversals",
)


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """Only what was set, with null for NaN."""
        return dict(as_json_value(self.model_dump(exclude_unset=True)))


class Estimate(_Row):
    """A model's mean on one metric, with its interval.

    Attributes:
        full_ranking: the mean among all items, if the candidates were sampled.
        deviation: the standard deviation over its seeds and splits, if it has several.
    """

    algorithm: str
    dataset: str
    metric: str
    mean: float
    low: float | None
    high: float | None
    seeds: int = 1
    full_ranking: float | None = None
    deviation: float | None = None


class PairedTest(_Row):
    """The difference is a's less b's. Wins, ties and losses count users. `better` names a model that is shown to be."""

    dataset: str
    metric: str
    a: str
    b: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    effect_size: float | None
    wins: int
    ties: int
    losses: int
    better: str | None


class Breakdown(_Row):
    """A model's mean within one group of users or items."""

    algorithm: str
    dataset: str
    by: str
    group: str
    metric: str
    users: int
    mean: float | None
    low: float | None
    high: float | None


class SegmentEstimate(_Row):
    """A model's mean within one segment: the users whose column `by` has this `value`."""

    algorithm: str
    dataset: str
    metric: str
    by: str
    value: str
    users: int
    mean: float
    low: float | None
    high: float | None


class SegmentTest(PairedTest):
    """A paired test within one segment."""

    by: str
    value: str


class Gap(_Row):
    """How far a model's mean in its `best` segment lies from that in its `worst`."""

    algorithm: str
    dataset: str
    metric: str
    by: str
    best: str
    worst: str
    gap: float


class WindowEstimate(_Row):
    """A model's mean in one window of a backtest, which runs from `start` until just before `end`."""

    algorithm: str
    dataset: str
    metric: str
    start: str
    end: str
    users: int
    mean: float
    low: float | None
    high: float | None


class Leader(_Row):
    """The model with the best mean over a backtest's windows. It `holds` if it is ahead of all others in each."""

    algorithm: str
    dataset: str
    metric: str
    windows: int
    windows_ahead: int
    holds: bool


class GateCheck(_Row):
    """Whether one model meets `require`.

    Attributes:
        gain: its mean less the reference's, with the sign turned where lower is better.
        low, high: one-sided bounds on that gain, each at the level 1 - alpha.
        p: one-sided, against a gain at the limit that `margin` sets.
        outcome: `refuted` says that the opposite was shown, and `undecided` that the sample shows neither. `untested`
            is for a metric without a value for each user.
    """

    algorithm: str
    dataset: str
    metric: str
    require: Literal["better", "not_worse"]
    margin: float
    outcome: Literal["shown", "refuted", "undecided", "untested"]
    users: int = 0
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


class ComparedModel(_Row):
    """How a model took part on one data set. A file given to `evaluate` has no settings.

    Attributes:
        budget: its trials, of which `pruned` were dropped early.
        study_run_id: the run of its tuning.
        settings_by_split: where several splits were each tuned.
        blind: it does not see the rows after its training rows.
        seeds_tried: None for a deterministic model. `seeds` counts those that gave different fits.
        run_ids: of its evaluations.
        entry, varied: if an entry of `algorithms` lists values, that entry's name and this model's values.
        settings_from: the label of the model whose tuned settings it took.
    """

    algorithm: str
    dataset: str
    name: str | None = None
    settings: dict[Any, Any] | None = None
    budget: int = 0
    pruned: int = 0
    study_run_id: str | None = None
    blind: bool = False
    settings_by_split: list[dict[Any, Any]] | None = None
    seeds_tried: int | None = None
    seeds: int = 1
    splits: int = 1
    run_ids: list[str] = []
    costs: dict[str, float | None] = {}
    counts: dict[str, int] = {}
    entry: str | None = None
    varied: dict[str, Any] = {}
    settings_from: str | None = None

    @property
    def last_settings(self) -> dict[Any, Any]:
        """Those on the last split, which in a backtest is the latest window."""
        return self.settings_by_split[-1] if self.settings_by_split else self.settings or {}


class Reversal(_Row):
    """Two models that sampled candidates and the full ranking put in opposite orders: the one ahead under each."""

    dataset: str
    metric: str
    sampled: str
    full_ranking: str


class Failure(_Row):
    algorithm: str
    dataset: str
    error: str


class Comparison(_Row):
    """All that a comparison found.

    Attributes:
        reference: the model against which all were tested, unless all pairs were.
        protocols: each data set's, in words.
        sampled: the candidates in words, for the data sets that were not ranked among all items.
        copied: the files, other than code, that its folder holds a copy of.
        not_copied: those that a reader of its folder must be given apart.
    """

    results: list[Estimate]
    tests: list[PairedTest]
    breakdowns: list[Breakdown] = []
    segments: list[SegmentEstimate] = []
    segment_tests: list[SegmentTest] = []
    gaps: list[Gap] = []
    windows: list[WindowEstimate] = []
    leaders: list[Leader] = []
    gate: list[GateCheck] = []
    algorithms: list[ComparedModel]
    reversals: list[Reversal] = []
    reference: str | None
    alpha: float
    errors: list[str] = []
    failed: list[Failure] = []
    higher_is_better: dict[str, bool]
    protocols: dict[str, str] = {}
    sampled: dict[str, str] = {}
    copied: list[str] = []
    not_copied: list[str] = []

    @property
    def datasets(self) -> list[str]:
        """Those with a result."""
        return list(dict.fromkeys(estimate.dataset for estimate in self.results))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(estimate.metric for estimate in self.results))

    @property
    def passes(self) -> bool:
        """Whether every model finished, and met `require` if that was given."""
        return not self.errors and all(check.outcome == "shown" for check in self.gate)

    def best_of(self, labels: Collection[str]) -> str:
        """The one with the best mean on the first metric that any of them has."""
        rows = [row for row in self.results if row.algorithm in labels]
        rows = [row for row in rows if row.metric == rows[0].metric]
        choose = max if self.higher_is_better[rows[0].metric] else min
        return choose(rows, key=lambda row: row.mean).algorithm

    def _keeping(self, stays: Callable[[Any], bool]) -> "Comparison":
        rows = {kind: [row for row in getattr(self, kind) if stays(row)] for kind in _KINDS_OF_ROW}
        return self.model_copy(update=rows)

    def on(self, dataset: str) -> "Comparison":
        """Only the rows of one data set."""
        return self._keeping(lambda row: row.dataset == dataset)

    def without(self, gone: set[tuple[str, str]]) -> "Comparison":
        """Less every row that involves one of these models, each given by its data set and label."""
        return self._keeping(lambda row: not any((row.dataset, label) in gone for label in self._labels_in(row)))

    def _labels_in(self, row: Any) -> list[str | None]:
        if isinstance(row, PairedTest):
            return [row.a, row.b]
        if isinstance(row, Reversal):
            return [row.sampled, row.full_ranking]
        if isinstance(row, Leader):  # it was set against all others
            return [model.algorithm for model in self.algorithms]
        return [row.algorithm, self.reference] if isinstance(row, GateCheck) else [row.algorithm]
