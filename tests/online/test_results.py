"""The analyses that earlier releases stored still load."""

import json
import tarfile

import pytest

from bench.online.results import ABAnalysis
from tests.helpers import ROOT


def stored_by(release):
    with tarfile.open(ROOT / f"tests/compatibility/workspace-{release}.tar.xz") as archive:
        (name,) = (name for name in archive.getnames() if name.endswith("abtest.json"))
        return json.load(archive.extractfile(name))


def test_a_stored_analysis_gives_the_same_json_again():
    document = stored_by("0.2.0")
    assert json.dumps(ABAnalysis.model_validate(document).to_dict()) == json.dumps(document)


def test_an_analysis_loads_without_the_keys_that_came_later():
    analysis = ABAnalysis.model_validate(stored_by("1"))
    ((outcome, lift),) = analysis.lifts
    assert (analysis.change_date, lift.made_by_few) == (None, None)
    assert outcome.means == pytest.approx({"0": 21 / 39, "1": 12 / 37})
