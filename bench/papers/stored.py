"""The papers that a workspace has run, judged from MLflow alone."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bench.digest import digest
from bench.documents import to_json
from bench.fitting.task import Computed
from bench.papers.cells import JudgedTable, judge_table
from bench.papers.paper import Paper
from bench.tracking.records import Description, Record
from bench.tracking.store import Store

# For each table's name, each run that could not be made: its data set, its subject and the reason.
Missing = dict[str, list[tuple[str, str, str]]]


class JudgedPaper(NamedTuple):
    paper: Paper
    tables: list[JudgedTable]
    is_default: bool


def _described(store: Store, record: Record) -> tuple[Paper, Missing] | None:
    found = store.artifacts(record, "paper.json")
    document = json.loads(found["paper.json"]) if found else None
    return (Paper.model_validate(document["paper"]), document["missing"]) if document else None


def record_paper(store: Store, paper: Paper, asked: set[tuple[str, str, str]], missing: Missing) -> None:
    """Store the paper's file and why runs are lacking. Reasons for runs that were not `asked` for now carry over."""
    latest = max(
        (own for own in store.search(kind="reproduction") if own.tags["paper"] == paper.name),
        key=lambda own: own.used_at,
        default=None,
    )
    before = (_described(store, latest) or (paper, {}))[1] if latest else {}
    kept = {name: [tuple(own) for own in runs if (name, *own[:2]) not in asked] for name, runs in before.items()}
    reasons = {table.name: sorted([*kept.get(table.name, []), *missing.get(table.name, [])]) for table in paper.tables}
    content = to_json({"paper": paper.model_dump(), "missing": reasons})
    if not (latest and latest.tags["key"] == digest(content.decode())):
        tags = {"kind": "reproduction", "paper": paper.name, "key": digest(content.decode())}
        store.finish(store.start(Description("papers", paper.name, tags)), Computed(artifacts={"paper.json": content}))


def judged_papers(
    store: Store, records: Sequence[Record], default: str, read: Callable[[str], Paper | None]
) -> list[JudgedPaper]:
    """Evaluations that name no paper are the default one's. `read` gives a built-in paper as it is today."""
    evaluations: dict[str, list[Record]] = {}
    described: dict[str, Record] = {}
    for record in sorted(records, key=lambda own: own.used_at):
        if record.tags.get("kind") == "reproduction":
            described[record.tags["paper"]] = record
        elif "table" in record.tags:
            evaluations.setdefault(record.tags.get("paper", default), []).append(record)
    found = []
    for name in sorted({*described, *evaluations}, key=lambda own: (own != default, own)):
        stored, missing = (_described(store, described[name]) if name in described else None) or (None, {})
        if paper := read(name) or stored:
            tables = [
                judge_table(
                    paper,
                    table,
                    table.runs,
                    evaluations.get(name, []),
                    {(own[0], own[1]): own[2] for own in missing.get(table.name, [])},
                )
                for table in paper.tables
            ]
            found.append(JudgedPaper(paper, tables, name == default))
    return found
