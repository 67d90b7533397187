"""Choosing a model's settings on a validation part, with Optuna."""

import json
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, median
from typing import Any

from bench.algorithms.kernels.shared_work import sharing_work
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.planned_metrics import PlannedMetric, plan_metrics
from bench.execution.results import Fit
from bench.execution.runner import Runner
from bench.fitting.key import model_digest
from bench.fitting.task import RunContents
from bench.metrics.settings import Suite
from bench.plugins.model import Model
from bench.plugins.resolving import with_settings
from bench.protocols.protocol import PreparedSplit
from bench.protocols.splits.trials import Fold
from bench.studies.filing import Filing
from bench.studies.fit_planning import plan_fit
from bench.studies.run_titles import title_of
from bench.studies.search_space import Range, search_space, small_grid
from bench.studies.settings import TuningSettings
from bench.studies.suitability import possible_evaluator
from bench.studies.trials import Trial, TuningResult, best_trial, progress, settings_text
from bench.support.digest import digest
from bench.support.documents import as_json_value, to_json
from bench.support.errors import InputError, RunError
from bench.support.messages import say
from bench.support.source_digests import library_version
from bench.tracking.records import RunDescription, StoredRun
from bench.tracking.run_tags import DESCRIPTION, PARENT
from bench.tracking.store import Store

# Trials are asked for in rounds of a fixed size, so that every executor tries the same settings.
_ROUND = 4
# All that decides the sampler's draws, since Optuna's defaults change between its versions.
_SAMPLER = {"n_startup_trials": 8, "n_ei_candidates": 24, "multivariate": False, "constant_liar": False}
_SHARE_BEFORE_PRUNING = 0.2
# The settings of each trial, by its number.
Proposals = dict[int, dict[str, Any]]


def objective_for(settings: TuningSettings, evaluator: Evaluator) -> Evaluator:
    """The evaluator of the trials: the objective alone, at the first k."""
    suite = Suite(names=(settings.objective,))
    metrics = plan_metrics(suite, settings.k[:1], settings.convention, settings.config_folders)
    return replace(evaluator, metrics=metrics, brief=True)


def can_be_tuned(model: Model) -> bool:
    return not model.broken and bool(search_space(model))


def _can_be_pruned(model: Model) -> bool:
    return isinstance(model.settings.get("epochs"), int)


def check_pruning(settings: TuningSettings, tuned: Iterable[Model]) -> None:
    if settings.prune and not any(map(_can_be_pruned, tuned)):
        raise InputError("prune=true needs trials, and an algorithm with a setting called epochs.")


def tunings_for(
    settings: TuningSettings, model: Model, splits: Sequence[PreparedSplit], objective: Evaluator, trials: int
) -> list["Tuning"]:
    """A tuning for each split, on a validation part cut from that split's training rows."""
    count = settings.validation_folds
    folds = [Fold(number, count) for number in range(count)] if count else [None]
    tunings = []
    for data in splits:
        validations = [data.for_trials(settings.validation_users, fold) for fold in folds]
        tunings.append(Tuning(settings, validations, model, objective, trials))
    for tuning in tunings:
        possible_evaluator(objective, tuning.data, model)
    return tunings


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    """Optuna would print each trial. Its logger is the caller's too, so the level is put back."""
    import optuna

    optuna.logging.get_verbosity()  # sets the logger up, as any first use would
    logger = logging.getLogger("optuna")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield optuna
    finally:
        logger.setLevel(level)


