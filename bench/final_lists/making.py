"""Planning final lists, making them, and recording that."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from bench.data.sources.source import SourceSpec
from bench.data.specs import OptionalSource
from bench.execution.executors.base import Work, carry_out
from bench.final_lists.files import checked_output
from bench.final_lists.task import COUNTS_FILE, ListsTask
from bench.fitting.machine import require_device
from bench.fitting.task import RunContents
from bench.metrics.settings import MAX_K
from bench.plugins.model import Model
from bench.plugins.processes import shared_processes
from bench.protocols.all_rows import AllRows, all_rows
from bench.protocols.listing import ListRules
from bench.protocols.splits.periods import as_date
from bench.protocols.weighting import propensity_table
from bench.protocols.wording import events_in_words, filters_in_words
from bench.studies.fit_planning import early_stopping_for
from bench.studies.model_features import prepare_features, split_for
from bench.studies.suitability import check_protocol
from bench.support.atomic import replacing
from bench.support.cores import default_threads
from bench.support.digest import file_digest
from bench.support.documents import to_json
from bench.support.errors import InputError, RunError
from bench.support.messages import say
from bench.support.spec import Count, Seed
from bench.tracking.records import RunDescription
from bench.tracking.store import Store

KIND = "lists"


class ListSettings(ListRules):
    """All that decides final lists, beside the model. `users` is a file of those who get one."""

    dataset: SourceSpec
    output: str
    users: OptionalSource
    propensities: OptionalSource
    k: Annotated[Count, Field(le=MAX_K)]
    seed: Seed
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d{1,3})?)$")]
    threads: Annotated[Count, Field(le=4096)] | None

    def output_path(self) -> Path:
        """Raises InputError if lists cannot be written there."""
        tables = [getattr(self.dataset, key, None) for key in ("path", "users", "items")]
        return checked_output(self.output, [*tables, self.users, self.available, self.propensities])


class FinalLists(BaseModel, frozen=True, defer_build=True):
    """What was written. It is the file lists.json of the run.

    Attributes:
        data: how the rows were read, in words.
        last_row: the time of the latest training row, if the data has times.
        counts: of users, rows, users who got the fallback's list, and short or missing lists.
    """

    algorithm: str
    settings: dict[str, object]
    dataset: str
    data: str
    training_rows: int
    last_row: str | None
    k: int
    output: str
    counts: dict[str, int]


@dataclass(frozen=True, eq=False)
class PlannedLists:
    settings: ListSettings
    model: Model
    rows: AllRows


def plan_lists(settings: ListSettings, model: Model) -> PlannedLists:
    """Check everything and read the data. Nothing is trained."""
    settings.output_path()
    if model.abilities.lists_only:
        raise InputError(f"{model.label} is a file of lists, and no model that could make new ones.")
    require_device(settings.device)
    rows = all_rows(settings, settings.source_of(settings.dataset), settings.users, settings.seed)
    if settings.propensities is not None:
        table = propensity_table(settings.propensities, rows.data.source, rows.data.split.train)
        rows = replace(rows, data=rows.data.weighted_by(table))
    check_protocol(rows.data, model)
    prepare_features(rows.data, model, dry_run=False)
    early_stopping_for(rows.data, model)
    return PlannedLists(settings, model, rows)


def _description(planned: PlannedLists) -> RunDescription:
    settings, model, data = planned.settings, planned.model, planned.rows.data
    params = dict(settings) | {"dataset": dict(data.source), "algorithm": {"name": model.name} | model.settings}
    params = {key: value for key, value in params.items() if key in (*ListSettings.model_fields, "algorithm")}
    tags = {"kind": KIND, "dataset": data.title, "algorithm": model.name, "seed": settings.seed}
    return RunDescription("recommend", f"lists of {model.shown} on {data.title}", tags, params, data.as_input)


def _train_and_write(planned: PlannedLists, path: Path) -> RunContents:
    settings, model, data = planned.settings, planned.model, planned.rows.data
    threads = settings.threads or default_threads()
    task = ListsTask(
        model,
        settings.seed,
        settings.device,
        threads,
        depth=settings.k,
        early_stopping=early_stopping_for(data, model),
        users=planned.rows.users,
        path=path,
    )
    say(f"Training {task.title} on every row of {data.title}")
    with shared_processes() as processes:
        return carry_out(processes, Work(task, split_for(data, model), seconds=0), threads, watch=None)


def make_lists(planned: PlannedLists, store: Store) -> tuple[str, FinalLists]:
    """Train, write the file, and return the id of the run with what it holds.

    The file appears whole or not at all. Raises RunError if the model fails, which leaves an earlier file as it was.
    """
    description, output, data = _description(planned), planned.settings.output_path(), planned.rows.data
    run_id = store.start(description)
    with replacing(output) as scratch:
        contents = _train_and_write(planned, scratch)
        if contents.error:
            store.finish(run_id, RunContents(error=contents.error))
            raise RunError(f"{planned.model.label} failed, so {output.name} was not written.\n{contents.error}")
        checksum = file_digest(scratch)
    train = data.split.train
    lists = FinalLists(
        algorithm=planned.model.label,
        settings=json.loads(to_json(planned.model.settings)),
        dataset=data.title,
        data="; ".join([filters_in_words(data.source), *events_in_words(data.source)]),
        training_rows=len(train),
        last_row=as_date(train.timestamps.max()) if train.has_timestamps else None,
        k=planned.settings.k,
        output=str(output),
        counts=json.loads(contents.artifacts[COUNTS_FILE]),
    )
    tags = contents.tags | {"checksum": checksum}
    if train.has_timestamps:
        tags["last_timestamp"] = str(train.timestamps.max())
    artifacts = {f"{KIND}.json": to_json(lists.model_dump()), "config.json": to_json(description.params)}
    store.finish(run_id, RunContents(artifacts=artifacts, tags=tags))
    return run_id, lists
