"""What every source of data is. A config's `reader` names the module of `sources/` that defines its class."""

from dataclasses import replace
from pathlib import Path, PurePath
from typing import Annotated, ClassVar

from bench.data.dataset import Dataset
from bench.data.feature_files import (
    ChosenColumns,
    check_features,
    read_features,
    tell_ids_without_features,
    with_choices,
)
from bench.data.features.encoder import Encoder
from bench.data.features.table import Side
from bench.data.filters import Duplicates, Filters
from bench.data.graph import Graph
from bench.data.interactions import Interactions, concatenate
from bench.data.propensities import PropensityTable
from bench.data.provenance import Provenance
from bench.data.sources.downloads import fetch
from bench.data.sources.publishers import Published
from bench.data.specs import FileFormat, IdSpelling, OptionalSource
from bench.data.tabular.reading import Source
from bench.data.tabular.text import existing_file
from bench.support.errors import InputError
from bench.support.spec import Count, Number, Spec, chosen_by


class DataSource(Spec):
    """The settings under `dataset`. A source of a graph gives `load_graph`; one of ratings is a `RatingsSource`."""

    name: str
    reader: str
    label: str | None = None

    @property
    def title(self) -> str:
        """What tables and runs call it: its label, its file's name, or its own name."""
        if self.label:
            return self.label
        path = getattr(self, "path", None)
        return PurePath(path).name if isinstance(path, str) else self.name

    def published(self) -> list[Published]:
        """The publisher's files behind it. A user's own file has none."""
        return []

    def locate(self) -> Path:
        """Its first file, downloaded if need be."""
        published = self.published()
        return fetch(published[0]) if published else existing_file(getattr(self, "path", ""))

    def as_ratings(self) -> "RatingsSource":
        """Itself, for a command that needs ratings. A graph is refused."""
        if not isinstance(self, RatingsSource):
            raise InputError(f"{self.name} is a graph, which `similarity` takes. This command needs ratings.")
        return self

    def load_graph(self) -> tuple[Graph, Provenance]:
        raise InputError(f"{self.name} holds ratings. This command needs a graph, such as amazon-photo.")


class RatingsSource(DataSource):
    """A source of interactions. A subclass gives `read`, and callers use `load`.

    Attributes:
        duplicates, min_rating, core, item_core: see `Filters`.
        users, items: tables with a row for each, whose columns become their features.
        user_columns, item_columns: the features that make the vectors, and their kinds.
        encoder: a pretrained model for texts, in place of TF-IDF.
        ids: whether ids that are spelt differently in two files are compared as numbers or as text.
    """

    duplicates: Duplicates | None = None
    min_rating: Number | None = None
    core: Count | None = None
    item_core: Count | None = None
    users: OptionalSource = None
    items: OptionalSource = None
    user_columns: ChosenColumns = None
    item_columns: ChosenColumns = None
    encoder: str | None = None
    ids: IdSpelling = None

    # The pairs of its published test part were drawn at random, and not chosen by the users.
    has_random_test_part: ClassVar[bool] = False

    def read(self) -> Dataset:
        """Every row, before repeats are merged and filters applied, and the items that the publisher lists."""
        raise NotImplementedError

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        """The publisher's own training and test rows."""
        raise InputError(f"{self.title} comes without a split of its own. Choose another, such as split=per_user.")

    def joined(self, parts: list[Interactions], provenance: Provenance) -> Dataset:
        """The rows of a given split as one data set, with the features that the publisher lists."""
        return Dataset(concatenate(*parts), provenance)

    def judged_on(self, events: tuple[str, ...]) -> "RatingsSource":
        """The same source, with the rows of these events marked as the relevant ones."""
        raise InputError(f"relevant_events needs a log of your own with a column of events, and {self.title} has none.")

    def id_column(self, side: Side) -> str | None:
        """The heading of the users' or the items' ids, if the user named one."""
        return getattr(self, side, None)

    def negatives_file(self) -> Path:
        """The publisher's own sampled candidates."""
        raise InputError("candidates=file needs candidates.path=FILE.")

    def read_propensities(self) -> PropensityTable:
        """The publisher's own."""
        raise InputError(f"{self.title} comes without propensities. Give propensities=FILE or propensities=popularity.")

    def items_file(self) -> Source | None:
        """The user's table of items, if there is one."""
        return self.items

    @property
    def side_format(self) -> FileFormat:
        """How the files that go with it are read, such as its items and candidates."""
        return FileFormat(
            ids=self.ids, encoding=getattr(self, "encoding", "utf-8"), quotes=getattr(self, "quotes", None)
        )

    @property
    def usual_duplicates(self) -> Duplicates:
        """What becomes of a repeated pair unless `duplicates` says otherwise."""
        return "latest"

    @property
    def filters(self) -> Filters:
        duplicates = self.duplicates or self.usual_duplicates
        return Filters(self.title, duplicates, self.min_rating, self.item_core, self.core)

    def with_feature_files(self, dataset: Dataset) -> Dataset:
        """The data set with the user's tables added to its own, and with the user's choices for the vectors."""
        rows, format = dataset.interactions, self.side_format
        if self.users is not None:
            users = read_features(self.users, "user", format, self.id_column("user"))
            check_features(users, "user", rows.user_ids, self.title, format)
            dataset = dataset.with_users(users)
            tell_ids_without_features(dataset.users, rows.user_ids, self.title)
        items_file = self.items_file()
        if items_file is not None:
            items = read_features(items_file, "item", format, self.id_column("item"))
            check_features(items, "item", rows.item_ids, self.title, format)
            dataset = dataset.with_items(items)
            tell_ids_without_features(dataset.items, rows.item_ids, self.title)
        encoder = None if self.encoder is None else Encoder(self.encoder)
        dataset = dataset.with_tables(
            with_choices(dataset.users, self.user_columns, encoder),
            with_choices(dataset.items, self.item_columns, encoder),
        )
        if encoder and "text" not in (*dataset.users.kinds.values(), *dataset.items.kinds.values()):
            raise InputError(
                f"dataset.encoder has nothing to encode, as no feature of {self.title} is taken as text. "
                "Give dataset.items=FILE, or name a column with dataset.item_columns={COLUMN:text}."
            )
        return dataset

    def load_unfiltered(self) -> Dataset:
        """Every row as `read` gives it, with the user's tables."""
        return self.with_feature_files(self.read())

    def load(self) -> Dataset:
        """The data set, with its rows merged and filtered as a whole."""
        dataset = self.load_unfiltered()
        merged = self.filters.merged(dataset.interactions)
        passing = merged.where(self.filters.passing(merged))
        provenance = replace(
            dataset.provenance,
            repeated_pairs=len(dataset.interactions) - len(merged),
            filtered_rows=len(merged) - len(passing),
        )
        provenance.tell(self.title)
        if provenance.filtered_rows:
            passing = passing.compact().interactions
        return replace(dataset, interactions=passing, provenance=provenance)


SourceSpec = Annotated[DataSource, chosen_by("reader", "bench.data.sources", DataSource)]
