"""The MovieLens data sets, and how a local copy differs from the publisher's."""

from pathlib import Path
from typing import Any, cast

import pandas as pd

from bench.data.catalog import read_catalog
from bench.data.dataset import Dataset
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.downloads import member_of
from bench.data.sources.publishers import MOVIELENS, Published
from bench.data.sources.ratings_file import read_known_layout
from bench.data.sources.source import RatingsSource
from bench.data.tabular.text import File, read_lines
from bench.support.digest import digest, file_digest
from bench.support.errors import InputError, unknown

# Digests of the publisher's users, items and ratings, in the order of its file.
ROWS_DIGESTS = {"ml-100k": "c4f121cc7fbbbc8fde99cabc6fa68fba", "ml-1m": "aaf87901576853f20f0876b6a4123898"}
ML_100K_TIMESTAMPS_DIGEST = "41507323afd770b51598da776b291085"
ML_1M_RATINGS_MD5 = "a89aa3591bc97d6d4e0c89459ff39362"
# No checksum of the unpacked file is on record, so its rows, users and items are counted.
ML_10M_SIZES = (10_000_054, 69_878, 10_677)

_GENRES_100K = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War"),
    "Western",
)


class MovieLens(RatingsSource):
    def published(self) -> list[Published]:
        if self.name not in MOVIELENS:
            raise unknown("data set", self.name, MOVIELENS)
        return [MOVIELENS[self.name]]

    def read(self) -> Dataset:
        path = self.locate()
        ratings_file = member_of(path, MOVIELENS[self.name])
        header = None if ratings_file.name.endswith(".csv") else ("user", "item", "rating", "timestamp")
        ratings = read_known_layout(ratings_file, header)
        dataset = Dataset(ratings, _provenance(self.name, path, ratings_file, ratings))
        folder = cast(Any, ratings_file).parent
        movies, users = _read_movies(self.name, folder), _read_users(folder)
        if movies is not None:
            dataset = dataset.with_items(movies)
        return dataset if users is None else dataset.with_users(users)


def rows_digest(data: Interactions) -> str:
    """Of the users, items and ratings, so that a copy in another layout or with other times is recognised."""
    return digest(data.users, data.items, data.ratings, data.user_ids, data.item_ids)[:32]


def _provenance(name: str, path: Path, ratings_file: File, ratings: Interactions) -> Provenance:
    published = MOVIELENS[name]
    if name in ROWS_DIGESTS:
        if rows_digest(ratings) != ROWS_DIGESTS[name]:
            return Provenance(str(path), f"the ratings of this copy of {name} differ from the publisher's")
        if name == "ml-100k":
            same_times = digest(ratings.timestamps)[:32] == ML_100K_TIMESTAMPS_DIGEST
        else:
            same_times = file_digest(ratings_file, "md5") == ML_1M_RATINGS_MD5
        if not same_times:
            difference = f"the timestamps of this copy of {name} differ from the publisher's"
            return Provenance(str(path), difference, only_timestamps_differ=True)
    elif path.suffix == ".zip":
        if published.md5 and file_digest(path, "md5") != published.md5:
            return Provenance(str(path), f"this {published.name} does not have the publisher's checksum")
    elif name == "ml-10m" and (len(ratings), *ratings.shape) != ML_10M_SIZES:
        return Provenance(str(path), "this copy of ml-10m differs from the publisher's in its rows or ids")
    return Provenance(str(path))


def _read_movies(name: str, folder: Any) -> pd.DataFrame | None:
    """The titles and genres that lie beside the ratings, in a folder on disk or in a zip archive."""
    if (folder / "u.item").is_file():
        rows = []
        for fields in _split_lines(folder / "u.item", "|", 5 + len(_GENRES_100K), "latin-1"):
            item, title, genre_flags = fields[0], fields[1], fields[5:]
            genres = [genre for genre, flag in zip(_GENRES_100K, genre_flags, strict=True) if flag == "1"]
            rows.append([item, title, "|".join(genres)])
    elif (folder / "movies.dat").is_file():
        rows = _split_lines(folder / "movies.dat", "::", 3, "latin-1" if name == "ml-1m" else "utf-8")
    elif (folder / "movies.csv").is_file():
        return read_catalog(folder / "movies.csv")
    else:
        return None
    return read_catalog(pd.DataFrame(rows, columns=["item", "title", "genres"]))


def _read_users(folder: Any) -> pd.DataFrame | None:
    """Only ML-100k and ML-1M say who their users are. In ML-1M, ages are groups and occupations are codes."""
    if (folder / "u.user").is_file():
        file, separator, columns = folder / "u.user", "|", ["user", "age", "gender", "occupation", "zip"]
    elif (folder / "users.dat").is_file():
        file, separator, columns = folder / "users.dat", "::", ["user", "gender", "age", "occupation", "zip"]
    else:
        return None
    users = pd.DataFrame(_split_lines(file, separator, len(columns), "latin-1"), columns=columns)
    users["age"] = pd.to_numeric(users["age"], errors="coerce")
    return users.set_index(pd.Index(users.pop("user"), dtype=object, name=None))


def _split_lines(file: File, separator: str, field_count: int, encoding: str) -> list[list[str]]:
    rows = []
    for number, line in read_lines(file, encoding):
        fields = line.split(separator)
        if len(fields) != field_count:
            raise InputError(f"{file}, line {number}: expected {field_count} fields. Get a fresh copy.")
        rows.append(fields)
    return rows
