"""A user's own files, one for each part."""

from bench.data.provenance import Provenance
from bench.data.sources.ratings_file import RatingsFile
from bench.data.sources.source import RatingsSource
from bench.data.specs import OptionalSource, RequiredSource, source_name
from bench.data.spelling import check_spelling
from bench.protocols.split import Split
from bench.protocols.splits.given import GivenParts
from bench.protocols.splits.splitter import Loaded
from bench.support.errors import InputError
from bench.support.spec import Share


class Files(GivenParts):
    train: RequiredSource
    test: RequiredSource
    history: OptionalSource = None
    validation: bool | Share | RequiredSource = False

    def load(self, dataset: RatingsSource, reader: Loaded | None = None) -> tuple[Split, Provenance]:
        if not isinstance(dataset, RatingsFile) or dataset.path is not None:
            raise InputError("split=files reads split.train and split.test. Use dataset=file, without a path.")
        given = {name: getattr(self, name) for name in ("train", "validation", "history", "test")}
        sources = {name: source for name, source in given.items() if not isinstance(source, bool | float | None)}
        read = dict(zip(sources, dataset.read_files(list(sources.values())), strict=True))
        for kind in ("user", "item"):
            names = {f"split.{name}": getattr(part, f"{kind}_ids") for name, part in read.items()}
            check_spelling(kind, names, dataset.ids, "dataset.ids")
        return self.joined(read, dataset, Provenance(source_name(self.train)))
