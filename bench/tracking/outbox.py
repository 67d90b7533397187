"""Finished fits that wait on disk until a remote store has them."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.fitting.task import RunContents
from bench.support.atomic import write_whole
from bench.support.digest import digest
from bench.support.documents import as_json_value
from bench.tracking.records import RunDescription


class WaitingFit(NamedTuple):
    """The store may never have heard of its `run_id`."""

    run_id: str
    description: RunDescription
    contents: RunContents


class Outbox:
    """Each store has its own. A fit's folder counts once its fit.json is there, which is written last."""

    def __init__(self, workspace: Path, address: str) -> None:
        self.folder = workspace / "outbox" / digest(address)[:16]

    def put(self, run_id: str, process: str, description: RunDescription, contents: RunContents) -> None:
        """Keep a fit. `process` names the command that will try to send it."""
        for name, content in contents.artifacts.items():
            write_whole(self.folder / run_id / "artifacts" / name, content)
        values = {"metrics": contents.metrics, "curves": contents.curves, "tags": contents.tags}
        document = {"process": process, "description": as_json_value(vars(description)), "computed": values}
        write_whole(self.folder / run_id / "fit.json", json.dumps(document))

    def remove(self, run_id: str) -> None:
        (self.folder / run_id / "fit.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder / run_id, ignore_errors=True)

    def left_behind(self, live_processes: set[str]) -> Iterator[WaitingFit]:
        """The fits of commands that have ended."""
        for path in sorted(self.folder.glob("*/fit.json")):
            document = json.loads(path.read_bytes())
            if document["process"] in live_processes:
                continue
            artifacts = {file.name: file.read_bytes() for file in (path.parent / "artifacts").iterdir()}
            contents = RunContents(**document["computed"], artifacts=artifacts)
            yield WaitingFit(path.parent.name, RunDescription(**document["description"]), contents)
