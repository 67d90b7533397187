"""A data set's tables of users and items, and how features reach a model."""

from pathlib import Path

import pandas as pd

from bench.data.sources.ratings_file import RatingsFile
from tests.helpers import pairs

ROWS = pairs({"u": "A B", "v": "A"})
FILMS = pd.DataFrame({"item": ["Z", "A"], "title": ["Zelig", "Alien"], "price": [3, 5]})


def dataset_of(path, **settings):
    return RatingsFile(path=path, **settings).load()


def test_without_features_the_tables_hold_ids_alone():
    dataset = dataset_of(ROWS)
    assert dataset.users.to_dict("index") == {"u": {}, "v": {}}
    assert dataset.items.to_dict("index") == {"A": {}, "B": {}}
    assert dataset.interactions.item_features is None


def test_the_table_of_items_holds_an_item_without_an_interaction():
    assert dataset_of(ROWS, items=FILMS).items["title"].to_dict() == {"A": "Alien", "B": "", "Z": "Zelig"}


def test_the_interactions_have_the_features_of_their_own_items():
    features = dataset_of(ROWS, items=FILMS).interactions.item_features
    assert features.fillna(0).to_dict("list") == {"title": ["Alien", ""], "genres": ["", ""], "price": [5, 0]}


def test_an_id_that_a_filter_removed_stays_in_its_table():
    dataset = dataset_of(ROWS, item_core=2)
    assert dataset.interactions.item_ids.tolist() == ["A"]
    assert dataset.items.index.tolist() == ["A", "B"]


def test_a_second_table_replaces_only_the_titles_that_it_has():
    titles = pd.DataFrame({"title": ["", "Brazil"]}, index=["A", "B"])
    features = dataset_of(ROWS, items=FILMS).with_items(titles).interactions.item_features
    assert features["title"].tolist() == ["Alien", "Brazil"]
    assert features["price"][0] == 5


def test_a_file_of_items_overrules_the_one_beside_an_atomic_file():
    Path("films.inter").write_text("user_id:token\titem_id:token\nu\tA\n")
    Path("films.item").write_text("item_id:token\tyear:float\nA\t1979\n")
    assert dataset_of("films.inter").items["year"].to_dict() == {"A": 1979}
    assert "year" not in dataset_of("films.inter", items=FILMS).items
