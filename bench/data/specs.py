"""The settings of data sets and splits."""

import codecs
import io
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from bench.spec import Count, CountOrZero, Names, Number, Seed, Share, Spec


def _source(value: Any) -> Any:
    if hasattr(value, "__fspath__"):
        return str(value)
    if value is None or isinstance(value, str) or hasattr(value, "iloc"):
        return value
    raise ValueError("should be a file's path or a DataFrame")


def _given(value: Any) -> Any:
    if value is None:
        raise ValueError("must be given")
    return value


OptionalSource = Annotated[Any, BeforeValidator(_source)]
RequiredSource = Annotated[OptionalSource, AfterValidator(_given)]


class FileFormat(Spec):
    """What cannot be told from a table's file itself."""

    header: Names | None = None
    encoding: str = "utf-8"
    decimal: Literal["point", "comma"] | None = None
    date_format: str | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError as error:
            raise ValueError("should be a text encoding, such as utf-8, cp1252 or utf-16") from error
        return codecs.lookup(name).name

    @field_validator("date_format")
    @classmethod
    def _pattern_or_unit(cls, text: str | None) -> str | None:
        if text is None or "%" in text or text in ("seconds", "milliseconds", "days", "spreadsheet"):
            return text
        raise ValueError("should be a pattern like %d/%m/%Y, or seconds, milliseconds, days or spreadsheet")


class DatasetBase(Spec):
    name: str
    label: str | None = None

    @property
    def title(self) -> str:
        """What tables and runs call it: its label, its file's name, or its own name."""
        path, category = getattr(self, "path", None), getattr(self, "category", None)
        if self.label or isinstance(path, str):
            return self.label or PurePath(str(path)).name
        return f"{self.name}:{category}" if self.name == "amazon-reviews" else self.name


class RatingsSpec(DatasetBase):
    duplicates: Literal["latest", "mean", "sum", "refuse"] = "latest"
    min_rating: Number | None = None
    core: Count | None = None


class MovieLensSpec(RatingsSpec):
    reader: Literal["movielens"]


class AmazonReviewsSpec(RatingsSpec):
    reader: Literal["amazon_reviews"]
    category: str | None = None
    path: str | None = None


class RatingsFileSpec(RatingsSpec, FileFormat):
    reader: Literal["ratings_file"]
    path: OptionalSource = None
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    timestamp: str | None = None


class AmazonMetadataSpec(DatasetBase):
    reader: Literal["amazon_metadata"]
    category: str
    path: str | None = None
    require_title: bool = True


class AmazonSubgraphSpec(DatasetBase):
    reader: Literal["amazon_subgraph"]


class EdgesSpec(DatasetBase, FileFormat):
    reader: Literal["edges"]
    path: RequiredSource
    source: str | None = None
    target: str | None = None
    weight: str | None = None


AnyRatings = MovieLensSpec | AmazonReviewsSpec | RatingsFileSpec
AnyGraph = AmazonMetadataSpec | AmazonSubgraphSpec | EdgesSpec
DatasetSpec = Annotated[AnyRatings | AnyGraph, Field(discriminator="reader")]


class SplitBase(Spec):
    seed: Seed
    validation: bool | Share = False


class ShareSplit(SplitBase):
    name: Literal["per_item", "per_user", "random", "coin_flip"]
    test_share: Share


class TimeSplit(SplitBase):
    name: Literal["global_time"]
    test_share: Share
    date: str | None = None


class LeaveLastOutSplit(SplitBase):
    name: Literal["leave_last_out"]
    last: Count


class FoldSplit(SplitBase):
    name: Literal["kfold"]
    folds: Annotated[Count, Field(ge=2)]
    fold: CountOrZero


class FilesSplit(Spec):
    name: Literal["files"]
    seed: Seed
    train: RequiredSource
    test: RequiredSource
    validation: bool | Share | RequiredSource = False


RuleSplit = ShareSplit | TimeSplit | LeaveLastOutSplit | FoldSplit
SplitSpec = Annotated[RuleSplit | FilesSplit, Field(discriminator="name")]
