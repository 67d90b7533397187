"""The study behind `compare`: every model on every data set, and the comparison of their fits."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from bench.data.sources.source import DataSource
from bench.evaluation.checks import check_ids
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.settings import evaluator_for
from bench.execution.results import Fit
from bench.plugins.settings import ModelSettings
from bench.protocols.protocol import PreparedSplit
from bench.protocols.wording import over_splits
from bench.studies.comparing import compare_samples
from bench.studies.comparison import ComparedModel, Comparison, Failure
from bench.studies.fit_planning import protocol_in_words
from bench.studies.gate import check_gate
from bench.studies.model_plan import ModelPlan, check_device
from bench.studies.samples import DatasetSamples, ModelSample
from bench.studies.segmentation import segmentation_by
from bench.studies.settings import StudySettings
from bench.studies.study import PlanResult, Study, is_on_disk
from bench.studies.study_models import StudyModels
from bench.studies.suitability import on_the_same_rows
from bench.studies.tuning import check_pruning, objective_for
from bench.support.documents import as_json_value
from bench.support.labels import short_label
from bench.support.messages import say, warn

_ENOUGH_SEEDS = 5
_FLOOR_FOR_REPEATS = "personal_popularity"


def _user_ids(splits: Sequence[PreparedSplit]) -> np.ndarray:
    """Those of all splits. Each of a backtest's windows has its own."""
    return np.asarray(pd.unique(np.concatenate([data.split.test.user_ids for data in splits])))


def _plans_on(
    source: DataSource, models: StudyModels, evaluator: Evaluator, settings: StudySettings
) -> list[ModelPlan]:
    splits = settings.prepare(source, settings.splits)
    check_ids(evaluator, splits[0].split.test, source.as_ratings().ids, "dataset.ids")
    for column in settings.by or ():
        segmentation_by(column, splits[0], _user_ids(splits))  # so that a bad column costs no training
    plans = []
    for label in models.stated:
        tunings = models.tunings(label, splits, partial(objective_for, settings, evaluator))
        plans.append(ModelPlan(settings, models.model(label), splits, [evaluator], settings.seeds, tunings))
    return plans


def plan_comparison(settings: StudySettings) -> Study[ModelPlan]:
    """Check the models and metrics, and read and split the data. Nothing is trained."""
    models_on = {source.title: StudyModels(settings.on(source)) for source in settings.datasets}
    every_model = [models.model(label) for models in models_on.values() for label in models.stated]
    tuned = [models.model(label) for models in models_on.values() for label in models.stated if models.is_tuned(label)]
    check_pruning(settings, tuned)
    evaluator = evaluator_for(settings, settings.config_folders, settings.datasets[0].as_ratings().side_format)
    evaluator = evaluator.including(objective_for(settings, evaluator)) if tuned else evaluator
    evaluator = on_the_same_rows(evaluator, every_model, settings.warm_rows_only)
    check_gate(settings, [stated.label for stated in settings.algorithms], evaluator.metrics[0])
    check_device(settings)
    study = Study[ModelPlan](sources=settings.datasets)
    for source in settings.datasets:
        models = models_on[source.title]
        if settings.dry_run and not is_on_disk(source):
            study.unplanned += [f"{short_label(label)} on {source.title}" for label in models.stated]
        else:
            study.plans += _plans_on(source, models, evaluator, settings.on(source))
    _suggest_a_floor(study)
    if settings.seeds < _ENOUGH_SEEDS and not all(model.abilities.deterministic for model in every_model):
        if settings.seeds == 1:
            warn(f"With fewer than {_ENOUGH_SEEDS} seeds, the noise of training is not counted at all.")
        else:
            warn(f"With fewer than {_ENOUGH_SEEDS} seeds, a noisy model is called different too often.")
    return study


