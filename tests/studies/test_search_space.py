import pytest

from bench.studies.search_space import search_space
from bench.support.locations import config_names
from tests.helpers import algorithm


@pytest.mark.parametrize("name", sorted(set(config_names("algorithm")) - {"random", "popularity", "sar_recommenders"}))
def test_each_search_space_holds_the_defaults(name):
    model = algorithm(name)
    space = search_space(model)
    assert space
    assert all(bounds.admits(model.settings[setting]) for setting, bounds in space.items())
