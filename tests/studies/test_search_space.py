import pytest

from bench.studies.search_space import search_space
from bench.support.locations import config_names
from tests.helpers import algorithm

WITHOUT_SETTINGS = {"random", "popularity", "personal_popularity"}


@pytest.mark.parametrize("name", sorted(set(config_names("algorithm")) - WITHOUT_SETTINGS - {"sar_recommenders"}))
def test_each_search_space_holds_the_defaults(name):
    model = algorithm(name)
    space = search_space(model)
    assert space
    assert all(bounds.admits(model.settings[setting]) for setting, bounds in space.items())
