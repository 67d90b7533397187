"""A user's own files, one for each part."""

from bench.data.provenance import Provenance
from bench.data.sources.ratings_file import RatingsFile
from bench.data.sources.source import RatingsSource
from bench.data.specs import OptionalSource, RequiredSource, source_name
from bench.data.spelling import check_spelling
from bench.protocols.split import Split
from bench.protocols.splits.given import GivenParts
from bench.protocols.splits.splitter import LoadDataset
from bench.support.errors import InputError
from bench.support.spec import Share


class Files(GivenParts):
    """`validation` may also be a file."""

    train: RequiredSource
    test: RequiredSource
    history: OptionalSource = None
    validation: bool | Share | RequiredSource = False

    def load(self, source: RatingsSource, loader: LoadDataset | None = None) -> tuple[Split, Provenance]:
        if not isinstance(source, RatingsFile) or source.path is not None:
            raise InputError("split=files reads split.train and split.test. Use dataset=file, without a path.")
        settings = {"train": self.train, "validation": self.validation, "history": self.history, "test": self.test}
        files = {name: value for name, value in settings.items() if not isinstance(value, bool | float | None)}
        parts = dict(zip(files, source.read_files(list(files.values())), strict=True))
        user_ids = {f"split.{name}": part.user_ids for name, part in parts.items()}
        item_ids = {f"split.{name}": part.item_ids for name, part in parts.items()}
        check_spelling("user", user_ids, source.ids, "dataset.ids")
        check_spelling("item", item_ids, source.ids, "dataset.ids")
        return self.joined(parts, source, Provenance(source_name(self.train), of_events=source.reads_events))
