"""A dry run: what a command would download, reuse and train. Nothing is fetched or written."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from bench.data.datasets import Dataset
from bench.data.sources.downloads import can_download, find
from bench.jobs.result import Result
from bench.running.runner import Job, by_fit, stored_fits
from bench.tracking.opening import Destination, holds_runs, open_store
from bench.tracking.store import Store

# A job, or the words for fits whose settings or data are not known yet.
Planned = Job | str


@dataclass(frozen=True, repr=False)
class Rehearsal(Result):
    """`missing` are the files that are not on disk and may not be downloaded."""

    download: list[str]
    missing: list[str]
    reuse: list[str]
    train: list[str]

    def _document(self) -> dict[str, Any]:
        return {"dry_run": True} | vars(self)

    def __str__(self) -> str:
        headings = {
            "Would download": self.download,
            "Is missing": self.missing,
            "Would reuse": self.reuse,
            "Would train": self.train,
        }
        lines = [f"{heading}: {own}" for heading, names in headings.items() for own in names]
        return "\n".join(
            [*lines, f"A dry run: {len(self.reuse)} to reuse, {len(self.train)} to train. Nothing was done.\n"]
        )


def is_on_disk(dataset: Dataset) -> bool:
    return all(map(find, dataset.published()))


def rehearse(
    destination: Destination, datasets: Iterable[Dataset], plan: Callable[[Store | None], Iterable[Planned]]
) -> Rehearsal:
    absent = dict.fromkeys(own for dataset in datasets for own in dataset.published() if not find(own))
    with open_store(destination, only_reads=True) if holds_runs(destination) else nullcontext() as store:
        planned = list(plan(store))
        groups = by_fit([own for own in planned if isinstance(own, Job)])
        stored = [leader for leader, group in groups.items() if store and stored_fits(store, leader, group)]
    return Rehearsal(
        [f"{own.name} ({own.size_in_words})" for own in absent if can_download(own)],
        [own.name for own in absent if not can_download(own)],
        [job.description.name for job in stored],
        [
            *(job.description.name for job in groups if job not in stored),
            *(own for own in planned if isinstance(own, str)),
        ],
    )
