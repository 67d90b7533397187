"""What the metrics are shown of a fit. This file and all that it imports are in an evaluation's key."""

from dataclasses import replace

import numpy as np

from bench.evaluation.checks import count_short_lists
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.fallback import unserved_users, with_fallback
from bench.evaluation.sampled import among_candidates
from bench.fitting.task import RunContents
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.plugins.model import Model
from bench.protocols.split import Split


def _lists_only_held_out(evidence: Evidence) -> bool:
    """Whether given lists hold nothing but test rows, as when a tool has scored only those."""
    if not evidence.holds("lists"):
        return False
    uncut = replace(evidence, k=evidence.item_count)
    is_listed = (uncut.lists != NO_ITEM) & (evidence.test.user_counts > 0)[:, None]
    return bool(is_listed.any() and (uncut.listed_rows[is_listed] >= 0).all())


def _without_cold_predictions(outputs: Outputs, split: Split) -> Outputs:
    if outputs.predictions is None:
        return outputs
    is_warm = (split.train.user_counts > 0)[split.test.users] & (split.train.item_counts > 0)[split.test.items]
    return replace(outputs, predictions=np.where(is_warm, outputs.predictions, np.nan))


def evaluate_fit(outputs: Outputs, split: Split, refit: bool, model: Model, evaluator: Evaluator) -> RunContents:
    """The metrics of a fit's outputs. With `refit`, the model was trained on the validation part too."""
    if refit:
        split = split.refitted
    if split.ties_by_id:
        outputs = outputs.with_ties_by_id()
    if evaluator.warm_rows_only:
        outputs = _without_cold_predictions(outputs, split)
    lists_only = model.abilities.lists_only
    of_the_model = Evidence(split.test, outputs, evaluator.deepest, split)
    unserved = unserved_users(outputs, split, lists_only, evaluator.warm_only)
    outputs = with_fallback(outputs, split, unserved)
    among_all = Evidence(split.test, outputs, evaluator.deepest, split)
    if split.negatives is not None and evaluator.needs_ranking:
        among_sampled = replace(among_all, outputs=among_candidates(outputs, split), sampled=True)
        contents = evaluator.apply(among_sampled, full_ranking=None if lists_only else among_all)
    else:
        contents = evaluator.apply(among_all)
    if unserved.any():
        contents.metrics["count/fallback_users"] = int(unserved.sum())
    if lists_only and _lists_only_held_out(of_the_model):
        contents.metrics["count/lists_of_held_out_items_only"] = int(among_all.judged.sum())
    if lists_only and evaluator.needs_held_out:
        uncut = replace(among_all, k=among_all.item_count, relevance_threshold=evaluator.relevance_threshold)
        short_lists = count_short_lists(model.label, uncut.lengths, uncut.relevant_counts)
        contents.metrics["count/lists_short_for_r_precision"] = short_lists
    return contents
