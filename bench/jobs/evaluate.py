"""Score another tool's lists or predictions, from files or DataFrames."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Judging, Output, Testing, typed
from bench.data.lists import as_interactions, on_common_ids, read_part
from bench.data.specs import FileFormat, OptionalSource, RequiredSource, source_name
from bench.data.split import Split
from bench.errors import InputError
from bench.fitting.task import Computed
from bench.jobs.conclusion import Comparison, Lineup, conclude
from bench.jobs.scores import Scores
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence
from bench.metrics.registry import CONVENTION_SOURCES
from bench.metrics.settings import CONVENTIONS, ConventionName
from bench.metrics.suites import computable
from bench.report.grid import Grid, as_markdown, figure
from bench.running.contrasts import Entrant
from bench.running.fit_jobs import check_ids, check_threshold
from bench.running.judgement import Judgement
from bench.running.runner import record_computation
from bench.running.submission import Submission
from bench.spec import Seed, as_list
from bench.tracking.opening import open_store
from bench.tracking.records import Description
from bench.tracking.store import Store

Files = dict[str, RequiredSource]


def _labelled(files: Any) -> Any:
    """One file, a list of files named by their paths, or a mapping from labels to files."""
    if files is None or isinstance(files, dict):
        return files or {}
    sources = as_list(files)
    names = [PurePath(source_name(source)).name for source in sources]
    if len(set(names)) < len(names):
        names = [source_name(source) for source in sources]
    if len(set(names)) < len(names):
        raise ValueError("should give each its own label, as in {mine:a.csv,theirs:b.csv}")
    return dict(zip(names, sources, strict=True))


def _conventions(names: Any) -> Any:
    return CONVENTIONS if names == "all" else as_list(names)


class EvaluateSettings(Output, Judging, Testing, FileFormat):
    truth: RequiredSource
    recommendations: Annotated[Files, BeforeValidator(_labelled)]
    predictions: Annotated[Files, BeforeValidator(_labelled)]
    train: OptionalSource
    user: str | None
    item: str | None
    rating: str | None
    rank_column: str | None
    score_column: str | None
    history: Annotated[tuple[RequiredSource, ...] | None, BeforeValidator(as_list)]
    row_order: bool
    ties: Literal["id", "seed"]
    seed: Seed
    convention: Annotated[tuple[ConventionName, ...], BeforeValidator(_conventions), Field(min_length=1)]  # type: ignore[assignment]


@dataclass(frozen=True, repr=False)
class EvaluateResult(Scores):
    """The first file under the first convention. With several files, `comparison` sets them against each other."""

    _by_convention: dict[str, Scores]
    comparison: Comparison | None

    @property
    def conventions(self) -> pd.DataFrame:
        """Metrics x conventions, with NaN where a convention has no such metric."""
        return pd.DataFrame({name: pd.Series(result.metrics) for name, result in self._by_convention.items()})

    def _document(self) -> dict[str, Any]:
        conventions = {
            name: own._document() | {"source": CONVENTION_SOURCES[name]} for name, own in self._by_convention.items()
        }
        return (
            super()._document()
            | {"conventions": conventions}
            | (self.comparison._document() if self.comparison else {})
        )

    def __str__(self) -> str:
        results = self._by_convention
        if len(results) == 1:
            return str(self.comparison) if self.comparison else super().__str__()
        labels = dict.fromkeys(label for result in results.values() for label in result.metrics)
        rows = [[label, *(figure(result.metrics.get(label), 6) for result in results.values())] for label in labels]
        notes = [f"{name}: {CONVENTION_SOURCES[name]}." for name in results]
        return as_markdown(Grid("The same lists under each convention", ["metric", *results], rows, notes))


@dataclass(frozen=True, eq=False)
class Submitted:
    """One submission under one convention, read and checked."""

    label: str
    judgement: Judgement
    evidence: Evidence
    counts: dict[str, int]

    def compute(self) -> Computed:
        computed = self.judgement.apply(self.evidence)
        computed.metrics |= {f"count/{name}": count for name, count in self.counts.items()}
        return computed


def _judgements(settings: EvaluateSettings, composer: Composer) -> list[Judgement]:
    """Side by side, a convention simply leaves out the metrics that it lacks."""
    if len(settings.convention) == 1:
        return [settings.but(convention=settings.convention[0]).judgement(composer, settings)]
    standard = settings.but(convention="standard").judgement(composer, settings)
    judgements = [
        replace(
            standard,
            convention=name,
            metrics=tuple(own for own in standard.metrics if own.code or own.name in BY_NAME[name].functions),
        )
        for name in settings.convention
    ]
    if not any(judgement.metrics for judgement in judgements):
        raise InputError(f"None of the conventions {', '.join(settings.convention)} has {standard.metrics[0].name}.")
    return [judgement for judgement in judgements if judgement.metrics]


def plan_evaluations(settings: EvaluateSettings, composer: Composer) -> list[Submitted]:
    lists, predictions = settings.recommendations, settings.predictions
    if not lists and not predictions:
        raise InputError("Give recommendations=FILE, predictions=FILE or both.")
    if len(lists) == len(predictions) == 1:
        predictions = dict(zip(lists, predictions.values(), strict=True))
    labels = list(lists | predictions)
    if len(labels) > 1 and len(settings.convention) > 1:
        raise InputError("Give several files or several conventions, not both.")
    if (settings.warm_only or settings.history) and settings.train is None:
        raise InputError(f"{'warm_only' if settings.warm_only else 'history'} needs the training data: add train=FILE.")
    settings.check_labels(labels)
    judgements = _judgements(settings, composer)
    sources = {("truth", ""): settings.truth} | ({} if settings.train is None else {("train", ""): settings.train})
    sources |= {("train", f"history {number}"): own for number, own in enumerate(settings.history or ())}
    sources |= {("recommendations", label): own for label, own in lists.items()}
    sources |= {("predictions", label): own for label, own in predictions.items()}
    names = {name: getattr(settings, name) for name in ("user", "item", "rating", "rank_column", "score_column")}
    names |= {"train_rating": None} if any(own.code and "train" in own.needs for own in judgements[0].metrics) else {}
    tables = [read_part(kind, source, settings, names, settings.row_order) for (kind, _), source in sources.items()]
    given = dict(zip(sources, on_common_ids(tables), strict=True))
    test = as_interactions(given["truth", ""])
    nothing = test.take(np.arange(0))
    train, *history = [as_interactions(rows) for (kind, _), rows in given.items() if kind == "train"] or [nothing]
    seed = settings.seed if settings.ties == "seed" else None
    split = Split(train, test, history=nothing.followed_by(*history) or None, tie_seed=seed)
    check_threshold(judgements[0], test)
    check_ids(judgements[0], test, settings.ids, "ids")
    planned: list[Submitted] = []
    for label in labels:
        submission = Submission(
            given.get(("recommendations", label)), given.get(("predictions", label)), given["truth", ""], split
        )
        for judgement in judgements:
            evidence, counts = submission.evidence(BY_NAME[judgement.convention].ordering, judgement)
            holds = replace(evidence, catalog=judgement.catalog).holds
            if planned and len(judgements) > 1 and all(wanted.lacking(holds) for wanted in judgement.metrics):
                continue
            planned.append(
                Submitted(
                    label,
                    replace(judgement, metrics=computable(judgement.metrics, holds, label)),
                    evidence,
                    counts,
                )
            )
    return planned


def _record(store: Store, settings: EvaluateSettings, planned: Submitted, parent: str | None) -> Scores:
    truth, test = PurePath(source_name(settings.truth)).name, planned.evidence.test
    tags = {
        "kind": "evaluation",
        "dataset": truth,
        "algorithm": planned.label,
        "convention": planned.judgement.convention,
    }
    dataset = {
        "name": truth,
        "digest": test.digest,
        "source": source_name(settings.truth),
        "profile": {"test_rows": len(test)},
    }
    params = settings.params | planned.judgement.params | {"data_digest": test.digest}
    description = Description("evaluate", f"{planned.label} against {truth}", tags, params, dataset, parent)
    return Scores(*record_computation(store, description, planned.compute))


def _compared(store: Store, settings: EvaluateSettings, planned: list[Submitted]) -> tuple[Scores, Comparison]:
    truth, labels = PurePath(source_name(settings.truth)).name, ", ".join(own.label for own in planned)
    tags = {"kind": "comparison", "dataset": truth}
    parent = store.start(Description("evaluate", f"{labels} against {truth}", tags, settings.params))
    results, entrants = (
        [_record(store, settings, own, parent) for own in planned],
        [Entrant(own.label) for own in planned],
    )
    for entrant, result in zip(entrants, results, strict=True):
        entrant.add(result._record, result._artifacts)
    metrics = list({wanted.label: wanted for own in planned for wanted in own.judgement.metrics}.values())
    return results[0], conclude(
        store,
        parent,
        [Lineup(truth, entrants, "Given lists, against a given truth" + planned[0].judgement.in_words)],
        metrics,
        settings,
        [],
    )


def evaluate_files(config: Settings, composer: Composer) -> EvaluateResult:
    settings = typed(EvaluateSettings, config)
    planned, comparison = plan_evaluations(settings, composer), None
    with open_store(settings.destination) as store:
        if len({own.label for own in planned}) > 1:
            first, comparison = _compared(store, settings, planned)
            results = {planned[0].judgement.convention: first}
        else:
            results = {own.judgement.convention: _record(store, settings, own, None) for own in planned}
    first = next(iter(results.values()))
    return EvaluateResult(first._record, first._artifacts, results, comparison)
