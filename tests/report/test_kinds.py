"""A kind of run registers in one table, and the rest follows."""

from typing import get_args

import pytest

import bench
from bench.commands.runs import KindName
from bench.fitting.task import RunContents
from bench.report.kinds import KINDS, RunKind
from bench.report.sections.section import Section
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription


def survey_sections(runs):
    for document in runs.documents("survey"):
        yield Section("survey", f"Survey: {document.name}", [], lead=[document.content["answer"]])


@pytest.fixture
def survey(workspace, monkeypatch):
    """The id of a run of a new kind."""
    kind = RunKind(survey_sections, folder=lambda store, run_id: store.workspace.folder / run_id)
    monkeypatch.setitem(KINDS, "survey", kind)
    with open_store(workspace) as store:
        run_id = store.start(RunDescription("survey", "readers", {"kind": "survey"}))
        store.finish(run_id, RunContents(artifacts={"survey.json": b'{"answer": "Most liked it."}'}))
    return run_id


def test_a_new_kind_is_on_the_page(survey):
    page = bench.write_report().path.read_text()
    assert "Survey: readers" in page and "Most liked it." in page


def test_a_new_kinds_folder_is_deleted_with_its_run(survey, workspace):
    (workspace / survey).mkdir()
    bench.runs(id=survey, delete=True, confirm=True)
    assert not (workspace / survey).exists()


def test_runs_filters_by_every_kind():
    assert get_args(KindName) == tuple(KINDS)
