"""Business metrics and A/B tests from an event log."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.specs import FileFormat
from bench.execution.recording import record_evaluation
from bench.fitting.task import RunContents
from bench.online.analysis import analyse
from bench.online.results import ABAnalysis
from bench.online.settings import AnalysisSettings
from bench.report.ab_plots import lift_plots
from bench.report.ab_tables import ab_text
from bench.report.drawing import as_image
from bench.report.result import Result
from bench.support.documents import to_json
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from bench.tracking.settings import CommandSettings


class ABSettings(AnalysisSettings, CommandSettings, FileFormat):
    """The keys of `abtest`."""


@dataclass(frozen=True, repr=False)
class ABResult(Result):
    """An A/B analysis, and the MLflow run that holds it."""

    run_id: str
    _analysis: ABAnalysis

    @property
    def means(self) -> pd.DataFrame:
        """Outcomes x variants."""
        return pd.DataFrame({outcome.name: outcome.means for outcome in self._analysis.outcomes}, dtype=float).T

    @property
    def lifts(self) -> pd.DataFrame:
        """One row for each outcome of each variant against the control."""
        return pd.DataFrame([{"outcome": outcome.name} | lift.to_dict() for outcome, lift in self._analysis.lifts])

    def _document(self) -> dict[str, Any]:
        return self._analysis.to_dict() | {"run_id": self.run_id}

    def __str__(self) -> str:
        return f"{ab_text(self._analysis)}\nMLflow run {self.run_id}.\n"


def _run_contents(analysis: ABAnalysis) -> RunContents:
    values: dict[str, float | None] = {}
    if analysis.sample_ratio is not None:
        values["sample_ratio_p"] = analysis.sample_ratio.p
    for outcome in analysis.outcomes:
        for variant, mean in outcome.means.items():
            values[f"{outcome.name}/mean/{variant}"] = mean
        for lift in outcome.lifts:
            values[f"{outcome.name}/difference/{lift.variant}"] = lift.difference
            values[f"{outcome.name}/p/{lift.variant}"] = lift.p
            values[f"{outcome.name}/p_adjusted/{lift.variant}"] = lift.p_adjusted
    artifacts = {"abtest.json": to_json(analysis.to_dict()), "abtest.md": ab_text(analysis).encode()}
    for plot in lift_plots(analysis):
        artifacts[f"{plot.name}.png"] = as_image(plot, "png")
    return RunContents({name: value for name, value in values.items() if value is not None}, artifacts=artifacts)


def settings_of(config: Config, composer: Composer) -> ABSettings:
    return composer.settings(ABSettings, config)


def execute(settings: ABSettings) -> ABResult:
    """Analyse the log, and record the analysis as a run."""
    analysis = analyse(settings)
    name = f"abtest of {analysis.log}"
    if analysis.change_date:
        name += f", before and after {analysis.change_date}"
    description = RunDescription("abtest", name, {"kind": "abtest", "dataset": analysis.log}, settings.params)
    with open_store(settings.destination) as store:
        evaluation = record_evaluation(store, description, lambda: _run_contents(analysis))
    return ABResult(evaluation.run.run_id, analysis)
