"""Write the report from MLflow alone. Nothing is trained or fetched."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from bench.atomic import write_whole
from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Output, typed
from bench.jobs.result import Result, call
from bench.report.page import Page
from bench.spec import as_list
from bench.tracking.store import Store, open_store


class ReportSettings(Output):
    export: Annotated[tuple[Literal["latex", "svg", "pdf"], ...], BeforeValidator(as_list)]


@dataclass(frozen=True, repr=False)
class Report(Result):
    path: Path
    exports: list[Path]

    def _document(self) -> dict[str, Any]:
        return {"path": self.path, "exports": self.exports}

    def __str__(self) -> str:
        exported = f"{len(self.exports)} files exported to {self.exports[0].parent}\n" if self.exports else ""
        return f"Report: {self.path}\n{exported}"


def write_page(store: Store, export: Iterable[str] = ()) -> Report:
    page, folder = Page(store), store.workspace.folder
    exports = [write_whole(folder / "export" / name, content) for name, content in page.exports(export)]
    return Report(write_whole(folder / "report.html", page.html()), exports)


def build_report(config: Settings, composer: Composer) -> Report:
    settings = typed(ReportSettings, config)
    with open_store(settings.workspace, create=False) as store:
        return write_page(store, settings.export)


def write_report(*overrides: str, **options: Any) -> Report:
    """Write report.html into the workspace: `write_report(export=["latex", "pdf"]).path`."""
    return call("report", build_report, overrides, options)
