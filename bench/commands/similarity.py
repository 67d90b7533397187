"""The nine similarity measures as predictors of a graph's held-out edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.config.sweeps import name_details, shared_settings
from bench.data.graph import Graph
from bench.data.provenance import Provenance
from bench.execution.results import Evaluation, Fit
from bench.execution.runner import open_runner
from bench.metrics.settings import MEASURES
from bench.report.command_results import DryRunResult, Failed
from bench.report.grid import Grid, as_markdown, figure
from bench.report.result import Result
from bench.studies.embedding_plan import EmbeddingPlan, SimilaritySettings
from bench.studies.filing import Filing
from bench.studies.study import Study, is_on_disk

_IN_A_RUNS_NAME = ("dataset.name", "dataset.path", "seed", "convention")


@dataclass(frozen=True, repr=False)
class SimilarityResult(Result):
    """`auc` has each measure's. `loss` is the finished model's, and `training_loss` the running one at the end."""

    auc: dict[str, float]
    loss: float
    training_loss: float
    run_id: str
    reused: bool
    _evaluation: Evaluation

    def _document(self) -> dict[str, Any]:
        values = {"auc": self.auc, "loss": self.loss, "training_loss": self.training_loss}
        return values | {"run_id": self.run_id, "reused": self.reused, "costs": self._evaluation.costs}

    def __str__(self) -> str:
        if self._evaluation.run.tags["convention"] == "paper":
            order = sorted(self.auc)
            how_to_read = "As in the paper's tables: distances are not negated, and spearman is no AUC."
        else:
            order, how_to_read = sorted(self.auc, key=lambda measure: -self.auc[measure]), "Higher is better."
        notes = [
            f"Loss {self.loss:.4f} for the finished model; {self.training_loss:.4f} at the end of training.",
            how_to_read,
            f"MLflow run {self.run_id}" + (", from a stored fit." if self.reused else "."),
        ]
        rows = [[measure, figure(self.auc[measure])] for measure in order]
        return as_markdown(Grid(self._evaluation.run.name, ["measure", "auc"], rows, notes))


def settings_of(config: Config, composer: Composer) -> SimilaritySettings:
    return composer.settings(SimilaritySettings, config)


def _result(fit: Fit) -> Result:
    if fit.error:
        return Failed.of(fit, {"auc": {}, "loss": None, "training_loss": None})
    evaluation, values = fit.evaluation, fit.evaluation.metrics
    areas = {measure: values[f"auc_{measure}"] for measure in MEASURES}
    return SimilarityResult(
        areas, values["loss"], values["training_loss"], evaluation.run.run_id, fit.reused, evaluation
    )


def execute_sweep(sweep: Sequence[SimilaritySettings]) -> list[Result]:
    """A result for each of the settings. Each graph is read once."""
    shared = shared_settings(sweep)
    study = Study[EmbeddingPlan](sources=[settings.dataset for settings in sweep])
    graphs, filings = dict[str, tuple[Graph, Provenance]](), {}
    for settings, detail in zip(sweep, name_details(sweep, _IN_A_RUNS_NAME), strict=True):
        source = settings.dataset
        if shared.dry_run and not is_on_disk(source):
            study.unplanned.append(f"skip-gram on {source.title}")
            continue
        if repr(source) not in graphs:
            graphs[repr(source)] = source.load_graph()
        plan = EmbeddingPlan(settings, *graphs[repr(source)], [settings.convention])
        study.plans.append(plan)
        filings[plan] = Filing("similarity", detail=detail)
    if shared.dry_run:
        return [DryRunResult.of(study.dry_run(shared.destination, filings.__getitem__))]
    with open_runner(shared) as runner:
        return [_result(result.fits[0]) for result in study.results(runner, filings.__getitem__).values()]
