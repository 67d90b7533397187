"""What the runs of a sweep must share, and what tells them apart."""

from collections.abc import Sequence

from bench.execution.settings import ExecutionSettings
from bench.support.documents import as_json_value, flattened, name_suffixes
from bench.support.errors import InputError


def shared_settings(sweep: Sequence[ExecutionSettings]) -> ExecutionSettings:
    """The settings that say where a sweep runs. Raises InputError if its runs differ in them."""
    for name in ("workspace", "experiment_prefix", "executor", "format", "dry_run"):
        if len({getattr(settings, name) for settings in sweep}) > 1:
            raise InputError(f"A sweep has one {name}.")
    return sweep[0]


def name_details(sweep: Sequence[ExecutionSettings], in_the_name: Sequence[str]) -> list[str]:
    """What to add to each run's name: the settings that tell it from those that agree on the keys `in_the_name`."""
    params = [flattened(as_json_value(settings.params)) for settings in sweep]
    names = [str([run_params.get(key) for key in in_the_name]) for run_params in params]
    return name_suffixes(names, params)
