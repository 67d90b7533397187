"""Building the job that fits one algorithm on one split and evaluates it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bench.data.loading import load_split
from bench.data.provenance import Provenance
from bench.data.specs import AnyGraph, AnyRatings, FilesSplit, RuleSplit
from bench.data.split import Split
from bench.errors import InputError
from bench.fitting.algorithm import Algorithm
from bench.fitting.fit_task import MIN_DEPTH, FitTask
from bench.messages import say
from bench.metrics.evidence import Evidence
from bench.metrics.outputs import Outputs
from bench.metrics.suites import computable
from bench.running.judgement import Judgement
from bench.running.runner import Evaluation, Job
from bench.tracking.store import Description


@dataclass(frozen=True, eq=False)
class Prepared:
    """A data set, loaded and split, with the settings that made it."""

    dataset: AnyRatings | AnyGraph
    rule: RuleSplit | FilesSplit
    split: Split
    provenance: Provenance

    @classmethod
    def load(cls, dataset: AnyRatings | AnyGraph, rule: RuleSplit | FilesSplit) -> "Prepared":
        split, provenance = load_split(dataset, rule)
        if cold := split.cold_counts()["cold_users"]:
            say(
                f"{dataset.title}: {cold:,} of {int((split.test.user_counts > 0).sum()):,} test users have no "
                "training row. They get no list and count as 0, unless warm_only=true leaves them out."
            )
        return cls(dataset, rule, split, provenance)

    @property
    def title(self) -> str:
        return self.dataset.title

    @property
    def params(self) -> dict[str, Any]:
        return {"dataset": dict(self.dataset), "split": dict(self.rule), "data_digest": self.split.digest}

    @property
    def as_input(self) -> dict[str, Any]:
        train, test = self.split.train, self.split.test
        profile = {
            "users": train.shape[0],
            "items": train.shape[1],
            "train_rows": len(train),
            "test_rows": len(test),
        }
        return {
            "name": self.title,
            "digest": self.split.digest,
            "source": self.provenance.file,
            "profile": profile,
        }


@dataclass(frozen=True)
class Resources:
    device: str
    threads: int
    force: bool


@dataclass(frozen=True)
class Purpose:
    """Where a job's evaluations are filed in MLflow."""

    experiment: str
    tags: dict[str, Any] | None = None
    parent: str | None = None
    name: str | None = None


def fitted_to(judgement: Judgement, data: Prepared, algorithm: Algorithm) -> Judgement:
    """The judgement without the metrics that this input cannot give. Raises for what was asked by name."""
    test = data.split.test
    probe = Evidence(test, Outputs(), 1, catalog=judgement.catalog)
    if algorithm.code.built_in and algorithm.settings.get("patience") and data.split.validation is None:
        raise InputError(f"{algorithm.label}: algorithm.patience needs a validation part. Add split.validation=true.")
    check_threshold(judgement, test)

    def holds(need: str) -> bool:
        return algorithm.predicts if need == "predictions" else need not in ("ratings", "genres") or probe.holds(need)

    return replace(judgement, metrics=computable(judgement.metrics, holds, f"{algorithm.label} on {data.title}"))


def check_threshold(judgement: Judgement, test: Any) -> None:
    threshold = judgement.relevance_threshold
    if threshold is not None and not test.has_ratings:
        raise InputError("relevance_threshold needs ratings, and the test data has none.")
    if threshold is not None and threshold > test.ratings.max():
        raise InputError(
            f"relevance_threshold={threshold:g} leaves nothing relevant: the highest is {test.ratings.max():g}."
        )


def fit_job(
    data: Prepared,
    algorithm: Algorithm,
    seed: int,
    resources: Resources,
    judgements: Sequence[Judgement],
    purpose: Purpose,
) -> Job:
    judgements = [fitted_to(judgement, data, algorithm) for judgement in judgements]
    depth, brief = max(judgement.deepest for judgement in judgements), judgements[0].brief
    task = FitTask(algorithm, seed, resources.device, resources.threads, max(depth, MIN_DEPTH), not brief)
    split, name = data.split, f"{task.title} on {data.title}"
    device = resources.device if "device" in algorithm.takes else "cpu"

    def evaluation(judgement: Judgement) -> Evaluation:
        def compute(outputs: Outputs) -> Any:
            return judgement.apply(Evidence(split.test, outputs, judgement.deepest, split.train, split.seen))

        tags = (purpose.tags or {}) | {"convention": judgement.convention, "label": algorithm.label}
        suffix = "" if judgement.convention == "standard" else f" ({judgement.convention})"
        description = Description(
            purpose.experiment, (purpose.name or name) + suffix, tags, judgement.params, parent=purpose.parent
        )
        return Evaluation(description, judgement.key, compute)

    settings = {"name": algorithm.name} | algorithm.settings
    params = data.params | {
        "algorithm": settings,
        "seed": seed,
        "device": device,
        "threads": task.fixed_threads,
    }
    tags = {"dataset": data.title, "algorithm": algorithm.name, "seed": seed}
    description = Description("fits", name, tags, params, data.as_input)
    return Job(task, split, description, tuple(map(evaluation, judgements)), resources.force)
