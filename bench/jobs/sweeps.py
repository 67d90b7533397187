"""What the commands that run several configs share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bench.config.overrides import Settings
from bench.config.settings import Running
from bench.documents import distinctions, flattened, plain
from bench.errors import InputError, RunError, StoreError
from bench.jobs.result import Result
from bench.running.runner import Job, Outcome, Runner


@dataclass(frozen=True, repr=False)
class Failed(Result):
    """A run that failed. `_keys` are those of the command's document that can still be given."""

    _message: str
    _keys: dict[str, Any]

    @classmethod
    def of(cls, outcome: Outcome, empty: dict[str, Any]) -> "Failed":
        place = {name: outcome.job.description.tags[name] for name in ("dataset", "algorithm", "seed")}
        message = f"{outcome.job.description.name} failed: {str(outcome.error).splitlines()[-1]}"
        return cls(message, place | empty | {"run_id": outcome.fit and outcome.fit.run_id, "reused": False})

    def _document(self) -> dict[str, Any]:
        return self._keys | {"error": self._message}

    def _failure(self) -> str:
        return self._message

    def __str__(self) -> str:
        return ""


def attempt(job: Callable[[], Result]) -> Result:
    """A job's result, or its failure, so that the rest of a sweep goes on."""
    try:
        return job()
    except StoreError:
        raise
    except RunError as error:
        return Failed(str(error), {})


def one_of_sweep(sweep: Sequence[Running]) -> Running:
    """The settings that decide where a sweep runs, which its runs must share."""
    for name in ("workspace", "experiment_prefix", "executor", "format", "dry_run"):
        if len({getattr(settings, name) for settings in sweep}) > 1:
            raise InputError(f"A sweep has one {name}.")
    return sweep[0]


def in_order(runner: Runner, jobs: Sequence[Job]) -> list[Outcome]:
    outcomes = {outcome.job: outcome for outcome in runner.run(jobs)}
    return [outcomes[job] for job in jobs]


def details(configs: Sequence[Settings], named: Sequence[str]) -> list[str]:
    """For each run of a sweep, the settings that set it apart from those that share its values of `named`."""
    flat = [
        flattened(plain({key: own for key, own in config.items() if key not in ("format", "workspace")}))
        for config in configs
    ]
    return distinctions([str([own.get(key) for key in named]) for own in flat], flat)
