"""The store in a process of its own, as the command line uses it."""

import pytest

from bench.fitting.task import RunContents
from bench.support.errors import InputError, StoreError
from bench.tracking import service
from bench.tracking.opening import Destination, open_store
from bench.tracking.records import RunDescription
from bench.tracking.remote_store import RemoteStore

pytestmark = pytest.mark.slow

CONTENTS = RunContents({"ndcg@10": 0.5}, {"epoch/loss": [(1, 0.5)]}, {"lists.txt": b"1 2 3"})


def started_process():
    """It is taken off the list of idle ones, where it would serve other tests' stores."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        service.start()
    return service.idle_processes.pop()


@pytest.fixture(scope="module")
def lasting_process():
    child = started_process()
    yield child
    child.kill()


@pytest.fixture
def store(lasting_process, workspace, monkeypatch):
    monkeypatch.setattr(service, "idle_processes", [lasting_process])
    with open_store(workspace) as store:
        assert isinstance(store, RemoteStore)
        yield store


@pytest.fixture
def run(store):
    return store.finish(store.start(RunDescription("run", "mine", {"kind": "fit"}, {"seed": 1})), CONTENTS)


def test_a_run_comes_back_as_it_was_stored(store, run):
    assert (run.name, run.kind, run.params, run.metrics) == ("mine", "fit", {"seed": "1"}, {"ndcg@10": 0.5})
    assert store.get(run.run_id) == run


def test_a_search_takes_tags(store, run):
    assert store.search(kind="fit") == [run] and store.search(kind="evaluation") == []


def test_files_come_back(store, run):
    store.attach(run.run_id, {"plot.png": b"more"})
    assert store.artifacts(run) == CONTENTS.artifacts and store.first_whole([run]) == (run, CONTENTS.artifacts)
    assert store.can_attach(run) and store.size(run) == len(b"1 2 3more")


def test_a_resumed_run_takes_more_points(store, run):
    store.log_curves(store.resume(run), {"epoch/loss": [(2, 0.25)]})
    assert store.history(run, "epoch/loss") == [(1, 0.5), (2, 0.25)]


def test_a_touched_run_is_newer(store, run):
    assert store.touch(run).used_at == store.get(run.run_id).used_at > run.used_at


def test_a_deleted_run_is_gone(store, run):
    store.delete([run])
    assert store.remaining({"mine": run.run_id}) == {}


def test_a_librarys_error_arrives_as_an_os_error(store):
    with pytest.raises(OSError, match="not found"):
        store.get("0" * 32)


def test_our_error_arrives_as_it_is(workspace, monkeypatch):
    monkeypatch.setattr(service, "idle_processes", [started_process()])
    with pytest.raises(InputError, match="No runs have"), open_store(Destination(workspace, "other"), create=False):
        pass


def test_the_death_of_the_process_is_a_store_error(workspace, monkeypatch):
    child = started_process()
    monkeypatch.setattr(service, "idle_processes", [child])
    child.process.kill()
    with pytest.raises(StoreError, match="process ended"), open_store(workspace):
        pass
