"""Whether a model suits a split and its metrics, found out before anything trains."""

from collections.abc import Iterable
from contextlib import chdir
from dataclasses import replace

from bench.evaluation.checks import check_threshold
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.planned_metrics import computable
from bench.fitting.training_rows import training_rows
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import Outputs
from bench.plugins.model import Model
from bench.protocols.protocol import PreparedSplit
from bench.protocols.split import Split
from bench.studies.model_features import split_for
from bench.support.errors import InputError
from bench.support.messages import silenced, warn


def possible_evaluator(evaluator: Evaluator, data: PreparedSplit, model: Model) -> Evaluator:
    """The evaluator without the metrics that this model and data cannot give. Raises for one asked for by name."""
    check_threshold(evaluator, data.split.test)
    of_the_data = Evidence(data.split.test, Outputs(), 1, data.split, catalog=evaluator.catalog)

    def holds(need: str) -> bool:
        if need == "predictions":
            return model.abilities.predicts and not data.split.new_user_count
        if need in ("scores", "ranks"):
            return not model.abilities.lists_only
        return need not in ("ratings", "genres", "repeats", "propensities") or of_the_data.holds(need)

    return replace(evaluator, metrics=computable(evaluator.metrics, holds, f"{model.label} on {data.title}"))


def warn_of_unused_weights(split: Split, model: Model) -> None:
    abilities = model.abilities
    if split.train.has_weights and model.code.built_in and not (abilities.uses_weights or abilities.scores_any_item):
        warn(f"{model.label} cannot use the weights of events, so it takes every pair alike.")


def check_protocol(data: PreparedSplit, model: Model) -> None:
    """Refuse a model that the protocol cannot serve, and warn of one that sees less than the others."""
    split = data.split.refitted if data.refit else data.split
    abilities = model.abilities
    if split.offers_only_new_items and not (abilities.scores_new_items or abilities.scores_any_item or model.broken):
        raise InputError(
            f"{model.label} cannot score new items, and no candidate of split={data.splitter.name} has a training "
            "row. Choose content, hybrid or two_tower, or a class that sets scores_new_items = True."
        )
    serves_by_features = abilities.scores_new_users and len(split.train.user_table) > 0
    if data.split.new_user_count and not (abilities.scores_histories or serves_by_features):
        raise InputError(
            f"{model.label} has no score_histories method, and {data.split.new_user_count:,} test users of "
            f"split={data.splitter.name} have no training row. Add score_histories(self, histories), or choose "
            "another split."
        )
    if split.by_history and not model.abilities.scores_histories and len(split.known) > len(split.train):
        warn(f"{model.label} has no score_histories method, so it is blind to the rows after its training rows.")
    if model.needs_propensities and split.train.propensities is None:
        raise InputError(f"{model.label} needs propensities. Give propensities=FILE, popularity or published.")
    warn_of_unused_weights(split, model)
    if model.abilities.lists_only:  # so that a fault in the file costs no training
        lists = model.load_class()(**model.settings)
        with chdir(model.code.working_folder), silenced():
            lists.fit(training_rows(split_for(data, model), with_new_users=False).train)
            lists.scorer_over(split.test.user_ids)


def _cold_rows_predicted(model: Model) -> tuple[bool, bool, bool]:
    """Whether it is asked about all rows, or else about those of new items, and those of new users."""
    abilities = model.abilities
    if abilities.predicts_unknown:
        return True, True, True
    return False, abilities.scores_new_items, abilities.scores_new_users


def on_the_same_rows(evaluator: Evaluator, models: Iterable[Model], warm_rows_only: bool | None) -> Evaluator:
    """If only some of the models predict for cold users and items, those rows count for none."""
    predicting = [model for model in models if model.abilities.predicts and not model.broken]
    is_uneven = len(set(map(_cold_rows_predicted, predicting))) > 1
    if is_uneven and warm_rows_only is False:
        narrowest = min(predicting, key=_cold_rows_predicted)
        raise InputError(
            f"{narrowest.label} predicts nothing for a user or item without a training row, and other models do. "
            "With warm_rows_only=false they would be judged on different rows."
        )
    return replace(evaluator, warm_rows_only=is_uneven or bool(warm_rows_only))
