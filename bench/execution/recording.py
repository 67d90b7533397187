"""Storing a computation of the driver's own, such as an evaluation, as one run."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from bench.execution.results import Evaluation
from bench.fitting.machine import Meter
from bench.fitting.task import RunContents
from bench.support.documents import to_json
from bench.support.errors import RunError
from bench.tracking.records import RunDescription
from bench.tracking.store import Store


def record_evaluation(
    store: Store,
    description: RunDescription,
    compute: Callable[[], RunContents],
    costs: Mapping[str, float] | None = None,
) -> Evaluation:
    """Compute and store it, with its time, its config and the `costs` of its fit. A failure is stored and raised."""
    meter = Meter()
    try:
        with meter.phase("evaluate"):
            contents = compute()
    except RunError as error:
        store.finish(store.start(description), RunContents(error=str(error)))
        raise
    contents.metrics |= meter.readings | dict(costs or {})
    contents.artifacts["config.json"] = to_json(description.params)
    run = store.finish(store.start(description), contents)
    # As they were computed, and not as MLflow spells and returns them.
    values = {name: float(value) for name, value in contents.metrics.items()}
    return Evaluation(replace(run, values=values), contents.artifacts)
