"""What the metrics are shown of another tool's files."""

from dataclasses import dataclass, replace

from bench.data.given.lists import TieKeys
from bench.data.given.rows import FileRows
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.given_files import GivenFileSettings, read_given_files
from bench.evaluation.planned_metrics import computable
from bench.evaluation.submission import Submission
from bench.fitting.task import RunContents
from bench.fitting.ties import TieOrder
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence
from bench.protocols.weighting import is_keyword


@dataclass(frozen=True, eq=False)
class FileEvaluation:
    """One system's files under one convention: read, checked, and ready to be measured.

    Attributes:
        evaluator: with only the metrics that the files allow.
        counts: of the files' flaws, such as repeated items.
        remarks: what a reader must know to take the figures rightly.
    """

    label: str
    evaluator: Evaluator
    evidence: Evidence
    counts: dict[str, int]
    remarks: list[str]

    def compute(self) -> RunContents:
        """Measure, and give all that the evaluation's run holds."""
        contents = self.evaluator.apply(self.evidence)
        contents.metrics |= {f"count/{name}": count for name, count in self.counts.items()}
        if self.remarks:
            contents.tags["remarks"] = " ".join(self.remarks)
        return contents


def plan_file_evaluations(settings: GivenFileSettings, evaluators: list[Evaluator]) -> list[FileEvaluation]:
    """Read the files, and pair each system with each of the `evaluators`, which differ in their conventions."""
    files = read_given_files(settings, evaluators[0])
    planned: list[FileEvaluation] = []
    for label in settings.labels:
        submission = Submission(files.lists.get(label), files.predictions.get(label), files.truth, files.split)
        remarks = submission.remarks(evaluators[0])
        if is_keyword(settings.propensities):
            remarks.append("The propensities are estimated from the items' popularity in train.")
        for evaluator in evaluators:
            tie_keys = _tie_keys(settings, evaluator.convention, files.truth)
            evidence, counts = submission.evidence(BY_NAME[evaluator.convention].ordering, tie_keys, evaluator)
            holds = replace(evidence, catalog=evaluator.catalog).holds
            is_further_convention = len(evaluators) > 1 and bool(planned)
            if is_further_convention and all(metric.lacking(holds) for metric in evaluator.metrics):
                continue
            possible = replace(evaluator, metrics=computable(evaluator.metrics, holds, label))
            planned.append(FileEvaluation(label, possible, evidence, counts | files.counts, remarks))
    return planned


def _tie_keys(settings: GivenFileSettings, convention: str, truth: FileRows) -> TieKeys | None:
    """The order among equal scores, or None for the convention's own."""
    if settings.ties == "id":
        return lambda users, items: items
    if settings.ties == "seed" or convention == "standard":
        return lambda users, items: TieOrder.of(truth.user_ids, truth.item_ids, settings.seed).keys(users, items)
    return None
