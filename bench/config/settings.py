"""The typed settings that commands share, and the one place where a config becomes them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, ValidationError

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.cores import default_threads
from bench.data.catalog import read_catalog
from bench.data.datasets import DatasetSpec
from bench.data.specs import FileFormat, OptionalSource
from bench.errors import InputError, excerpt, unknown
from bench.fitting.machine import require_device
from bench.metrics.settings import ConventionName, Cutoffs, MetricOptions, Suite
from bench.metrics.suites import plan_metrics
from bench.running.executors.base import ExecutorSpec
from bench.running.fit_jobs import Resources
from bench.running.judgement import Judgement
from bench.running.runner import Runner
from bench.spec import Count, Number, Share, Spec
from bench.tracking.experiments import DEFAULT_PREFIX
from bench.tracking.opening import Destination, open_store

SomeSpec = TypeVar("SomeSpec", bound=Spec)


class Output(Spec):
    workspace: Annotated[str, Field(min_length=1)]
    format: Literal["text", "json"]
    experiment_prefix: Annotated[str, Field(min_length=1, max_length=400)] = DEFAULT_PREFIX

    @property
    def destination(self) -> Destination:
        return Destination(self.workspace, self.experiment_prefix)

    @property
    def params(self) -> Settings:
        """These settings as a run's parameters."""
        values = {name: value for name, value in self if name not in Output.model_fields}
        return {name: dict(value) if isinstance(value, Spec) else value for name, value in values.items()}


class OneDataset(Spec):
    dataset: DatasetSpec


class Running(Output):
    executor: ExecutorSpec
    force: bool
    dry_run: bool
    threads: Annotated[Count, Field(le=4096)] | None

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        with (
            open_store(self.destination) as store,
            self.executor.open(self.threads or default_threads(), store.workspace.scratch) as executor,
        ):
            yield Runner(store, executor)


class Training(Running):
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d{1,3})?)$")]

    def resources(self) -> Resources:
        if not self.executor.is_remote:  # otherwise each worker checks its own
            require_device(self.device)
        return Resources(self.device, self.threads or default_threads(), self.force)


class Judging(Spec):
    metrics: Suite
    k: Cutoffs
    convention: ConventionName
    relevance_threshold: Number | None
    warm_only: bool
    catalog: OptionalSource

    def judgement(self, composer: Composer, format: FileFormat | None = None) -> Judgement:
        return Judgement(
            plan_metrics(self.metrics, self.k, self.convention, composer.folders),
            self.convention,
            MetricOptions(**{name: getattr(self.metrics, name) for name in MetricOptions.model_fields}),
            self.relevance_threshold,
            self.warm_only,
            None if self.catalog is None else read_catalog(self.catalog, format),
        )


class Testing(Spec):
    reference: str | None
    alpha: Share

    def check_labels(self, labels: list[str]) -> None:
        if repeated := next((label for label in labels if labels.count(label) > 1), None):
            raise InputError(
                f"'{repeated}' is listed twice. Give each its own label, as in {{name:{repeated},label:other}}."
            )
        if self.reference is not None and self.reference not in labels:
            raise unknown("reference", self.reference, labels)


def typed(model: type[SomeSpec], config: Settings) -> SomeSpec:
    """The config as frozen settings, or one short message about its first fault."""
    try:
        return model.model_validate(config)
    except ValidationError as error:
        raise _explained(error.errors(), config) from None


def _explained(faults: list[Any], config: Any) -> InputError:
    fault, keys, value = faults[0], [], config
    for part in fault["loc"]:  # it also names the members of unions, which are no keys
        if isinstance(value, dict) and part in value:
            keys.append(str(part))
            value = value[part]
    key, cause = ".".join(keys), fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(f"In {key}: {cause}" if key else str(cause))
    if fault["type"] == "missing":
        return InputError(f"{'.'.join([*keys, str(fault['loc'][-1])])} must be given.")
    if value is None:
        return InputError(f"{key} must be given.")
    if fault["type"] == "literal_error":
        return unknown(f"{key}:", fault["input"], re.findall(r"'(.+?)'", fault["ctx"]["expected"]))
    if fault["type"] == "string_pattern_mismatch":
        return unknown(f"{key}:", value, ("cpu", "cuda"))
    same_key = [other for other in faults if other["loc"][: len(keys)] == fault["loc"][: len(keys)]]
    fault = next((other for other in same_key if "than" in other["type"]), fault)
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return InputError(f"{key}={excerpt(value)} {problem[0].lower()}{problem[1:]}.")
