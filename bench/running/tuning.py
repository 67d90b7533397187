"""Choosing an algorithm's settings on a validation part, with Optuna."""

import json
import logging
import math
from dataclasses import dataclass
from itertools import accumulate, takewhile
from statistics import median
from typing import Any

from bench.digest import digest
from bench.documents import plain, to_json
from bench.errors import RunError
from bench.fitting.key import algorithm_digest
from bench.fitting.task import Computed
from bench.messages import say
from bench.plugins.algorithm import Algorithm
from bench.plugins.tracing import library_version
from bench.running.fit_jobs import Purpose, Resources, fit_job
from bench.running.judgement import Judgement
from bench.running.protocol import Prepared
from bench.running.resolving import with_settings
from bench.running.runner import Runner
from bench.running.search_space import search_space
from bench.tracking.records import Description, Record
from bench.tracking.store import Store

# Trials are asked for in rounds of a fixed size, so that every executor tries the same settings.
_ROUND = 4
# All that decides the sampler's draws, since Optuna's defaults change between its versions.
_SAMPLER = {"n_startup_trials": 8, "n_ei_candidates": 24, "multivariate": False, "constant_liar": False}
_EARLY_SHARE = 0.2
Trial = dict[str, Any]


@dataclass(frozen=True)
class Tuned:
    """`trials` has each trial's number, settings and validation value; that is None if it failed or was pruned."""

    run_id: str
    best: dict[str, Any]
    value: float
    trials: list[Trial]


def settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={own:.4g}" if isinstance(own, float) else f"{name}={own}" for name, own in settings.items()
    )


def can_prune(algorithm: Algorithm) -> bool:
    return isinstance(algorithm.settings.get("epochs"), int)


