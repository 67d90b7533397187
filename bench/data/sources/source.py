"""What every data set is. A config's `reader` names the module of `sources/` that defines its class."""

from dataclasses import replace
from pathlib import Path, PurePath
from typing import Annotated, Literal

from bench.data.catalog import with_item_features
from bench.data.filters import Filters
from bench.data.graph import Graph
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.downloads import fetch
from bench.data.sources.publishers import Published
from bench.data.specs import FileFormat, IdSpelling, OptionalSource
from bench.data.tabular.text import existing_file
from bench.support.errors import InputError
from bench.support.spec import Count, Number, Spec, chosen_by


class DataSource(Spec):
    name: str
    reader: str
    label: str | None = None

    @property
    def title(self) -> str:
        """What tables and runs call it: its label, its file's name, or its own name."""
        path = getattr(self, "path", None)
        return self.label or (PurePath(path).name if isinstance(path, str) else self.name)

    def published(self) -> list[Published]:
        """The publisher's files behind it. A user's own file has none."""
        return []

    def locate(self) -> Path:
        """Its first file, downloaded if need be."""
        published = self.published()
        return fetch(published[0]) if published else existing_file(getattr(self, "path", ""))

    def as_ratings(self) -> "RatingsSource":
        if not isinstance(self, RatingsSource):
            raise InputError(f"{self.name} is a graph, which `similarity` takes. This command needs ratings.")
        return self

    def load_graph(self) -> tuple[Graph, Provenance]:
        raise InputError(f"{self.name} holds ratings. This command needs a graph, such as amazon-photo.")


class RatingsSource(DataSource):
    duplicates: Literal["latest", "mean", "sum", "refuse", "keep"] = "latest"
    min_rating: Number | None = None
    core: Count | None = None
    item_core: Count | None = None
    items: OptionalSource = None
    ids: IdSpelling = None

    def read(self) -> tuple[Interactions, Provenance]:
        """Every row, before repeats are merged and filters applied."""
        raise NotImplementedError

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        """The publisher's own training and test rows."""
        raise InputError(f"{self.title} comes without a split of its own. Choose another, such as split=per_user.")

    def negatives_file(self) -> Path:
        raise InputError("candidates=file needs candidates.path=FILE.")

    @property
    def side_format(self) -> FileFormat:
        """How the files that go with it are read, such as its items and candidates."""
        return FileFormat(
            ids=self.ids, encoding=getattr(self, "encoding", "utf-8"), quotes=getattr(self, "quotes", None)
        )

    def with_items(self, data: Interactions) -> Interactions:
        if self.items is None:
            return data
        return with_item_features(data, self.title, self.items, self.side_format)

    @property
    def filters(self) -> Filters:
        return Filters(self.title, self.duplicates, self.min_rating, self.item_core, self.core)

    def read_with_items(self) -> tuple[Interactions, Provenance]:
        """Every row as `read` gives it, with the items' features."""
        rows, provenance = self.read()
        return self.with_items(rows), provenance

    def load(self) -> tuple[Interactions, Provenance]:
        """The rows, merged and filtered as a whole."""
        rows, provenance = self.read_with_items()
        merged = self.filters.merged(rows)
        data = merged.where(self.filters.passing(merged))
        provenance = replace(provenance, repeated_pairs=len(rows) - len(merged), filtered_rows=len(merged) - len(data))
        provenance.tell(self.title)
        return (data.compact()[0] if provenance.filtered_rows else data), provenance


SourceSpec = Annotated[DataSource, chosen_by("reader", "bench.data.sources", DataSource)]
