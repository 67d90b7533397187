"""A comparison: rows of estimates and of paired tests. The fields are the keys of its JSON, old releases' too."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from bench.support.documents import as_json_value


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """Only what was set, with null for NaN."""
        return dict(as_json_value(self.model_dump(exclude_unset=True)))


class Estimate(_Row):
    """A model's mean on one metric, with its interval. If it was sampled, `full_ranking` is among all items."""

    algorithm: str
    dataset: str
    metric: str
    mean: float
    low: float | None
    high: float | None
    seeds: int = 1
    full_ranking: float | None = None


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


class ComparedModel(_Row):
    """How a model took part on one data set. A file given to `evaluate` has no settings.

    Attributes:
        budget: its trials, of which `pruned` were dropped early.
        study_run_id: the run of its tuning.
        settings_by_split: where several splits were each tuned.
        blind: it does not see the rows after its training rows.
        seeds_tried: None for a deterministic model. `seeds` counts those that gave different fits.
        run_ids: of its evaluations.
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

    def on(self, dataset: str) -> "Comparison":
        """Only the rows of one data set."""
        kinds = ("results", "tests", "breakdowns", "segments", "segment_tests", "gaps", "algorithms", "reversals")
        rows = {kind: [row for row in getattr(self, kind) if row.dataset == dataset] for kind in kinds}
        return self.model_copy(update=rows)

    def without(self, gone: set[tuple[str, str]]) -> "Comparison":
        """Less every row that involves one of these models, each given by its data set and label."""

        def stay(dataset: str, *labels: str) -> bool:
            return not any((dataset, label) in gone for label in labels)

        rows = {
            "results": [row for row in self.results if stay(row.dataset, row.algorithm)],
            "tests": [row for row in self.tests if stay(row.dataset, row.a, row.b)],
            "breakdowns": [row for row in self.breakdowns if stay(row.dataset, row.algorithm)],
            "segments": [row for row in self.segments if stay(row.dataset, row.algorithm)],
            "segment_tests": [row for row in self.segment_tests if stay(row.dataset, row.a, row.b)],
            "gaps": [row for row in self.gaps if stay(row.dataset, row.algorithm)],
            "algorithms": [row for row in self.algorithms if stay(row.dataset, row.algorithm)],
            "reversals": [row for row in self.reversals if stay(row.dataset, row.sampled, row.full_ranking)],
        }
        return self.model_copy(update=rows)
