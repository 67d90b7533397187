"""A pretrained text encoder, through sentence-transformers. Its vectors are kept in the data cache."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from bench.data.download_policy import download_policy
from bench.support.atomic import write_whole
from bench.support.digest import digest, file_digest
from bench.support.errors import InputError
from bench.support.locations import data_cache
from bench.support.messages import progress_bar, say
from bench.support.source_digests import source_of

_TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class Encoder:
    """`name` is a folder, or a model's name on the Hugging Face hub."""

    name: str

    def __post_init__(self) -> None:
        if find_spec("sentence_transformers") is None:
            raise InputError("dataset.encoder needs sentence-transformers: pip install 'recsys-bench[encoder]'")

    @property
    def _folder(self) -> Path | None:
        folder = Path(self.name).expanduser()
        return folder if folder.is_dir() else None

    @cached_property
    def _files_digest(self) -> str:
        assert self._folder
        files = sorted(path for path in self._folder.rglob("*") if path.is_file())
        return digest({path.relative_to(self._folder).as_posix(): file_digest(path) for path in files})

    @property
    def _hub_name(self) -> str:
        """sentence-transformers lets the names of its own models go without their owner."""
        return self.name if "/" in self.name else f"sentence-transformers/{self.name}"

    @property
    def revision(self) -> str | None:
        """A folder's content, or the commit of the copy in the hub's cache. None if that is not downloaded yet."""
        if self._folder:
            return self._files_digest
        from huggingface_hub import try_to_load_from_cache

        try:
            files = [try_to_load_from_cache(self._hub_name, name) for name in ("modules.json", "config.json")]
        except ValueError as error:
            raise InputError(f"dataset.encoder={self.name} is no folder, and no name on the hub. {error}") from None
        return next((Path(file).parent.name for file in files if isinstance(file, str)), None)

    @property
    def digest(self) -> str:
        """Of all that decides its vectors."""
        return digest(None if self._folder else self._hub_name, self.revision, source_of(__name__).digest)

    def _loaded(self) -> Any:
        from sentence_transformers import SentenceTransformer

        if self._folder:
            location, only_local = str(self._folder), True
        else:
            location, only_local = self._hub_name, download_policy() != "all"
        if self.revision is None:
            if only_local:
                raise InputError(
                    f"The encoder {self.name} is not on disk, and RECSYS_BENCH_DOWNLOAD forbids fetching it. "
                    f"Run `hf download {location}`, or name a folder."
                )
            say(f"Downloading the encoder {self.name} from the Hugging Face hub.")
        revision = None if self._folder else self.revision  # so that the copy on disk serves, and no newer one
        try:
            return SentenceTransformer(location, device="cpu", revision=revision, local_files_only=only_local)
        except (OSError, ValueError) as error:
            raise InputError(f"The encoder {self.name} cannot be loaded: {error}") from None

    def _stored_at(self, texts: Sequence[str]) -> Path:
        key = digest(self.digest, list(texts))
        return data_cache() / "encoded" / f"{key[:32]}.npy"

    def encode(self, texts: Sequence[str], title: str) -> np.ndarray:
        """A vector of length 1 for each text, and zeros for an empty one. `title` is what messages call the texts."""
        if self.revision and self._stored_at(texts).is_file():
            try:
                return np.asarray(np.load(self._stored_at(texts), allow_pickle=False))
            except (ValueError, EOFError):
                say(f"The stored vectors of {title} are damaged, and are made again.")
        model = self._loaded()
        distinct = sorted(set(texts), key=lambda text: (len(text), text))  # like lengths need the least padding
        say(f"Encoding {len(distinct):,} texts of {title} with {self.name}.")
        blocks = []
        with progress_bar("Encoding", len(distinct), "text") as progress:
            for first in range(0, len(distinct), _TEXTS_AT_ONCE):
                batch = distinct[first : first + _TEXTS_AT_ONCE]
                blocks.append(model.encode(batch, normalize_embeddings=True, show_progress_bar=False))
                progress.update(len(batch))
        row_of = {text: row for row, text in enumerate(distinct)}
        vectors = np.concatenate(blocks, dtype=np.float32)[[row_of[text] for text in texts]]
        vectors[[not text for text in texts]] = 0
        content = io.BytesIO()
        np.save(content, vectors)
        write_whole(self._stored_at(texts), content.getvalue())
        return vectors
