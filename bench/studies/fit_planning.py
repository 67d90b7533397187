"""Planning one fit: a model on a split with a seed, and its evaluations."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from bench.evaluation.evaluator import Evaluator
from bench.evaluation.of_fit import evaluate_fit
from bench.execution.executors.base import Work
from bench.execution.planned import PlannedEvaluation, PlannedFit
from bench.fitting.fit_task import MIN_DEPTH, EarlyStopping, FitTask
from bench.plugins.model import Model
from bench.protocols.protocol import PreparedSplit
from bench.protocols.split import Split
from bench.studies.filing import Filing
from bench.studies.model_features import split_for
from bench.studies.run_titles import code_tag, evaluation_title, title_of
from bench.studies.settings import FitSettings
from bench.studies.suitability import possible_evaluator
from bench.support.digest import digest
from bench.support.errors import InputError
from bench.tracking.records import RunDescription

# Rough, and good only for ordering fits and for telling which are worth a process of their own.
_SECONDS_PER_MILLION_ROWS = {
    "lightgcn_pyg": 5000,
    "bivae_cornac": 1000,
    "sasrec": 600,
    "lightgcn": 400,
    "bivae": 250,
    "bpr": 100,
    "ncf": 100,
    "two_tower": 30,
    "svd": 12,
    "mf_ips": 150,
    "als": 4,
    "ials": 2,
    "popularity": 1,
    "random": 1,
}
_SECONDS_OF_A_LIBRARYS_CLASS, _SECONDS_OF_ANY_OTHER = 50, 10
# By split, for as long as that is in use.
_EARLY_STOPPING: WeakKeyDictionary[Split, EarlyStopping] = WeakKeyDictionary()


def estimated_seconds(data: PreparedSplit, model: Model) -> float:
    """A rough guess at one fit's time."""
    usual = _SECONDS_OF_A_LIBRARYS_CLASS if model.adapter else _SECONDS_OF_ANY_OTHER
    return len(data.split.train) / 1e6 * _SECONDS_PER_MILLION_ROWS.get(model.name, usual)


def early_stopping_for(data: PreparedSplit, model: Model) -> EarlyStopping | None:
    """How a model that stops early gets a validation part from a split that has none."""
    if not model.stops_early or data.split.validation is not None:
        return None
    if data.splitter.stored_by:  # a comparison's folder from a release that gave it none
        return None
    if data.split not in _EARLY_STOPPING:
        try:
            with_validation = data.splitter.with_validation(data.split)
        except InputError as error:
            raise InputError(f"{model.label} stops early, so it needs a validation part. {error}") from None
        _EARLY_STOPPING[data.split] = EarlyStopping(data.splitter.with_validation, with_validation.digest)
    return _EARLY_STOPPING[data.split]


def _depth(data: PreparedSplit, model: Model, evaluators: Sequence[Evaluator]) -> int:
    """The length of the lists to store. A fit stores more than it is asked for, unless that is costly."""
    is_trial = evaluators[0].brief
    if (is_trial or model.abilities.slow_to_rank) and not any(evaluator.needs_ranking for evaluator in evaluators):
        return 0
    depth = max(evaluator.deepest for evaluator in evaluators)
    if model.abilities.lists_only and any(evaluator.needs_held_out for evaluator in evaluators):
        depth = max(depth, int(data.split.test.user_counts.max()))  # so that lists too short for r_precision show
    return depth if is_trial else max(depth, MIN_DEPTH)


def protocol_in_words(data: PreparedSplit, evaluator: Evaluator) -> str:
    return data.in_words(evaluator.needs_ranking) + evaluator.in_words


def _planned_evaluation(
    data: PreparedSplit, model: Model, evaluator: Evaluator, filing: Filing, fit_name: str
) -> PlannedEvaluation:
    name = (filing.name or fit_name) + filing.detail
    title = evaluation_title(name, data, model, evaluator)
    if evaluator.convention != "standard":
        name += f" ({evaluator.convention})"
    tags = {"convention": evaluator.convention, "label": model.label, "protocol": protocol_in_words(data, evaluator)}
    return PlannedEvaluation(
        RunDescription(
            filing.experiment, name, filing.tags | tags, evaluator.params, parent=filing.parent, title=title
        ),
        key=digest(evaluator.key, data.split.negatives_digest, data.split.fallback, data.split.propensities_digest),
        compute=partial(evaluate_fit, split=split_for(data, model), refit=data.refit, model=model, evaluator=evaluator),
        places=evaluator.places,
    )


def plan_fit(
    settings: FitSettings,
    data: PreparedSplit,
    model: Model,
    seed: int,
    evaluators: Sequence[Evaluator],
    filing: Filing,
    keep_model: bool = False,
) -> PlannedFit:
    """The fit, with one evaluation for each evaluator. With `keep_model` it is always trained, in this process."""
    evaluators = [possible_evaluator(evaluator, data, model) for evaluator in evaluators]
    split, is_trial = split_for(data, model), evaluators[0].brief
    needs_held_out = any(evaluator.needs_held_out for evaluator in evaluators) or split.negatives is not None
    task = FitTask(
        model,
        seed,
        settings.device,
        settings.thread_count,
        depth=_depth(data, model, evaluators),
        everyone=not is_trial,
        held_out=needs_held_out or not is_trial,
        refit=data.refit,
        keep=keep_model,
        early_stopping=early_stopping_for(data, model),
    )
    name = f"{task.title} on {data.title}"
    title = title_of(name + filing.detail, data, model)
    tags = {"dataset": data.title, "algorithm": model.name, "seed": seed, "code": code_tag(model)}
    params = data.params | {
        "algorithm": {"name": model.name} | model.settings,
        "seed": seed,
        "device": task.used_device,
        "threads": task.fixed_threads,
    }
    return PlannedFit(
        Work(task, split, estimated_seconds(data, model), model.abilities.single_threaded and not keep_model),
        RunDescription("fits", name + filing.detail, tags, params, data.as_input, title=title),
        tuple(_planned_evaluation(data, model, evaluator, filing, name) for evaluator in evaluators),
        force=settings.force or keep_model,
        negatives=split.negatives_digest,
        place=model.code.place,
    )
