"""What the metrics are shown of a fit. This file and all that it imports are in an evaluation's key."""

from dataclasses import replace

import numpy as np

from bench.evaluation.evaluator import Evaluator, count_short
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
    whole = replace(evidence, k=evidence.test.shape[1])
    is_listed = (whole.lists != NO_ITEM) & (evidence.test.user_counts > 0)[:, None]
    return bool(is_listed.any() and (whole.listed_rows[is_listed] >= 0).all())


def evaluate_fit(outputs: Outputs, split: Split, refit: bool, model: Model, evaluator: Evaluator) -> RunContents:
    """The metrics of a fit's outputs. With `refit`, the model was trained on the validation part too."""
    judged, test = split.refitted if refit else split, split.test
    is_lists = model.abilities.lists_only
    if split.ties_by_id:
        outputs = outputs.with_ties_by_id()
    if evaluator.warm_rows_only and outputs.predictions is not None:
        is_warm = (judged.train.user_counts > 0)[test.users] & (judged.train.item_counts > 0)[test.items]
        outputs = replace(outputs, predictions=np.where(is_warm, outputs.predictions, np.nan))
    history = judged.known if judged.by_history else None
    among_all = Evidence(test, outputs, evaluator.deepest, judged.train, judged.seen, history=history)
    if split.negatives is not None and evaluator.needs_ranking:
        sampled = replace(among_all, outputs=among_candidates(outputs, split), sampled=True)
        computed = evaluator.apply(sampled, None if is_lists else among_all)
    else:
        computed = evaluator.apply(among_all)
    if is_lists and _lists_only_held_out(among_all):
        computed.metrics["count/lists_of_held_out_items_only"] = int(among_all.judged.sum())
    if is_lists and evaluator.needs_held_out:
        whole = replace(among_all, k=test.shape[1], relevance_threshold=evaluator.relevance_threshold)
        short = count_short(model.label, whole.lengths, whole.relevant_counts)
        computed.metrics["count/lists_short_for_r_precision"] = short
    return computed
