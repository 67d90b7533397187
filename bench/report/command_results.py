"""The results that several commands share."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from bench.execution.results import Evaluation, Fit
from bench.fitting.artifacts import from_parquet
from bench.report.comparison_tables import comparison_text
from bench.report.gate_sentences import gate_sentences
from bench.report.grid import Grid, as_markdown, figure
from bench.report.result import Result
from bench.studies.comparison import Comparison
from bench.studies.kept_model import KeptModel
from bench.studies.study import DryRun
from bench.support.errors import InputError


@dataclass(frozen=True, repr=False)
class Failed(Result):
    """A run that failed. `partial_json` holds the keys of the command's JSON that can still be given."""

    message: str
    partial_json: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, fit: Fit, empty_fields: dict[str, Any]) -> "Failed":
        """`empty_fields` are the keys that would have held its values."""
        identity = {name: fit.planned.description.tags[name] for name in ("dataset", "algorithm", "seed")}
        return cls(str(fit.failure), identity | empty_fields | {"run_id": fit.run and fit.run.run_id, "reused": False})

    def _document(self) -> dict[str, Any]:
        return self.partial_json | {"error": self.message}

    def _failure(self) -> str:
        return self.message

    def __str__(self) -> str:
        return ""  # the command line prints the failure to standard error


@dataclass(frozen=True, repr=False)
class DryRunResult(DryRun, Result):
    """`notes` tell of runs that take long."""

    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, dry_run: DryRun) -> "DryRunResult":
        return cls(**asdict(dry_run))

    def _document(self) -> dict[str, Any]:
        return {"dry_run": True} | asdict(self)

    def __str__(self) -> str:
        lines = [f"Would download: {file}" for file in self.download]
        lines += [f"Is missing: {file}" for file in self.missing]
        lines += [f"Would reuse: {fit}" for fit in self.reuse]
        lines += [f"Would train: {fit}" for fit in self.train]
        lines += self.notes
        lines.append(f"A dry run: {len(self.reuse)} to reuse, {len(self.train)} to train. Nothing was done.")
        return "\n".join(lines) + "\n"


@dataclass(frozen=True, repr=False)
class EvaluationResult(Result):
    """One evaluation, of a fit or of given files."""

    _evaluation: Evaluation

    @property
    def run_id(self) -> str:
        """The id of the evaluation's run in MLflow."""
        return self._evaluation.run.run_id

    @property
    def metrics(self) -> dict[str, float]:
        """The means, by labels such as ndcg@10."""
        return self._evaluation.metrics

    @property
    def full_ranking(self) -> dict[str, float]:
        """With sampled candidates, the same ranking metrics among all items. Otherwise it is empty."""
        return self._evaluation.full_ranking

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of users, cold users, short lists and the like."""
        return self._evaluation.counts

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """Each user's values, indexed by user id. NaN marks a user who takes no part in a metric."""
        return pd.DataFrame(self._evaluation.per_user).set_index("user")

    def _document(self) -> dict[str, Any]:
        document: dict[str, Any] = {"metrics": self.metrics, "run_id": self.run_id, "counts": self.counts}
        document["undefined"] = self._evaluation.undefined
        if self.full_ranking:
            document["full_ranking"] = self.full_ranking
        return document

    def _notes(self) -> list[str]:
        counts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in self.counts.items() if count)
        notes = [f"Counts: {counts}."]
        if undefined := ", ".join(f"{name} {count:,}" for name, count in self._evaluation.undefined.items()):
            notes.append(f"Undefined cases: {undefined}.")
        if self.counts.get("lists_of_held_out_items_only"):
            notes.append("The lists hold only held-out items, so any scores would put those at the top.")
        return [*notes, f"MLflow run {self.run_id}."]

    def __str__(self) -> str:
        columns = {"value": self.metrics}
        if self.full_ranking:
            columns = {"sampled": self.metrics, "full ranking": self.full_ranking}
        rows = [[label, *(figure(values.get(label), 6) for values in columns.values())] for label in self.metrics]
        return as_markdown(Grid(self._evaluation.run.name, ["metric", *columns], rows, self._notes()))


