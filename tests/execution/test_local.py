"""Fits that use one thread share the cores."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import bench
from bench.execution.executors import local
from tests.execution.scenarios import SMALL, check_that_epochs_arrive_while_fits_run, in_new_workspace, stored_runs
from tests.helpers import MOST_RATED

pytestmark = pytest.mark.slow

CRASHES = "    single_threaded = True\n    def __init__(self):\n        import os\n        os._exit(1)\n"


@pytest.fixture(scope="module")
def side_by_side(tmp_path_factory, empty_workspace):
    """Two models beside a plug-in that crashes, and then the same two on the serial executor."""
    models = [{"name": name, "epochs": 3} for name in ("svd", "bpr")]
    options = {"seeds": 2, "threads": 2, "force": True, **SMALL}
    with in_new_workspace(tmp_path_factory, empty_workspace) as patch:
        patch.setattr(local, "_WORTH_A_PROCESS", 0)
        patch.setattr(local, "cores", lambda: 2)
        Path("my_model.py").write_text(MOST_RATED + CRASHES)
        with pytest.raises(bench.RunError) as raised:
            bench.compare(algorithms=[*models, {"name": "my_model.py:MostRated"}], **options)
        fits = stored_runs(kind="fit")
        serial = bench.compare(algorithms=models, executor="serial", **options)
    return SimpleNamespace(error=raised.value, fits=fits, serial=serial)


def test_a_crash_fails_alone(side_by_side):
    assert "killed 2 workers" in str(side_by_side.error)
    assert set(side_by_side.error.result.results["algorithm"]) == {"svd", "bpr"}


def test_each_fit_says_how_many_ran_at_once(side_by_side):
    assert {fit.tags["side_by_side"] for fit in side_by_side.fits} == {"2"}


def test_fits_side_by_side_give_the_serial_digits(side_by_side):
    assert side_by_side.error.result.results.equals(side_by_side.serial.results)


def test_epochs_arrive_while_fits_run_side_by_side(workspace, small_split, monkeypatch, tmp_path):
    monkeypatch.setattr(local, "cores", lambda: 2)
    with local.LocalSettings(name="local").open(2, tmp_path) as executor:
        check_that_epochs_arrive_while_fits_run(executor, small_split)
