"""Building the job that fits one algorithm on one split and evaluates it."""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from bench.data.ids import all_integers
from bench.data.interactions import Interactions
from bench.data.spelling import check_spelling
from bench.data.split import Split
from bench.digest import digest
from bench.errors import InputError
from bench.fitting.fit_task import MIN_DEPTH, EarlyStopping, FitTask
from bench.fitting.task import Computed
from bench.messages import silenced, warn
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import Outputs
from bench.metrics.suites import computable
from bench.plugins.algorithm import Algorithm
from bench.running.executors.base import Work
from bench.running.fit_evaluation import evaluate_fit
from bench.running.judgement import Judgement
from bench.running.protocol import Prepared
from bench.running.runner import Evaluation, Job
from bench.tracking.records import Description

# Rough, and good only for ordering fits and for telling which are worth a process of their own.
_SECONDS_PER_MILLION_ROWS = {"bivae_cornac": 1000, "lightgcn_pyg": 5000, "lightgcn": 400, "bivae": 250, "sasrec": 600}
_SECONDS_PER_MILLION_ROWS |= {"bpr": 100, "ncf": 100, "svd": 12, "als": 4, "ials": 2, "popularity": 1, "random": 1}
_USUAL_SECONDS, _OF_A_LIBRARY = 10, 50


@dataclass(frozen=True)
class Resources:
    device: str
    threads: int
    force: bool
    keep_model: bool = False


@dataclass(frozen=True)
class Purpose:
    """Where a job's evaluations are filed in MLflow. `detail` tells its runs' names from their siblings'."""

    experiment: str
    tags: dict[str, Any] | None = None
    parent: str | None = None
    name: str | None = None
    detail: str = ""


def fitted_to(judgement: Judgement, data: Prepared, algorithm: Algorithm) -> Judgement:
    """The judgement without the metrics that this input cannot give. Raises for what was asked by name."""
    test, subject = data.split.test, f"{algorithm.label} on {data.title}"
    probe = Evidence(test, Outputs(), 1, catalog=judgement.catalog)
    check_threshold(judgement, test)
    lacking = {"predictions": not algorithm.abilities.predicts or data.split.new_users > 0}
    lacking |= dict.fromkeys(("scores", "ranks"), algorithm.abilities.lists_only)

    def holds(need: str) -> bool:
        return not lacking.get(need) and (need not in ("ratings", "genres") or probe.holds(need))

    return replace(judgement, metrics=computable(judgement.metrics, holds, subject))


def check_protocol(data: Prepared, algorithm: Algorithm) -> None:
    """Refuse a model that the protocol cannot serve, and warn of one that gets less than it asks for."""
    label, split = algorithm.label, data.split
    if split.new_users and not algorithm.abilities.scores_histories:
        raise InputError(
            f"{label} has no score_histories method, and {split.new_users:,} test users of split={data.rule.name} "
            "have no training row. Add score_histories(self, histories), or choose another split."
        )
    tested = split.refitted if data.refit else split
    if split.by_history and not algorithm.abilities.scores_histories and len(tested.known) > len(tested.train):
        warn(f"{label} has no score_histories method, so it is blind to the rows after its training rows.")
    if algorithm.abilities.lists_only:  # so that a fault in the file costs no training
        lists = algorithm.load_class()(**algorithm.settings)
        with chdir(algorithm.code.working_folder), silenced():
            lists.fit(tested.train.compact()[0])
            lists.scorer_over(split.test.user_ids)


# By split, for as long as that is in use.
_EARLY_STOPPING: WeakKeyDictionary[Split, EarlyStopping] = WeakKeyDictionary()


def _early_stopping(data: Prepared, algorithm: Algorithm) -> EarlyStopping | None:
    """How a model that stops early gets a validation part from a split that has none."""
    if not algorithm.stops_early or data.split.validation is not None:
        return None
    if data.rule.stored_by:  # a comparison's folder from a release that gave it none
        return None
    if data.split not in _EARLY_STOPPING:
        try:
            cut = data.rule.with_validation(data.split)
        except InputError as error:
            raise InputError(f"{algorithm.label} stops early, so it needs a validation part. {error}") from None
        _EARLY_STOPPING[data.split] = EarlyStopping(data.rule.with_validation, cut.digest)
    return _EARLY_STOPPING[data.split]


