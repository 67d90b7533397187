"""The workspace on disk: its format stamp, its SQLite store, and the locks that tell live runs from dead."""

import errno
import json
import os
import shutil
import socket
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from bench.support.atomic import replacing, write_whole
from bench.support.digest import digest
from bench.support.errors import InputError
from bench.support.messages import say
from bench.tracking import mlflow_internals
from bench.tracking.failures import cause_of

FORMAT = 1
_PROBE_BYTES = 65_536


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


class Workspace:
    """The folder that holds the store, runs' files, tables and the report.

    Args:
        process: names the command that uses it. By default a new name is made up.
        spare: a folder elsewhere for temporary files. With it, nothing is written into the workspace.
    """

    def __init__(self, folder: str | Path, process: str | None = None, spare: Path | None = None) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.stamp = self.folder / "workspace.json"
        self.database = self.folder / "mlflow.db"
        self.artifacts_uri = (self.folder / "artifacts").as_uri() + "/"
        self.processes = self.folder / ".processes"
        # On a shared server this tells our runs from others'. A copy of the folder gets another one.
        self.identity = digest(socket.gethostname(), str(self.folder))[:16]
        self.process = process or uuid.uuid4().hex
        self._spare = spare
        self._lock = FileLock(self.processes / "workspace")
        self.schema: str | None = None  # the MLflow that found the database current, and its revision

    @property
    def is_read_only(self) -> bool:
        return self._spare is not None

    @property
    def scratch(self) -> Path:
        """For this command's temporary files."""
        return self._spare or self.processes / self.process

    def for_another_process(self) -> tuple[Path, str, Path | None]:
        """The arguments that make the same workspace there."""
        return self.folder, self.process, self._spare

    def read_stamp(self) -> dict[str, object]:
        """The content of workspace.json, if any. A workspace that this version cannot read is refused."""
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"workspace={self.folder} is a file, not a folder.")
        if not self.stamp.exists():
            return {}
        try:
            stamp = json.loads(self.stamp.read_bytes())
            is_newer = stamp["format"] > FORMAT
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.stamp} is damaged. Restore it, or choose another workspace.") from error
        if is_newer:
            raise InputError(
                f"{self.folder} has format {stamp['format']}, and this version reads up to {FORMAT}. "
                "Upgrade recsys-bench, or choose another workspace."
            )
        return dict(stamp)

    def _why_unwritable(self) -> OSError | None:
        """What keeps a command from writing here, if anything does."""
        for path in (self.folder, self.database, Path(self._lock.lock_file)):
            if path.exists() and not os.access(path, os.W_OK):
                return PermissionError(errno.EACCES, "it is read-only")
        try:
            self.processes.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.processes) as probe:
                probe.write(bytes(_PROBE_BYTES))
        except OSError as error:
            return error
        return None

    @contextmanager
    def in_use(self, only_reads: bool = False) -> Iterator[None]:
        """Hold this process's lock, which the system releases however the process ends.

        A command that only reads does without it where nothing can be written.
        """
        self.read_stamp()
        obstacle = self._why_unwritable()
        if obstacle and only_reads:
            with tempfile.TemporaryDirectory() as spare:
                self._spare = Path(spare)
                yield
            return
        if obstacle and obstacle.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST):
            raise InputError(f"workspace={self.folder} cannot be written: {obstacle.strerror}.") from obstacle
        process_lock = FileLock(self.scratch.with_suffix(".lock"))
        with self.exclusive():
            process_lock.acquire()
        try:
            self.scratch.mkdir()
            yield
        finally:
            process_lock.release()
            self._remove(self.process)

    def exclusive(self) -> AbstractContextManager[object]:
        """Keeps the workspace's other commands waiting."""
        return nullcontext() if self.is_read_only else self._lock

    def _remove(self, process: str) -> None:
        shutil.rmtree(self.processes / process, ignore_errors=True)
        (self.processes / f"{process}.lock").unlink(missing_ok=True)

    def live_processes(self) -> set[str]:
        """Those that hold their lock. What the others left behind is removed. Call it under `exclusive`."""
        live = {self.process}
        for path in self.processes.glob("*.lock"):
            if path.stem == self.process:
                continue
            if _is_held(path):
                live.add(path.stem)
            else:
                self._remove(path.stem)
        return live

    def write_stamp(self) -> None:
        """Also points a moved or copied store at its own artifacts, whose paths MLflow keeps absolute."""
        stamp = self.read_stamp()
        old_uri = stamp.get("artifacts")
        if isinstance(old_uri, str) and old_uri != self.artifacts_uri and self.database.exists():
            with self._sql() as database:
                mlflow_internals.move_artifact_uris(database, old_uri, self.artifacts_uri)
        new_stamp = {"format": FORMAT, "artifacts": self.artifacts_uri, "schema": self.schema or stamp.get("schema")}
        if new_stamp != stamp:
            write_whole(self.stamp, json.dumps(new_stamp) + "\n")

    @contextmanager
    def _sql(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.database, timeout=60)) as connection, connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.database} cannot be used: {cause_of(error)}. It was left as it is.") from error

    def prepare_database(self) -> str:
        """Create or migrate the store, and return its URI. Either is done on a copy, so a crash harms nothing."""
        if not self.database.exists():
            if self.is_read_only:
                raise InputError(f"{self.folder} holds no runs, as {self.database.name} is missing.")
            with replacing(self.database) as scratch:
                mlflow_internals.create_database(scratch, self.artifacts_uri)
        with self._sql() as database:
            revision = mlflow_internals.schema_revision(database)
        self.schema = f"{metadata.version('mlflow')} {revision}"
        if self._needs_migration(revision):
            if self.is_read_only:
                copy = shutil.copyfile(self.database, self.scratch / self.database.name)
                mlflow_internals.upgrade_database(copy)
                return mlflow_internals.sqlite_uri(copy)
            self._migrate(revision)
        return mlflow_internals.sqlite_uri(self.database)

    def _needs_migration(self, revision: str) -> bool:
        if self.read_stamp().get("schema") == self.schema:  # spares the reading of all MLflow's migrations
            return False
        known = mlflow_internals.schema_revisions()
        if revision not in known:
            raise InputError(f"{self.database} was written by a newer MLflow. Upgrade MLflow to open it.")
        return revision != known[0]

    def _migrate(self, revision: str) -> None:
        backup = self.database.with_name(f"mlflow.{revision}.{time.strftime('%Y%m%d-%H%M%S')}.backup.db")
        say(f"Migrating {self.database} to this MLflow's schema. The old file is kept as {backup.name}.")
        with replacing(backup) as scratch:
            shutil.copyfile(self.database, scratch)
        with replacing(self.database) as scratch:
            shutil.copyfile(backup, scratch)
            mlflow_internals.upgrade_database(scratch)
        self.schema = None

    def shrink_database(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self._sql() as database:
            database.execute("VACUUM")
