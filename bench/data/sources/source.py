"""What every source of data is. A config's `reader` names the module of `sources/` that defines its class."""

from dataclasses import replace
from pathlib import Path, PurePath
from typing import Annotated

from bench.data.catalog import read_catalog
from bench.data.dataset import Dataset
from bench.data.filters import Duplicates, Filters
from bench.data.graph import Graph
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.downloads import fetch
from bench.data.sources.publishers import Published
from bench.data.specs import FileFormat, IdSpelling, OptionalSource
from bench.data.spelling import check_spelling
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
        items: a table with a row for each item, whose columns become its features.
        ids: whether ids that are spelt differently in two files are compared as numbers or as text.
    """

    duplicates: Duplicates = "latest"
    min_rating: Number | None = None
    core: Count | None = None
    item_core: Count | None = None
    items: OptionalSource = None
    ids: IdSpelling = None

    def read(self) -> Dataset:
        """Every row, before repeats are merged and filters applied, and the items that the publisher lists."""
        raise NotImplementedError

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        """The publisher's own training and test rows."""
        raise InputError(f"{self.title} comes without a split of its own. Choose another, such as split=per_user.")

    def negatives_file(self) -> Path:
        """The publisher's own sampled candidates."""
        raise InputError("candidates=file needs candidates.path=FILE.")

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
    def filters(self) -> Filters:
        return Filters(self.title, self.duplicates, self.min_rating, self.item_core, self.core)

    def with_items_file(self, dataset: Dataset) -> Dataset:
        """The data set with the user's table of items added to its own."""
        file = self.items_file()
        if file is None:
            return dataset
        table = read_catalog(file, self.side_format, every_column=True)
        item_ids = dataset.interactions.item_ids
        ids_by_origin = {self.title: item_ids, "dataset.items": table.index.to_numpy(object)}
        check_spelling("item", ids_by_origin, self.ids, "dataset.ids")
        if not table.index.isin(item_ids).any():
            raise InputError(f"No item of dataset.items, such as {table.index[0]!r}, occurs in {self.title}.")
        return dataset.with_items(table)

    def load_unfiltered(self) -> Dataset:
        """Every row as `read` gives it, with the user's table of items."""
        return self.with_items_file(self.read())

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
