"""Choosing an algorithm's settings on a validation part, with Optuna."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import ValidationError, model_validator

from bench.data.split import tuning_split
from bench.digest import digest
from bench.errors import InputError, RunError
from bench.fitting.algorithm import Algorithm
from bench.fitting.artifacts import plain, to_json
from bench.fitting.task import Computed
from bench.messages import say
from bench.running.fit_jobs import Prepared, Purpose, Resources, fit_job
from bench.running.judgement import Judgement
from bench.running.runner import Runner
from bench.spec import Spec
from bench.tracking.store import Description

# Trials are asked for in rounds of a fixed size, so that every executor tries the same settings.
_ROUND = 4
_RANDOM_TRIALS = 8


class Range(Spec):
    """One setting's search space: whole numbers if both ends are, or `choices`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: tuple[str | int | float | bool | None, ...] = ()

    @model_validator(mode="after")
    def _is_range_or_choices(self) -> Self:
        if not self.choices and (self.low is None or self.high is None or self.low > self.high):
            raise ValueError("needs choices, or a low that is not above its high")
        if self.log and not (self.low and self.low > 0):
            raise ValueError("needs a low above 0 for a log scale")
        return self

    def admits(self, value: Any) -> bool:
        if self.choices or self.low is None or self.high is None:
            return value in self.choices
        return isinstance(value, int | float) and self.low <= value <= self.high

    def suggest(self, trial: Any, name: str) -> Any:
        if self.choices:
            return trial.suggest_categorical(name, self.choices)
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return (trial.suggest_int if whole else trial.suggest_float)(name, self.low, self.high, log=self.log)


def search_space(algorithm: Algorithm) -> dict[str, Range]:
    """The settings that tuning may change: those with a range that the user did not set."""
    if not isinstance(algorithm.search, dict):
        raise InputError(f"The search space of {algorithm.name} should map each setting to its range.")
    space = {}
    for name, entry in algorithm.search.items():
        if name in algorithm.given or entry is None:
            continue
        try:
            space[name] = found = Range.model_validate({"choices": entry} if isinstance(entry, list) else entry)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"The search space of {algorithm.name}, {name}: {problem}.") from None
        for value in found.choices or (found.low, found.high):
            algorithm.with_settings({name: value})
    return space


@dataclass(frozen=True)
class Study:
    """`trials` has each trial's number, settings and validation value; that is None if it failed."""

    run_id: str
    best: dict[str, Any]
    value: float
    trials: list[dict[str, Any]]


def trial_data(data: Prepared, validation_users: int | None) -> Prepared:
    return replace(data, split=tuning_split(data.split, data.rule, validation_users))


def tune_algorithm(
    runner: Runner,
    data: Prepared,
    algorithm: Algorithm,
    objective: Judgement,
    trials: int,
    seed: int,
    resources: Resources,
) -> Study:
    """`data` comes from `trial_data`, and `objective` has one metric.

    The sampler is seeded and fits are reused, so running a study again replays it and goes on from there.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space, (metric,) = search_space(algorithm), objective.metrics
    study = optuna.create_study(
        direction="maximize" if metric.higher_is_better else "minimize",
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS),
    )
    defaults = {
        name: value for name, value in algorithm.settings.items() if name in space and space[name].admits(value)
    }
    study.enqueue_trial(defaults)
    run_id = _open_study(runner, data, algorithm, objective, seed, space, resources)
    say(f"Tuning {algorithm.label} on {data.title}: {trials} trials, by {metric.label} on the validation part")
    history: list[dict[str, Any]] = []
    for first in range(0, trials, _ROUND):
        asked, jobs = [study.ask() for _ in range(min(_ROUND, trials - first))], []
        for trial in asked:
            settings = {name: own.suggest(trial, name) for name, own in space.items()}
            purpose = Purpose("tune", {"trial": trial.number}, run_id, f"trial {trial.number}: {algorithm.label}")
            jobs.append(fit_job(data, algorithm.with_settings(settings), seed, resources, [objective], purpose))
        outcomes = {outcome.job: outcome for outcome in runner.run(jobs)}
        for trial, job in zip(asked, jobs, strict=True):
            outcome = outcomes[job]
            value = math.nan if outcome.error else outcome.records[0].metrics[metric.label]
            study.tell(trial, **({"state": optuna.trial.TrialState.FAIL} if math.isnan(value) else {"values": value}))
            history.append(
                {
                    "number": trial.number,
                    "settings": trial.params,
                    "value": plain(value),
                    "reused": outcome.reused,
                }
            )
    curve = [(trial["number"], trial["value"]) for trial in history if trial["value"] is not None]
    if not curve:
        runner.store.finish(run_id, Computed(error="Every trial failed."))
        raise RunError(f"Every trial of {algorithm.label} on {data.title} failed.")
    summary = {"best": study.best_params, "value": study.best_value, "trials": history}
    values = {f"validation/{metric.label}": study.best_value, "count/trials": trials}
    runner.store.finish(run_id, Computed(values, {"trial/value": curve}, {"study.json": to_json(summary)}))
    return Study(run_id, study.best_params, study.best_value, history)


def _open_study(
    runner: Runner,
    data: Prepared,
    algorithm: Algorithm,
    objective: Judgement,
    seed: int,
    space: dict[str, Range],
    resources: Resources,
) -> str:
    fixed = {name: value for name, value in algorithm.settings.items() if name not in space}
    searched = {name: own.model_dump(exclude_defaults=True) for name, own in space.items()}
    params = (
        data.params
        | objective.params
        | {"algorithm": {"name": algorithm.name} | fixed, "search": searched, "seed": seed}
    )
    key = digest(plain(params), algorithm.code.digest, objective.key, resources.device, runner.store.workspace.identity)
    for record in [] if resources.force else runner.store.search(None, key=key):
        if record.status != "RUNNING":
            return runner.store.resume(record)
    tags = {"kind": "study", "key": key, "dataset": data.title, "algorithm": algorithm.name, "seed": seed}
    return runner.store.start(
        Description("tune", f"study of {algorithm.label} on {data.title}", tags, params, data.as_input)
    )
