"""The split of ML-1M by He et al. (WWW 2017), with its 99 negatives for each user."""

from pathlib import Path

from bench.data.interactions import Interactions, concatenate
from bench.data.provenance import Provenance
from bench.data.sources.downloads import checked_provenance, fetch
from bench.data.sources.publishers import Published
from bench.data.sources.ratings_file import read_known_layout
from bench.data.sources.source import RatingsSource

_BASES = (
    "https://github.com/hexiangnan/neural_collaborative_filtering/raw/4aab159e81c44b062c091bdaed0ab54ac632371f/Data/",
)
_FILES = (
    ("ml-1m.train.rating", 20_982_911, "2c04a41c9626def838a4ada9a44ce0dd"),
    ("ml-1m.test.rating", 128_039, "0970f5997be60425205b85a6af9d3051"),
    ("ml-1m.test.negative", 2_891_424, "ae0af08bac7fea5a1de4744821015321"),
)


class NCFSplit(RatingsSource):
    def published(self) -> list[Published]:
        return [Published(name, _BASES, size, md5, f"ncf-ml-1m/{name}") for name, size, md5 in _FILES]

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        files = {published: fetch(published) for published in self.published()}
        parts = [read_known_layout(path, ("user", "item", "rating", "timestamp")) for path in [*files.values()][:2]]
        return parts, checked_provenance(files)

    def read(self) -> tuple[Interactions, Provenance]:
        parts, provenance = self.read_parts()
        return concatenate(*parts), provenance

    def negatives_file(self) -> Path:
        return fetch(self.published()[2])
