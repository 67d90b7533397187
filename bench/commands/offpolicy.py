"""Estimate what new policies would earn, from the log of an old one."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.execution.recording import record_evaluation
from bench.fitting.task import RunContents
from bench.online.offpolicy.analysis import analyse
from bench.online.offpolicy.results import OffPolicyAnalysis
from bench.online.offpolicy.settings import OffPolicySettings
from bench.report.drawing import as_image
from bench.report.offpolicy_tables import offpolicy_plots, offpolicy_text
from bench.report.result import Result
from bench.support.documents import to_json
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from bench.tracking.settings import CommandSettings


class OffPolicyCommand(OffPolicySettings, CommandSettings):
    """The keys of `offpolicy`."""


@dataclass(frozen=True, repr=False)
class OffPolicyResult(Result):
    """An off-policy analysis, and the MLflow run that holds it."""

    run_id: str
    _analysis: OffPolicyAnalysis

    @property
    def read_first(self) -> str:
        """The estimator to go by."""
        return self._analysis.read_first

    @property
    def estimates(self) -> pd.DataFrame:
        """Each policy's mean reward by each estimator, with its interval."""
        return pd.DataFrame(self._document()["estimates"], columns=["policy", "estimator", "value", "low", "high"])

    @property
    def tests(self) -> pd.DataFrame:
        """The paired tests. A row without `b` is against the logging policy."""
        return pd.DataFrame(self._document()["tests"])

    @property
    def diagnostics(self) -> pd.DataFrame:
        """For each policy, its effective sample size, its weights and its unsupported share."""
        return pd.DataFrame(self._document()["diagnostics"])

    def _document(self) -> dict[str, Any]:
        return self._analysis.model_dump() | {"run_id": self.run_id}

    def __str__(self) -> str:
        return f"{offpolicy_text(self._analysis)}\nMLflow run {self.run_id}.\n"


def _run_contents(analysis: OffPolicyAnalysis) -> RunContents:
    values = {"logging/value": analysis.logging.value}
    values |= {f"{row.estimator}/{row.policy}": row.value for row in analysis.estimates}
    values |= {f"effective_sample_size/{row.policy}": row.effective_sample_size for row in analysis.diagnostics}
    artifacts = {"offpolicy.json": to_json(analysis.model_dump()), "offpolicy.md": offpolicy_text(analysis).encode()}
    artifacts |= {f"{plot.name}.png": as_image(plot, "png") for plot in offpolicy_plots(analysis)}
    return RunContents(values, artifacts=artifacts)


def settings_of(config: Config, composer: Composer) -> OffPolicyCommand:
    return composer.settings(OffPolicyCommand, config)


def execute(settings: OffPolicyCommand) -> OffPolicyResult:
    """Analyse the log, and record the analysis as a run."""
    analysis = analyse(settings)
    name, tags = f"{', '.join(settings.policy)} from {analysis.log}", {"kind": "offpolicy", "dataset": analysis.log}
    with open_store(settings.destination) as store:
        description = RunDescription("offpolicy", name, tags, settings.params)
        evaluation = record_evaluation(store, description, lambda: _run_contents(analysis))
    return OffPolicyResult(evaluation.run.run_id, analysis)
