"""One model on one data set, over its splits and seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench.evaluation.evaluator import Evaluator
from bench.evaluation.of_fit import evaluate_fit
from bench.execution.planned import PlannedFit
from bench.execution.runner import Runner
from bench.execution.settings import DeviceSettings
from bench.fitting.fit_task import FitTask
from bench.fitting.key import model_digest
from bench.fitting.machine import require_device
from bench.plugins.model import Model
from bench.plugins.resolving import with_settings
from bench.protocols.protocol import PreparedSplit
from bench.studies.filing import Filing
from bench.studies.fit_planning import early_stopping_for, estimated_seconds, plan_fit
from bench.studies.model_features import prepare_features
from bench.studies.settings import FitSettings
from bench.studies.suitability import check_protocol, possible_evaluator
from bench.studies.trials import TuningResult
from bench.studies.tuning import Tuning
from bench.support.digest import digest
from bench.support.documents import as_json_value
from bench.support.errors import InputError
from bench.support.source_digests import source_of
from bench.tracking.store import Store


def check_device(settings: DeviceSettings) -> None:
    """Refuse a device that this machine lacks. On a user's cluster, each worker checks its own."""
    if not settings.executor.is_remote:
        require_device(settings.device)


def _which_split(data: PreparedSplit, number: int) -> str:
    window = data.splitter.window
    return f", {window}" if window else f", split {number}"


class ModelPlan:
    """It is checked when it is made, and trains nothing until it is asked to.

    Args:
        splits: of one data set.
        evaluators: each fit gets one evaluation from each.
        seeds: how many, from the settings' seed on. A deterministic model gets one.
        tunings: one for each split, if the model is to be tuned. An ablation has those of the full model.
        keep_model: return the fitted object with the fit.
    """

    def __init__(
        self,
        settings: FitSettings,
        model: Model,
        splits: Sequence[PreparedSplit],
        evaluators: Sequence[Evaluator],
        seeds: int = 1,
        tunings: Sequence[Tuning] = (),
        keep_model: bool = False,
    ) -> None:
        self.settings, self.model, self.splits, self.evaluators = settings, model, splits, evaluators
        self.seeds = 1 if model.abilities.deterministic else seeds
        self.tunings, self._keep_model = tunings, keep_model
        self.tuning_results: list[TuningResult] = []
        if model.abilities.lists_only and len(splits) > 1:
            raise InputError(f"{model.label} holds the lists of one split, so it does not go with splits.")
        check_protocol(splits[0], model)
        self._digest_sources()
        for data in splits:
            prepare_features(data, model, settings.dry_run)
            early_stopping_for(data, model)
            for evaluator in evaluators:
                possible_evaluator(evaluator, data, model)

    def _digest_sources(self) -> None:
        """The keys need these digests, which are cached. Now is the time, as the store's process is still starting."""
        for module in (FitTask.__module__, evaluate_fit.__module__):
            source_of(module)

    @property
    def dataset(self) -> str:
        return self.splits[0].title

    @property
    def trials(self) -> int:
        return self.tunings[0].trials if self.tunings else 0

    @property
    def seconds(self) -> float:
        """A rough guess at the time of its fits, without tuning."""
        return self.seeds * sum(estimated_seconds(data, self.model) for data in self.splits)

    @property
    def chosen(self) -> list[Model]:
        """The model for each split. Each is tuned on its own training rows, which are other splits' test rows."""
        if not self.tuning_results:
            return [self.model for _ in self.splits]
        return [with_settings(self.model, self.model.open_to(result.best)) for result in self.tuning_results]

    @property
    def digest(self) -> str:
        """Of all that decides its fits."""
        settings, abilities = self.settings, self.model.abilities
        return digest(
            [model_digest(model) for model in dict.fromkeys(self.chosen)],
            [[data.split.identity, data.split.ties_by_id, data.refit] for data in self.splits],
            [None if abilities.deterministic else settings.seed, self.seeds, settings.device],
            None if abilities.thread_independent else settings.thread_count,
            as_json_value([[tuning.params, tuning.trials] for tuning in self.tunings]),
        )

    def tune(self, runner: Runner) -> None:
        """Choose its settings, if it has a budget. Raises RunError if every trial fails."""
        self.tuning_results = [tuning.result(runner) for tuning in self.tunings]

    def fits(self, filing: Filing) -> list[PlannedFit]:
        """Split by split, and within each, seed by seed."""
        fits: list[PlannedFit] = []
        set_of_draws = {"inputs": self.digest[:16]} if filing.numbers_draws else {}
        for number, (data, model) in enumerate(zip(self.splits, self.chosen, strict=True), 1):
            detail = filing.detail + (_which_split(data, number) if len(self.splits) > 1 else "")
            for seed in range(self.settings.seed, self.settings.seed + self.seeds):
                tags = filing.tags | set_of_draws
                if self.tuning_results:
                    tags["study_run_id"] = self.tuning_results[number - 1].run_id
                if filing.numbers_draws:
                    tags["draw"] = f"{len(fits) + 1}/{len(self.splits) * self.seeds}"
                its_filing = replace(filing, tags=tags, detail=detail)
                fits.append(plan_fit(self.settings, data, model, seed, self.evaluators, its_filing, self._keep_model))
        return fits

    def foreseen(self, store: Store | None, filing: Filing) -> Iterator[PlannedFit | str]:
        """For a dry run: its fits or, while trials are left, those in words."""
        stored = [tuning.stored(store) if store else None for tuning in self.tunings]
        trials_left = sum(self.trials - len(result.trials if result else ()) for result in stored)
        if trials_left and self.tunings[0].model is not self.model:
            yield f"{self.model.shown} on {self.dataset}, with the best settings of {self.tunings[0].model.shown}"
        elif trials_left:
            yield f"{trials_left} trials of {self.model.shown} on {self.dataset}, and then its best settings"
        else:
            self.tuning_results = [result for result in stored if result]
            yield from self.fits(filing)