def check_ids(judgement: Judgement, test: Interactions, choice: str | None, setting: str) -> None:
    if judgement.catalog is not None:
        names = {"the catalog": judgement.catalog.index.to_numpy(object), "the data": test.item_ids}
        check_spelling("item", names, choice, setting)
    if any(own.code for own in judgement.metrics) and all_integers(test.item_ids):
        warn(
            f"Your metric gets ids as text, such as {test.item_ids[0]!r}. They never equal a number like "
            f"{int(test.item_ids[0])}."
        )


def check_threshold(judgement: Judgement, test: Any) -> None:
    threshold = judgement.relevance_threshold
    # Of a column of 0 and 1 only the rows of 1 are left, which such a threshold passes.
    if threshold is not None and not test.has_ratings and not 0 < threshold <= 1:
        raise InputError("relevance_threshold needs ratings, and the test data has none.")
    if threshold is not None and threshold > test.ratings.max():
        raise InputError(
            f"relevance_threshold={threshold:g} leaves nothing relevant: the highest is {test.ratings.max():g}."
        )


def fit_job(
    data: Prepared,
    algorithm: Algorithm,
    seed: int,
    resources: Resources,
    judgements: Sequence[Judgement],
    purpose: Purpose,
) -> Job:
    judgements = [fitted_to(judgement, data, algorithm) for judgement in judgements]
    split, brief, held_out = data.split, judgements[0].brief, any(own.needs_held_out for own in judgements)
    deepest = max(judgement.deepest for judgement in judgements)
    if algorithm.abilities.lists_only and held_out:
        deepest = max(deepest, int(split.test.user_counts.max()))  # so that lists too short for r_precision show
    is_unranked = (brief or algorithm.abilities.slow_to_rank) and not any(own.needs_ranking for own in judgements)
    task = FitTask(
        algorithm,
        seed,
        resources.device,
        resources.threads,
        depth=0 if is_unranked else deepest if brief else max(deepest, MIN_DEPTH),
        everyone=not brief,
        held_out=held_out or not brief or split.negatives is not None,
        refit=data.refit,
        keep=resources.keep_model,
        early_stopping=_early_stopping(data, algorithm),
    )
    name = f"{task.title} on {data.title}"

    def evaluation(judgement: Judgement) -> Evaluation:
        def compute(outputs: Outputs) -> Computed:
            return evaluate_fit(outputs, split, data.refit, algorithm, judgement)

        tags = (purpose.tags or {}) | {"convention": judgement.convention, "label": algorithm.label}
        tags |= {"protocol": data.in_words + judgement.in_words}
        suffix = "" if judgement.convention == "standard" else f" ({judgement.convention})"
        title = (purpose.name or name) + purpose.detail + suffix
        description = Description(purpose.experiment, title, tags, judgement.params, parent=purpose.parent)
        return Evaluation(description, digest(judgement.key, split.negatives_digest), compute, judgement.places)

    params = data.params | {
        "algorithm": {"name": algorithm.name} | algorithm.settings,
        "seed": seed,
        "device": task.used_device,
        "threads": task.fixed_threads,
    }
    tags = {"dataset": data.title, "algorithm": algorithm.name, "seed": seed}
    rate = _SECONDS_PER_MILLION_ROWS.get(algorithm.name, _OF_A_LIBRARY if algorithm.adapter else _USUAL_SECONDS)
    return Job(
        Work(task, split, len(split.train) / 1e6 * rate, algorithm.abilities.single_threaded and not task.keep),
        Description("fits", name + purpose.detail, tags, params, data.as_input),
        tuple(map(evaluation, judgements)),
        resources.force or task.keep,
        split.negatives_digest,
        algorithm.code.place,
    )