@dataclass(frozen=True)
class Search:
    """`data` is for trials, and `objective` has one metric.

    The sampler is seeded and fits are reused, so running a search again replays it and goes on from there.
    """

    data: Prepared
    algorithm: Algorithm
    objective: Judgement
    trials: int
    seed: int
    resources: Resources
    prune: bool = False

    @property
    def params(self) -> dict[str, Any]:
        space, algorithm = search_space(self.algorithm), self.algorithm
        return (
            self.data.params
            | self.objective.params
            | {
                "algorithm": {"name": algorithm.name}
                | {name: own for name, own in algorithm.settings.items() if name not in space},
                "search": {name: own.model_dump(exclude_defaults=True) for name, own in space.items()},
                "sampler": {"name": "TPE", "round": _ROUND, "optuna": library_version("optuna"), **_SAMPLER},
                "seed": self.seed,
                "prune": self.prune,
            }
        )

    def _key(self, store: Store) -> str:
        own = algorithm_digest(self.algorithm), self.objective.key, self.data.split.identity
        return digest(plain(self.params), own, self.resources.device, self.resources.threads, store.workspace.identity)

    def _earlier(self, store: Store) -> Record | None:
        """The longest study that this one only adds to. A longer one is left as it is."""
        found = [] if self.resources.force else store.search(None, key=self._key(store))
        shorter = [own for own in found if own.status != "RUNNING" and own.values.get("count/trials", 0) <= self.trials]
        return max(shorter, key=lambda own: own.values.get("count/trials", 0), default=None)

    def stored(self, store: Store) -> Tuned | None:
        """The trials of a finished study that this one would replay or go on from."""
        finished = [] if self.resources.force else store.search("FINISHED", key=self._key(store))
        record = max(finished, key=lambda own: own.values.get("count/trials", 0), default=None)
        trials = _trials_of(store, record)[: self.trials] if record else []
        choose = max if self.objective.metrics[0].higher_is_better else min
        best = choose((own for own in trials if own["value"] is not None), key=lambda own: own["value"], default=None)
        return Tuned(record.run_id, best["settings"], best["value"], trials) if record and best else None

    def _values(self, runner: Runner, run_id: str, tried: dict[int, dict[str, Any]], stage: str) -> dict[int, Trial]:
        jobs = {}
        for number, settings in tried.items():
            name, detail = f"trial {number}{stage}: {self.algorithm.shown}", f" ({settings_text(settings)})"
            purpose = Purpose("tune", {"trial": f"{number}{stage}"}, run_id, name, detail)
            algorithm = with_settings(self.algorithm, settings)
            jobs[fit_job(self.data, algorithm, self.seed, self.resources, [self.objective], purpose)] = number
        label = self.objective.metrics[0].label
        return {
            jobs[own.job]: {"value": None if own.error else plain(own.records[0].metrics[label]), "reused": own.reused}
            for own in runner.run(list(jobs))
        }

    def _hopeless(
        self, runner: Runner, run_id: str, tried: dict[int, dict[str, Any]], early: list[float]
    ) -> dict[int, Trial]:
        """The trials that, after a part of their epochs, lie behind the median of all so far. The defaults never do."""
        sign = 1 if self.objective.metrics[0].higher_is_better else -1
        shortened = {
            number: own | {"epochs": math.ceil(_EARLY_SHARE * (self.algorithm.settings | own)["epochs"])}
            for number, own in tried.items()
        }
        found = {
            number: own
            for number, own in self._values(runner, run_id, shortened, " (early)").items()
            if own["value"] is not None
        }
        early += [sign * own["value"] for own in found.values()]
        return {
            number: {"value": None, "reused": own["reused"], "pruned_at": own["value"]}
            for number, own in found.items()
            if number and sign * own["value"] < median(early)
        }

    def run(self, runner: Runner) -> Tuned:
        import optuna

        # Optuna would print each trial. Its logger is the caller's too, so the level is put back.
        optuna.logging.get_verbosity()  # sets the logger up, as any first use would
        logger = logging.getLogger("optuna")
        level = logger.level
        logger.setLevel(logging.WARNING)
        try:
            return self._search(runner, optuna)
        finally:
            logger.setLevel(level)

    def _search(self, runner: Runner, optuna: Any) -> Tuned:
        store, algorithm, space, (metric,) = (
            runner.store,
            self.algorithm,
            search_space(self.algorithm),
            self.objective.metrics,
        )
        direction = "maximize" if metric.higher_is_better else "minimize"
        study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=self.seed, **_SAMPLER))
        study.enqueue_trial(
            {name: own for name, own in algorithm.settings.items() if name in space and space[name].admits(own)}
        )
        earlier, name = self._earlier(store), f"study of {algorithm.shown} on {self.data.title}"
        tags = {
            "kind": "study",
            "key": self._key(store),
            "dataset": self.data.title,
            "algorithm": algorithm.name,
            "seed": self.seed,
        }
        tags |= {"version.optuna": library_version("optuna"), "protocol": self.data.in_words, "direction": direction}
        run_id = (
            store.resume(earlier)
            if earlier
            else store.start(Description("tune", name, tags, self.params, self.data.as_input))
        )
        say(
            f"Tuning {algorithm.shown} on {self.data.title}: {self.trials} trials, by {metric.label} on the "
            f"validation part"
        )
        history, early = list[Trial](), list[float]()
        for first in range(0, self.trials, _ROUND):
            asked = [study.ask() for _ in range(min(_ROUND, self.trials - first))]
            tried = {trial.number: {name: own.suggest(trial, name) for name, own in space.items()} for trial in asked}
            found = self._hopeless(runner, run_id, tried, early) if self.prune else {}
            found |= self._values(
                runner, run_id, {number: own for number, own in tried.items() if number not in found}, ""
            )
            for number, settings in tried.items():
                value, states = found[number]["value"], optuna.trial.TrialState
                state = (
                    states.PRUNED if "pruned_at" in found[number] else states.FAIL if value is None else states.COMPLETE
                )
                study.tell(number, value, state)
                history.append({"number": number, "settings": settings} | found[number])
        if all(trial["value"] is None for trial in history):
            store.finish(run_id, Computed(error="Every trial failed."))
            raise RunError(f"Every trial of {algorithm.label} on {self.data.title} failed.")
        tuned = Tuned(run_id, history[study.best_trial.number]["settings"], study.best_value, history)
        before = _trials_of(store, earlier) if earlier and earlier.status == "FINISHED" else []
        # A trial that failed for a passing reason has another value now.
        same = (old["value"] == new["value"] for old, new in zip(before, history, strict=False))
        recorded = sum(takewhile(bool, same))
        if recorded < self.trials:
            store.finish(run_id, _summary(tuned, metric.label, metric.higher_is_better, recorded))
        return tuned


def _trials_of(store: Store, study: Record) -> list[Trial]:
    found = store.artifacts(study, "study.json")
    return json.loads(found["study.json"])["trials"] if found else []


def progress(trials: list[Trial], higher_is_better: bool) -> dict[str, list[tuple[int, float]]]:
    """Each trial's value, and the best so far."""
    values, best = (
        [(own["number"], own["value"]) for own in trials if own["value"] is not None],
        max if higher_is_better else min,
    )
    return {
        "value": values,
        "best": list(zip([own[0] for own in values], accumulate([own[1] for own in values], best), strict=True)),
    }


def _summary(tuned: Tuned, label: str, higher_is_better: bool, recorded: int) -> Computed:
    curves = {
        f"trial/{name}": [own for own in points if own[0] >= recorded]
        for name, points in progress(tuned.trials, higher_is_better).items()
    }
    values = {f"validation/{label}": tuned.value, "count/trials": len(tuned.trials)}
    values["count/pruned"] = sum("pruned_at" in trial for trial in tuned.trials)
    tags = {f"best.{name}": str(own) for name, own in tuned.best.items()} | {"best": settings_text(tuned.best)}
    document = {"best": tuned.best, "value": tuned.value, "trials": tuned.trials}
    return Computed(values, curves, {"study.json": to_json(document)}, tags=tags)
