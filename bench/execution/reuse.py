"""Finding the stored runs that still hold."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet

from bench.execution.planned import PlannedFit
from bench.plugins import dependencies
from bench.plugins.dependencies import Usage
from bench.tracking.records import StoredRun
from bench.tracking.store import Store


def usages_in(artifacts: Mapping[str, bytes]) -> list[Usage]:
    """What users' code loaded and opened for the run with these files."""
    return dependencies.decode_usages(artifacts.get(dependencies.FILE_NAME, b"[]"))


def is_current(store: Store, run: StoredRun, places: AbstractSet[str]) -> bool:
    """Whether all that users' code used for this run is still as it was. `places` are those of that code now."""
    if dependencies.FILE_NAME not in run.checksums:
        return True
    stored = store.artifacts(run, dependencies.FILE_NAME)
    return stored is not None and all(usage.holds_for(places) for usage in usages_in(stored))


def stored_fits(store: Store, fit: PlannedFit, served: Sequence[PlannedFit]) -> list[StoredRun]:
    """The runs that can stand for a fit, newest first. There are none if any fit that it serves is forced."""
    if any(planned.force for planned in served):
        return []
    candidates = [run for run in store.search(key=fit.key) if fit.is_served_by(run.tags)]
    return [run for run in candidates if is_current(store, run, {fit.place})]
