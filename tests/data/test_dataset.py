"""A data set's tables of users and items."""

from pathlib import Path

import pandas as pd
import pytest

from bench.data.sources.citeulike import CiteULike
from bench.data.sources.movielens import MovieLens
from bench.data.sources.ratings_file import RatingsFile
from bench.support.errors import InputError
from tests.helpers import pairs

ROWS = pairs({"u": "A B", "v": "A"})
FILMS = pd.DataFrame({"item": ["Z", "A"], "title": ["Zelig", "Alien"], "price": [3, 5]})


def dataset_of(path, **settings):
    return RatingsFile(path=path, **settings).load()


def test_without_features_the_tables_are_empty():
    dataset = dataset_of(ROWS)
    assert len(dataset.users) == len(dataset.items) == 0
    assert dataset.interactions.item_features is dataset.interactions.user_features is None


def test_a_table_holds_the_given_ids_and_none_from_the_interactions():
    assert dataset_of(ROWS, items=FILMS).items.frame["title"].to_dict() == {"A": "Alien", "Z": "Zelig"}


def test_an_id_without_features_stays_and_is_counted(capsys):
    features = dataset_of(ROWS, items=FILMS).interactions.item_features
    assert features.fillna(0).to_dict("list") == {"title": ["Alien", ""], "genres": ["", ""], "price": [5, 0]}
    assert "1 of 2 items have no row in dataset.items" in capsys.readouterr().err


def test_a_second_table_replaces_only_the_titles_that_it_has():
    titles = pd.DataFrame({"title": ["", "Brazil"]}, index=["A", "B"])
    features = dataset_of(ROWS, items=FILMS).with_items(titles).interactions.item_features
    assert features["title"].tolist() == ["Alien", "Brazil"]
    assert features["price"][0] == 5


def test_a_file_of_items_overrules_the_one_beside_an_atomic_file():
    Path("films.inter").write_text("user_id:token\titem_id:token\nu\tA\n")
    Path("films.item").write_text("item_id:token\tyear:float\nA\t1979\n")
    assert dataset_of("films.inter").items.frame["year"].to_dict() == {"A": 1979}
    assert "year" not in dataset_of("films.inter", items=FILMS).items.frame


def test_a_file_of_users_keeps_its_types():
    Path("users.csv").write_text("Our members\n\nUser ID;age;member;city\nv;31,5;yes;Bern\nu;20;no;\n")
    features = dataset_of(ROWS, users="users.csv").interactions.user_features
    assert features.to_dict("list") == {"age": [20, 31.5], "member": [False, True], "city": ["", "Bern"]}


def test_a_table_may_call_its_ids_as_the_interactions_do():
    rows = ROWS.rename(columns={"user": "shopper", "item": "ware"})
    users, items = pd.DataFrame({"shopper": ["u"], "age": [20]}), FILMS.rename(columns={"item": "ware"})
    dataset = dataset_of(rows, user="shopper", item="ware", users=users, items=items)
    assert dataset.users.ids.tolist() == ["u"]
    assert dataset.items.ids.tolist() == ["Z", "A"]


def test_a_key_picks_the_columns_of_the_vectors():
    assert dataset_of(ROWS, items=FILMS, item_columns=["price"]).interactions.item_vectors.toarray().tolist() == [
        [1],
        [0],
    ]


def test_numbers_that_are_stored_as_categories_are_categories():
    items = pd.DataFrame({"item": ["A", "B"], "aisle": pd.Categorical([7, 9])})
    assert dataset_of(ROWS, items=items).items.kinds == {"aisle": "category"}


def test_category_and_tags_are_both_features_and_are_chosen_by_their_headings():
    items = pd.DataFrame({"item": ["A", "B"], "name": "A film", "category": ["x", "y"], "tags": ["p|q", "q"]})
    assert dataset_of(ROWS, items=items, item_columns=["category", "tags"]).items.kinds == {
        "genres": "list",
        "tags": "list",
    }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"items": pd.concat([FILMS, FILMS[1:]])}, "more than one row for 1 of its items, such as 'A'"),
        ({"users": pd.DataFrame({"user": ["u", "u"], "age": [1, 2]})}, "more than one row for 1 of its users"),
        ({"items": FILMS[:1]}, "No item of dataset.items"),
        ({"users": pd.DataFrame({"user": ["x"], "age": [1]})}, "No user of dataset.users"),
        ({"items": FILMS, "item_columns": ["prize"]}, "Did you mean 'price'"),
        ({"user_columns": ["age"]}, "Give dataset.users=FILE"),
    ],
)
def test_bad_tables_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        dataset_of(ROWS, **settings)


@pytest.mark.parametrize(
    ("name", "ratings", "users", "line"),
    [("ml-100k", "u.data", "u.user", "1|25|F|4|02139"), ("ml-1m", "ratings.dat", "users.dat", "1::F::25::4::02139")],
)
def test_movielens_brings_its_users(monkeypatch, name, ratings, users, line):
    Path(name).mkdir()
    Path(name, ratings).write_text(("\t" if name == "ml-100k" else "::").join(["1", "2", "3", "978300760"]) + "\n")
    Path(name, users).write_text(line + "\n")
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    features = MovieLens(name=name, reader="movielens").load().interactions.user_features
    assert features.to_dict("records") == [{"age": 25, "gender": "F", "occupation": "4", "zip": "02139"}]


@pytest.mark.slow
def test_citeulike_has_its_authors_counts(real_data):
    dataset = CiteULike(name="citeulike-t", reader="citeulike").load()
    assert dataset.provenance.difference is None
    assert len(dataset.items) == 25_975
    assert (dataset.items.frame["words"].map(len) == 0).sum() == 31
    assert dataset.interactions.shape[0] == 7_947