@dataclass(frozen=True)
class Tuning:
    """One search. A trial's value is its mean over `validations`, on the one metric of `objective`.

    The sampler is seeded and fits are reused, so running it again replays it and goes on from there.
    In MLflow its run is of the kind `study`, which is Optuna's word.
    """

    settings: TuningSettings
    validations: Sequence[PreparedSplit]
    model: Model
    objective: Evaluator
    trials: int
    _results: dict[Runner, TuningResult] = field(default_factory=dict, init=False)

    @property
    def data(self) -> PreparedSplit:
        """The first split that tests on validation rows. There are more only with `validation_folds`."""
        return self.validations[0]

    @cached_property
    def _space(self) -> dict[str, Range]:
        return search_space(self.model)

    @property
    def _metric(self) -> PlannedMetric:
        return self.objective.metrics[0]

    @property
    def _prunes(self) -> bool:
        return self.settings.prune and _can_be_pruned(self.model)

    @property
    def params(self) -> dict[str, Any]:
        fixed = {name: value for name, value in self.model.settings.items() if name not in self._space}
        of_the_search = {
            "algorithm": {"name": self.model.name} | fixed,
            "search": {name: bounds.model_dump(exclude_defaults=True) for name, bounds in self._space.items()},
            "sampler": {"name": "TPE", "round": _ROUND, "optuna": library_version("optuna"), **_SAMPLER},
            "seed": self.settings.seed,
            "prune": self._prunes,
            "validation_folds": self.settings.validation_folds,
            "grid": bool(small_grid(self._space, self.settings.seed)) or None,
        }
        return self.data.params | self.objective.params | of_the_search

    def _key(self, store: Store) -> str:
        inputs = model_digest(self.model), self.objective.key, self.data.split.identity
        machine = self.settings.device, self.settings.thread_count, store.workspace.identity
        return digest(as_json_value(self.params), inputs, machine)

    def _earlier_runs(self, store: Store, status: str | None) -> list[StoredRun]:
        return [] if self.settings.force else store.search(status, key=self._key(store))

    def stored(self, store: Store) -> TuningResult | None:
        """What a finished run has of the trials that this tuning would replay or go on from."""
        longest = max(self._earlier_runs(store, "FINISHED"), key=_trial_count, default=None)
        trials = trials_of(store, longest)[: self.trials] if longest else []
        return self._result(longest.run_id, trials) if longest else None

    def _result(self, run_id: str, trials: list[Trial]) -> TuningResult | None:
        best = best_trial(trials, self._metric.higher_is_better)
        if best is None or best.value is None:
            return None
        return TuningResult(run_id, best.settings, best.value, trials)

    def _start(self, store: Store) -> str:
        tags = {
            "kind": "study",
            "key": self._key(store),
            "dataset": self.data.title,
            "algorithm": self.model.name,
            "seed": self.settings.seed,
            "version.optuna": library_version("optuna"),
            "protocol": self.data.in_words(self.objective.needs_ranking),
            "direction": "maximize" if self._metric.higher_is_better else "minimize",
        }
        name = f"study of {self.model.shown} on {self.data.title}"
        title = title_of(name, self.data, self.model, objective=self._metric.label, seed=self.settings.seed)
        return store.start(RunDescription("tune", name, tags, self.params, self.data.as_input, title=title))

    def _try(self, runner: Runner, run_id: str, proposals: Proposals, stage: str = "") -> dict[int, Trial]:
        numbers = {}
        for number, settings in proposals.items():
            name, detail = f"trial {number}{stage}: {self.model.shown}", f" ({settings_text(settings)})"
            model = with_settings(self.model, settings)
            for fold, data in enumerate(self.validations, 1):
                which = f", fold {fold}" if len(self.validations) > 1 else ""
                filing = Filing("tune", {"trial": f"{number}{stage}"}, run_id, name, detail + which)
                numbers[plan_fit(self.settings, data, model, self.settings.seed, [self.objective], filing)] = number
        fits_by_trial: dict[int, list[Fit]] = {number: [] for number in proposals}
        for fit in runner.run(list(numbers)):
            fits_by_trial[numbers[fit.planned]].append(fit)
        return {
            number: Trial(number, proposals[number], self._value_of(fits), all(fit.reused for fit in fits))
            for number, fits in fits_by_trial.items()
        }

    def _value_of(self, fits: Sequence[Fit]) -> float | None:
        """None if any failed, or if the objective is not defined."""
        if any(fit.error for fit in fits):
            return None
        value: float | None = as_json_value(fmean(fit.evaluation.metrics[self._metric.label] for fit in fits))
        return value

    def _pruned(self, runner: Runner, run_id: str, proposals: Proposals, early_values: list[float]) -> dict[int, Trial]:
        """The trials that, after a share of their epochs, lie behind the median of all so far. The defaults never do.

        This round's values are added to `early_values`.
        """
        shortened = {}
        for number, settings in proposals.items():
            epochs = (self.model.settings | settings)["epochs"]
            shortened[number] = settings | {"epochs": math.ceil(_SHARE_BEFORE_PRUNING * epochs)}
        early = self._try(runner, run_id, shortened, " (early)")
        values = {number: trial.value for number, trial in early.items() if trial.value is not None}
        early_values += values.values()
        sign = 1 if self._metric.higher_is_better else -1
        return {
            number: Trial(number, proposals[number], None, early[number].reused, pruned_at=value)
            for number, value in values.items()
            if number > 0 and sign * value < sign * median(early_values)
        }

    def _search(self, runner: Runner, run_id: str, optuna: Any) -> list[Trial]:
        sampler, states = optuna.samplers.TPESampler(seed=self.settings.seed, **_SAMPLER), optuna.trial.TrialState
        search = optuna.create_study(
            direction="maximize" if self._metric.higher_is_better else "minimize", sampler=sampler
        )
        space, defaults = self._space, self.model.settings
        first = {name: defaults[name] for name in defaults if name in space and space[name].admits(defaults[name])}
        grid = small_grid(space, self.settings.seed)
        if grid:  # the point that has the defaults comes first
            grid.sort(key=lambda point: not first.items() <= point.items())
        for point in grid or [first]:
            search.enqueue_trial(point)
        trials, early_values = list[Trial](), list[float]()
        while len(trials) < self.trials:
            asked = [search.ask() for _ in range(min(_ROUND, self.trials - len(trials)))]
            proposals = {one.number: {name: space[name].suggest(one, name) for name in space} for one in asked}
            done = self._pruned(runner, run_id, proposals, early_values) if self._prunes else {}
            done |= self._try(runner, run_id, {number: proposals[number] for number in proposals if number not in done})
            for number in proposals:
                trial = done[number]
                state = states.FAIL if trial.value is None else states.COMPLETE
                search.tell(number, trial.value, states.PRUNED if trial.is_pruned else state)
                trials.append(trial)
        return trials

    def result(self, runner: Runner) -> TuningResult:
        """It runs once, however many plans share it."""
        if runner not in self._results:
            self._results[runner] = self._run(runner)
        return self._results[runner]

    def _run(self, runner: Runner) -> TuningResult:
        """Try the settings and record them. An earlier run with no more trials is resumed; a longer one is left."""
        store = runner.store
        resumable = [
            run
            for run in self._earlier_runs(store, None)
            if run.status != "RUNNING" and _trial_count(run) <= self.trials
        ]
        earlier = max(resumable, key=_trial_count, default=None)
        run_id = store.resume(earlier) if earlier else self._start(store)
        say(
            f"Tuning {self.model.shown} on {self.data.splitter.subject(self.data.title)}: {self.trials} trials, by "
            f"{self._metric.label} on the validation part"
        )
        with _quiet_optuna() as optuna, sharing_work():
            trials = self._search(runner, run_id, optuna)
        result = self._result(run_id, trials)
        if result is None:
            store.finish(run_id, RunContents(error="Every trial failed."))
            raise RunError(f"Every trial of {self.model.label} on {self.data.title} failed.")
        recorded = 0
        for old, new in zip(
            trials_of(store, earlier) if earlier and earlier.status == "FINISHED" else [], trials, strict=False
        ):
            if old.value != new.value:  # it had failed for a passing reason
                break
            recorded += 1
        if recorded < self.trials:
            summary = self._summary(result, recorded)
            summary.tags |= self._best_trial_tags(store, result)
            store.finish(run_id, summary)
        return result

    def _best_trial_tags(self, store: Store, result: TuningResult) -> dict[str, str]:
        """Its number, and a description for MLflow's UI that links to its run."""
        number = result.best_trial.number
        runs = store.search("FINISHED", "tune", None, trial=str(number), **{PARENT: result.run_id})
        best = f"[trial {number}]({runs[0].page})" if runs else f"trial {number}"
        return {"best_trial": str(number), DESCRIPTION: f"The best of its {len(result.trials)} trials is {best}."}

    def _summary(self, result: TuningResult, recorded: int) -> RunContents:
        """What its run holds. The curves start after the `recorded` trials, which the run has already."""
        each, best_so_far = progress(result.trials, self._metric.higher_is_better)
        curves = {
            "trial/value": [(number, value) for number, value in each if number >= recorded],
            "trial/best": [(number, value) for number, value in best_so_far if number >= recorded],
        }
        values = {
            f"validation/{self._metric.label}": result.value,
            "count/trials": len(result.trials),
            "count/pruned": sum(trial.is_pruned for trial in result.trials),
        }
        tags = {f"best.{name}": str(value) for name, value in result.best.items()} | {
            "best": settings_text(result.best)
        }
        document = {"best": result.best, "value": result.value, "trials": [trial.to_dict() for trial in result.trials]}
        return RunContents(values, curves, {"study.json": to_json(document)}, tags=tags)


def _trial_count(run: StoredRun) -> float:
    return run.values.get("count/trials", 0)


def trials_of(store: Store, run: StoredRun) -> list[Trial]:
    """The trials that a tuning's run has stored."""
    stored = store.artifacts(run, "study.json")
    return [Trial(**trial) for trial in json.loads(stored["study.json"])["trials"]] if stored else []