@dataclass(frozen=True, repr=False)
class RunResult(EvaluationResult):
    """`reused` says that a stored fit was used, and nothing trained. `model` is there with keep_model=True."""

    reused: bool
    model: KeptModel | None = field(default=None, kw_only=True)

    @cached_property
    def recommendations(self) -> pd.DataFrame:
        """The top-k lists: user, item, rank and score."""
        if "lists.parquet" not in self._evaluation.artifacts:
            raise InputError("This run made no lists, as its model ranks slowly and no metric needed them.")
        return pd.DataFrame(from_parquet(self._evaluation.artifacts["lists.parquet"]))

    def _document(self) -> dict[str, Any]:
        tags = self._evaluation.run.tags
        identity = {"dataset": tags["dataset"], "algorithm": tags["algorithm"], "seed": int(tags["seed"])}
        fit = {"fit_run_id": tags["fit_run_id"], "reused": self.reused, "costs": self._evaluation.costs}
        return identity | super()._document() | fit | {"protocol": tags["protocol"], "blind": "blind" in tags}

    def _notes(self) -> list[str]:
        costs, tags = self._evaluation.costs, self._evaluation.run.tags
        notes = [f"{tags['protocol']}."]
        if "blind" in tags:
            notes.append("The model is blind to the rows after its training rows: it cannot use what users did since.")
        phases = [phase for phase in ("train", "recommend", "evaluate") if f"{phase}_seconds" in costs]
        times = ", ".join(f"{phase} {costs[f'{phase}_seconds']:.2f} s" for phase in phases)
        notes.append(f"{'A stored fit was reused' if self.reused else 'Trained now'}: {times}.")
        return [*notes, *super()._notes()]


@dataclass(frozen=True, repr=False)
class ComparisonResult(Result):
    """`run_id` is the parent run in MLflow, and `folder` holds the tables, and a paper file that reproduces them.

    `lists` tells of the final lists, if `recommend` was given and the comparison passed.
    """

    run_id: str
    folder: Path
    _comparison: Comparison
    lists: Result | None = None

    @property
    def results(self) -> pd.DataFrame:
        """The mean and its interval, for each data set, algorithm and metric."""
        return pd.DataFrame([estimate.to_dict() for estimate in self._comparison.results])

    @property
    def tests(self) -> pd.DataFrame:
        """The paired test of each two algorithms, on each data set and metric."""
        return pd.DataFrame([test.to_dict() for test in self._comparison.tests])

    @property
    def breakdowns(self) -> pd.DataFrame:
        """The first metric by the users' activity, and recall by the items' popularity."""
        return pd.DataFrame([breakdown.to_dict() for breakdown in self._comparison.breakdowns])

    @property
    def segments(self) -> pd.DataFrame:
        """Like `results`, for each segment of `by`, for warm and cold users, and for known and new items."""
        return pd.DataFrame([estimate.to_dict() for estimate in self._comparison.segments])

    @property
    def segment_tests(self) -> pd.DataFrame:
        """Like `tests`, within each segment."""
        return pd.DataFrame([test.to_dict() for test in self._comparison.segment_tests])

    @property
    def gaps(self) -> pd.DataFrame:
        """For each algorithm, its best and its worst segment, and how far they lie apart."""
        return pd.DataFrame([gap.to_dict() for gap in self._comparison.gaps])

    @property
    def windows(self) -> pd.DataFrame:
        """Like `results`, for each window of a backtest."""
        return pd.DataFrame([estimate.to_dict() for estimate in self._comparison.windows])

    @property
    def leaders(self) -> pd.DataFrame:
        """For each metric of a backtest, the algorithm with the best mean, and whether it is ahead in every window."""
        return pd.DataFrame([leader.to_dict() for leader in self._comparison.leaders])

    @property
    def gate(self) -> pd.DataFrame:
        """With `require`, the one-sided test of each algorithm against the reference."""
        return pd.DataFrame([check.to_dict() for check in self._comparison.gate])

    @property
    def unmet_gate(self) -> str | None:
        """Why `require` is not met, if it is not."""
        return None if self._comparison.passes else " ".join(gate_sentences(self._comparison)) or None

    def _document(self) -> dict[str, Any]:
        document = self._comparison.to_dict() | {"run_id": self.run_id, "folder": self.folder}
        return document | {"lists": self.lists.to_dict()} if self.lists else document

    def _failure(self) -> str | None:
        failures = [*self._comparison.errors, self.unmet_gate, self.lists._failure() if self.lists else None]
        return " ".join(filter(None, failures)) or None

    def _how_to_check(self) -> list[str]:
        paper = self.folder / "paper.yaml"
        if not paper.exists():
            return []
        lacking, copied = ", ".join(self._comparison.not_copied), ", ".join(self._comparison.copied)
        lines = [f"Check it{'' if lacking else ' anywhere'}: recsys-bench reproduce paper={paper}"]
        if lacking:
            lines.append(f"On another machine, put these into that folder: {lacking}. copy_data=true copies your data.")
        if copied:
            lines.append(f"The folder holds a copy of these files, which the models read: {copied}.")
        return lines

    def __str__(self) -> str:
        workspace = self.folder.parents[1]
        lines = [
            comparison_text(self._comparison, whole=False),
            f"Every metric and test: {self.folder}",
            f"Report: {workspace / 'report.html'}",
            *self._how_to_check(),
            f"MLflow run {self.run_id}.",
        ]
        return "\n".join(lines) + "\n" + (f"\n{self.lists}" if self.lists else "")
