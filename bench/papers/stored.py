"""The papers that a workspace has run, judged from MLflow alone."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bench.fitting.task import RunContents
from bench.papers.cells import JudgedTable, judge_table
from bench.papers.paper import Paper
from bench.support.digest import digest
from bench.support.documents import to_json
from bench.tracking.records import RunDescription, StoredRun
from bench.tracking.store import Store

# For each table's name, each run that could not be made: its data set, its subject and the reason.
Missing = dict[str, list[tuple[str, str, str]]]


class JudgedPaper(NamedTuple):
    paper: Paper
    tables: list[JudgedTable]
    is_default: bool


def _described(store: Store, record: StoredRun) -> tuple[Paper, Missing] | None:
    found = store.artifacts(record, "paper.json")
    document = json.loads(found["paper.json"]) if found else None
    return (Paper.model_validate(document["paper"]), document["missing"]) if document else None


def record_paper(store: Store, paper: Paper, asked: set[tuple[str, str, str]], missing: Missing) -> None:
    """Store the paper's file and why runs are lacking. Reasons for runs that were not `asked` for now carry over."""
    earlier = store.search(kind="reproduction", paper=paper.name)
    latest = max(earlier, key=lambda record: record.used_at, default=None)
    described = _described(store, latest) if latest else None
    missing_before = described[1] if described else {}
    reasons = {}
    for table in paper.tables:
        carried_over = [
            (dataset, subject, reason)
            for dataset, subject, reason in missing_before.get(table.name, [])
            if (table.name, dataset, subject) not in asked
        ]
        reasons[table.name] = sorted([*carried_over, *missing.get(table.name, [])])
    content = to_json({"paper": paper.model_dump(), "missing": reasons})
    key = digest(content.decode())
    if not (latest and latest.tags["key"] == key):
        run_id = store.start(
            RunDescription("papers", paper.name, {"kind": "reproduction", "paper": paper.name, "key": key})
        )
        store.finish(run_id, RunContents(artifacts={"paper.json": content}))


def judged_papers(
    store: Store, records: Sequence[StoredRun], default: str, read: Callable[[str], Paper | None]
) -> list[JudgedPaper]:
    """Evaluations that name no paper are the default one's. `read` gives a built-in paper as it is today."""
    evaluations: dict[str, list[StoredRun]] = {}
    described: dict[str, StoredRun] = {}
    for record in sorted(records, key=lambda record: record.used_at):
        if record.tags.get("kind") == "reproduction":
            described[record.tags["paper"]] = record
        elif record.experiment == "reproduce" and "table" in record.tags:
            evaluations.setdefault(record.tags.get("paper", default), []).append(record)
    found = []
    for name in sorted({*described, *evaluations}, key=lambda name: (name != default, name)):
        stored, missing = (_described(store, described[name]) if name in described else None) or (None, {})
        if paper := read(name) or stored:
            tables = [
                judge_table(
                    paper,
                    table,
                    table.runs,
                    evaluations.get(name, []),
                    {(dataset, subject): reason for dataset, subject, reason in missing.get(table.name, [])},
                )
                for table in paper.tables
            ]
            found.append(JudgedPaper(paper, tables, name == default))
    return found
