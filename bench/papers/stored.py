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
_FILE_NAME = "paper.json"


class JudgedPaper(NamedTuple):
    """`is_default` says that it is the paper that `reproduce` takes when none is named."""

    paper: Paper
    tables: list[JudgedTable]
    is_default: bool


class _Reproduction(NamedTuple):
    """What a run of the kind `reproduction` holds. It is empty if there is no such run, or its file is damaged."""

    paper: Paper | None
    missing: Missing


def _read_reproduction(store: Store, run: StoredRun | None) -> _Reproduction:
    artifacts = store.artifacts(run, _FILE_NAME) if run else None
    if not artifacts:
        return _Reproduction(None, {})
    document = json.loads(artifacts[_FILE_NAME])
    return _Reproduction(Paper.model_validate(document["paper"]), document["missing"])


def record_paper(store: Store, paper: Paper, asked: set[tuple[str, str, str]], missing: Missing) -> None:
    """Store the paper's file and why runs are lacking.

    Args:
        asked: the table, data set and subject of each run that was asked for now. Others keep their earlier reasons.
    """
    earlier = store.search(kind="reproduction", paper=paper.name)
    latest = max(earlier, key=lambda run: run.used_at, default=None)
    missing_before = _read_reproduction(store, latest).missing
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
    if latest and latest.tags["key"] == key:
        return
    description = RunDescription("papers", paper.name, {"kind": "reproduction", "paper": paper.name, "key": key})
    store.finish(store.start(description), RunContents(artifacts={_FILE_NAME: content}))


def judged_papers(
    store: Store, runs: Sequence[StoredRun], default: str, read_built_in: Callable[[str], Paper | None]
) -> list[JudgedPaper]:
    """Every paper of which something is among the finished `runs`, the default one first.

    Args:
        default: the name of the default paper. Evaluations that name no paper are its.
        read_built_in: gives a built-in paper as it is today, and None for any other name.
    """
    evaluations: dict[str, list[StoredRun]] = {}
    latest_reproduction: dict[str, StoredRun] = {}
    for run in sorted(runs, key=lambda run: run.used_at):
        if run.kind == "reproduction":
            latest_reproduction[run.tags["paper"]] = run
        elif run.experiment == "reproduce" and "table" in run.tags:
            evaluations.setdefault(run.tags.get("paper", default), []).append(run)

    papers = []
    for name in sorted({*latest_reproduction, *evaluations}, key=lambda name: (name != default, name)):
        stored = _read_reproduction(store, latest_reproduction.get(name))
        paper = read_built_in(name) or stored.paper
        if paper is None:
            continue
        tables = []
        for table in paper.tables:
            reasons = {(dataset, subject): reason for dataset, subject, reason in stored.missing.get(table.name, [])}
            tables.append(judge_table(paper, table, table.runs, evaluations.get(name, []), reasons))
        papers.append(JudgedPaper(paper, tables, is_default=name == default))
    return papers
