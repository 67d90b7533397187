"""Finished fits that wait on disk until a remote store has them."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.fitting.task import RunContents
from bench.support.atomic import write_whole
from bench.support.digest import digest
from bench.support.documents import as_json_value
from bench.tracking.records import RunDescription


class Outbox:
    """Each store has its own. A fit's folder counts once its fit.json is there, which is written last."""

    def __init__(self, workspace: Path, address: str) -> None:
        self.folder = workspace / "outbox" / digest(address)[:16]

    def put(self, run_id: str, process: str, description: RunDescription, computed: RunContents) -> None:
        for name, content in computed.artifacts.items():
            write_whole(self.folder / run_id / "artifacts" / name, content)
        values = {"metrics": computed.metrics, "curves": computed.curves, "tags": computed.tags}
        entry = {"process": process, "description": as_json_value(vars(description)), "computed": values}
        write_whole(self.folder / run_id / "fit.json", json.dumps(entry))

    def remove(self, run_id: str) -> None:
        (self.folder / run_id / "fit.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder / run_id, ignore_errors=True)

    def left_behind(self, live: set[str]) -> Iterator[tuple[str, RunDescription, RunContents]]:
        for path in sorted(self.folder.glob("*/fit.json")):
            entry = json.loads(path.read_bytes())
            if entry["process"] not in live:
                artifacts = {file.name: file.read_bytes() for file in (path.parent / "artifacts").iterdir()}
                yield (
                    path.parent.name,
                    RunDescription(**entry["description"]),
                    RunContents(**entry["computed"], artifacts=artifacts),
                )
