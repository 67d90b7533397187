"""What a command puts right as it opens a store, after earlier commands and earlier releases."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from bench.support.messages import say, warn
from bench.tracking import mlflow_internals, run_tags
from bench.tracking.connection import Connection
from bench.tracking.experiments import all_pages
from bench.tracking.failures import cause_of
from bench.tracking.outbox import Outbox
from bench.tracking.run_reader import RunReader
from bench.tracking.store import Store


def add_hidden_tags_to_earlier_runs(connection: Connection, reader: RunReader) -> None:
    """Give the runs of earlier releases their hidden tags, once, so that later edits by users change nothing."""
    from mlflow.exceptions import MlflowException

    for experiment_id, name in connection.experiments.untagged.items():
        with suppress(MlflowException):  # such as a read-only server's, on which the runs stay without them
            for mlflow_run in list(all_pages(partial(connection.client.search_runs, [experiment_id]))):
                if mlflow_run.info.status == "RUNNING" or run_tags.has_hidden_tags(mlflow_run):
                    continue
                run = reader.as_ours(mlflow_run)
                if run and reader.belongs_here(run):
                    tags = run_tags.at_start(run_tags.Facts(run.name, run.tags, {}))
                    tags |= run_tags.at_end(run.run_id, {})
                    mlflow_internals.log_batches(connection.client, run.run_id, tags=tags)
            connection.experiments.mark(experiment_id, name)


def send_outbox(store: Store, live_processes: set[str]) -> list[dict[str, Any]]:
    """Send the fits that earlier commands left unsent. Returns the tags of those that the store refuses again."""
    outbox = Outbox(store.workspace.folder, store.address)
    refused = []
    for run_id, description, contents in outbox.left_behind(live_processes):
        say(f"Sending {description.name}, which the store missed before")
        try:
            begun = store.remaining({run_id: run_id}).get(run_id)
            if begun is None:
                store.finish(store.start(description), contents)
            elif begun.status != "FINISHED":
                store.finish(run_id, contents)
        except Exception as error:  # one fit that the store refuses must not block every command
            warn(f"The store did not take it ({cause_of(error)}). It stays in {outbox.folder / run_id}.")
            refused.append(description.tags)
        else:
            outbox.remove(run_id)
    return refused


def dead_run_ids(store: Store, live_processes: set[str]) -> Iterator[str]:
    """This workspace's runs that are marked as running, though their process has ended."""
    for run in store.search("RUNNING"):
        if store.external_uri and run.tags.get("workspace") != store.workspace.identity:
            continue
        # The status is read again, since the run may have finished after the search.
        if run.tags.get("process") not in live_processes and store.get(run.run_id).status == "RUNNING":
            yield run.run_id
