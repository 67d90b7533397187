"""Runs' files, which MLflow calls artifacts. Each is held against its checksum when it is read."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from bench.support.errors import StoreError
from bench.tracking import mlflow_internals
from bench.tracking.connection import Connection
from bench.tracking.failures import cause_of
from bench.tracking.records import StoredRun


def checksums_of(artifacts: Mapping[str, bytes]) -> dict[str, str]:
    """The SHA-256 of each, by its name."""
    return {name: hashlib.sha256(content).hexdigest() for name, content in artifacts.items()}


def local_folder(artifact_uri: str) -> Path | None:
    """The folder that the URI names, or None if a server or a bucket holds the files."""
    parts = urlparse(artifact_uri)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" and not parts.netloc else None


class RunFiles:
    """Reads and writes them wherever they lie: in the workspace, on a server or in a bucket."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._workspace = connection.workspace

    def uri_of(self, info: Any) -> str:
        """Where the files of the run with this MLflow `RunInfo` lie.

        A database elsewhere does not learn that the workspace was moved or copied, so the workspace comes first.
        """
        if self._connection.workspace_holds_files and not info.artifact_uri.startswith(self._workspace.artifacts_uri):
            experiment = self._connection.experiments.names.get(info.experiment_id, "")
            folder = self._workspace.folder / "artifacts" / experiment / info.run_id / "artifacts"
            if folder.is_dir():
                return folder.as_uri()
        return str(info.artifact_uri)

    def lie_in_another_workspace(self, run: StoredRun) -> bool:
        folder = local_folder(run.artifact_uri)
        if folder is None or not self._connection.workspace_holds_files:
            return False
        return not folder.is_relative_to(self._workspace.folder)

    def read(self, run: StoredRun, names: Sequence[str]) -> dict[str, bytes] | None:
        """The named files or, without names, all. None if one is missing or damaged."""
        if "artifacts" not in run.tags:
            return None
        checksums = run.checksums
        contents = {}
        for name in names or checksums:
            content = self._download(run, name)
            if content is None or hashlib.sha256(content).hexdigest() != checksums.get(name):
                return None
            contents[name] = content
        return contents

    def present_checksums(self, run: StoredRun) -> dict[str, str]:
        """Of the files as they are now, for a run that has lost the checksums that it was given."""
        contents = {file.path: self._download(run, file.path) for file in self._at(run.artifact_uri).list_artifacts()}
        return checksums_of({name: content for name, content in contents.items() if content is not None})

    def size(self, run: StoredRun) -> int:
        """In bytes."""
        if folder := local_folder(run.artifact_uri):
            return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        return sum(file.file_size or 0 for file in self._connection.client.list_artifacts(run.run_id))

    def write(self, run_id: str, artifacts: Mapping[str, bytes]) -> None:
        if not artifacts:
            return
        uri = self.uri_of(self._connection.client.get_run(run_id).info)
        with tempfile.TemporaryDirectory(dir=self._workspace.scratch) as folder:
            for name, content in artifacts.items():
                Path(folder, name).write_bytes(content)
            self._at(uri).log_artifacts(folder)

    def erase(self, info: Any) -> None:
        """Remove the files of the run with this MLflow `RunInfo`, if they lie in the workspace."""
        folder = local_folder(info.artifact_uri)
        if folder and folder.is_relative_to(self._workspace.folder / "artifacts"):
            shutil.rmtree(folder.parent if folder.parent.name == info.run_id else folder, ignore_errors=True)

    def _at(self, artifact_uri: str) -> Any:
        return mlflow_internals.artifact_repository(artifact_uri, self._connection.uri)

    def _download(self, run: StoredRun, name: str) -> bytes | None:
        if folder := local_folder(run.artifact_uri):
            return (folder / name).read_bytes() if (folder / name).is_file() else None
        from mlflow.exceptions import MlflowException

        repository = self._at(run.artifact_uri)
        with tempfile.TemporaryDirectory(dir=self._workspace.scratch) as scratch:
            try:
                return Path(repository.download_artifacts(name, scratch)).read_bytes()
            except (OSError, MlflowException) as error:
                # Only a store that answers, and does not list the file, has lost it.
                if name not in [file.path for file in repository.list_artifacts()]:
                    return None
                raise StoreError(
                    f"The store at {self._connection.address} could not hand over '{run.name}': {cause_of(error)}. "
                    "Try again."
                ) from None
