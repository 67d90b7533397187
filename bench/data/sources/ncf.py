"""The split of ML-1M by He et al. (WWW 2017), with its 99 negatives for each user."""

from pathlib import Path

from bench.data.dataset import Dataset
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.downloads import checked_provenance, fetch
from bench.data.sources.publishers import Published
from bench.data.sources.ratings_file import read_known_layout
from bench.data.sources.source import RatingsSource

_BASES = (
    "https://github.com/hexiangnan/neural_collaborative_filtering/raw/4aab159e81c44b062c091bdaed0ab54ac632371f/Data/",
)
_COLUMNS = ("user", "item", "rating", "timestamp")


def _file(name: str, size: int, md5: str) -> Published:
    return Published(name, _BASES, size, md5, f"ncf-ml-1m/{name}")


_TRAIN = _file("ml-1m.train.rating", 20_982_911, "2c04a41c9626def838a4ada9a44ce0dd")
_TEST = _file("ml-1m.test.rating", 128_039, "0970f5997be60425205b85a6af9d3051")
_NEGATIVES = _file("ml-1m.test.negative", 2_891_424, "ae0af08bac7fea5a1de4744821015321")


class NCFSplit(RatingsSource):
    def published(self) -> list[Published]:
        return [_TRAIN, _TEST, _NEGATIVES]

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        paths = {file: fetch(file) for file in self.published()}
        parts = [read_known_layout(paths[file], _COLUMNS) for file in (_TRAIN, _TEST)]
        return parts, checked_provenance(paths)

    def read(self) -> Dataset:
        return self.joined(*self.read_parts())

    def negatives_file(self) -> Path:
        return fetch(_NEGATIVES)