def _suggest_a_floor(study: Study[ModelPlan]) -> None:
    has_repeats = any(plan.splits[0].split.is_repeat.any() for plan in study.plans)
    if has_repeats and not any(plan.model.name == _FLOOR_FOR_REPEATS for plan in study.plans):
        say(f"Items come again here, so a model should beat each user's own favourites. Add {_FLOOR_FOR_REPEATS}.")


def _distinct_fits(fits: Sequence[Fit], seeds: int) -> list[Fit]:
    """Seeds that gave the very same fits, as when a model seeds itself, count once: they say nothing of its noise."""
    outputs = [
        sorted(checksum for name, checksum in fit.run.checksums.items() if name.endswith(".parquet"))
        for fit in fits
        if fit.run
    ]
    by_seed = [outputs[seed::seeds] for seed in range(seeds)]  # the fits go split by split
    distinct = [seed for seed in range(seeds) if by_seed[seed] not in by_seed[:seed]]
    return [fit for number, fit in enumerate(fits) if number % seeds in distinct]


def _sample(plan: ModelPlan, stated: ModelSettings, fits: Sequence[Fit]) -> ModelSample:
    chosen, tunings = plan.chosen, plan.tuning_results
    model = ComparedModel(
        algorithm=plan.model.label,
        dataset=plan.dataset,
        name=plan.model.name,
        settings=as_json_value(chosen[0].settings),
        budget=plan.trials,
        pruned=sum(trial.is_pruned for tuning in tunings for trial in tuning.trials),
        study_run_id=tunings[0].run_id if tunings else None,
        blind="blind" in fits[0].evaluation.run.tags,
        seeds_tried=None if plan.model.abilities.deterministic else plan.seeds,
        splits=len(plan.splits),
    )
    if stated.varied:
        model = model.model_copy(update={"entry": stated.entry, "varied": as_json_value(stated.varied)})
    if stated.settings_from and tunings:
        model = model.model_copy(update={"settings_from": stated.settings_from, "budget": 0, "pruned": 0})
    if len(tunings) > 1:
        model = model.model_copy(update={"settings_by_split": as_json_value([one.settings for one in chosen])})
    evaluations = [fit.evaluation for fit in _distinct_fits(fits, plan.seeds)]
    return ModelSample(model, evaluations, _user_ids(plan.splits) if len(plan.splits) > 1 else None)


def _dataset_samples(plan: ModelPlan, samples: list[ModelSample], by: Sequence[str]) -> DatasetSamples:
    """`plan` is that of any model on the data set."""
    windows = [window for data in plan.splits if (window := data.splitter.window)]
    data = plan.splits[-1 if windows else 0]
    protocols = [protocol_in_words(one, plan.evaluators[0]) for one in plan.splits]
    protocol = over_splits(protocols, "windows, back to back" if windows else "splits")
    train = data.split.refitted.train if data.refit else data.split.train
    return DatasetSamples(
        plan.dataset,
        samples,
        protocol,
        sampled=None if data.split.negatives is None else data.candidates.describe(),
        overlap=0 if windows else len(data.split.test) / len(train),  # windows are no resamples of the same rows
        segmentations=[segmentation_by(column, data, _user_ids(plan.splits)) for column in by],
        windows=windows,
    )


def compare_results(settings: StudySettings, results: Mapping[ModelPlan, PlanResult]) -> Comparison:
    """The comparison of the models whose fits all finished."""
    samples: dict[str, list[ModelSample]] = {plan.dataset: [] for plan in results}
    stated, failures = {model.label: model for model in settings.algorithms}, []
    for plan, result in results.items():
        if result.failure:  # the surviving seeds would be a biased sample
            failures.append(Failure(algorithm=plan.model.label, dataset=plan.dataset, error=result.failure))
        else:
            samples[plan.dataset].append(_sample(plan, stated[plan.model.label], result.fits))
    plan_on = {plan.dataset: plan for plan in results}
    datasets = [
        _dataset_samples(plan_on[dataset], its_samples, settings.by or ()) for dataset, its_samples in samples.items()
    ]
    return compare_samples(datasets, next(iter(results)).evaluators[0].metrics, settings, failures)
