"""Writing the report, the papers' tables and the exports into the workspace, from MLflow alone."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench.papers.stored import JudgedPaper
from bench.report.exports import exported_files
from bench.report.figures import Figures
from bench.report.grid import as_csv, as_markdown, records_as_csv
from bench.report.kinds import all_sections
from bench.report.latex_comparison import LatexOptions
from bench.report.page import page_html
from bench.report.paper_tables import paper_grid
from bench.report.plots import attach_run_plots
from bench.report.result import Result
from bench.report.sections.reported_runs import ReportedRuns
from bench.support.atomic import write_whole
from bench.support.documents import as_json_value
from bench.support.errors import InputError
from bench.tracking.store import Store

DEFAULT_UI = "http://127.0.0.1:5000"
UI_PORT_FILE = ".ui"
_RUNS_WITH_IMAGES = 10


@dataclass(frozen=True, repr=False)
class Report(Result):
    """The path of the HTML page, and those of the exported tables and plots."""

    path: Path
    exports: list[Path]

    def _document(self) -> dict[str, Any]:
        return {"path": self.path, "exports": self.exports}

    def __str__(self) -> str:
        exported = f"{len(self.exports)} files exported to {self.exports[0].parent}\n" if self.exports else ""
        return f"Report: {self.path}\n{exported}"


def tables_folder(workspace: Path, paper: str, is_default: bool) -> Path:
    """Where a paper's tables are written."""
    return workspace / "tables" / ("" if is_default else paper)


def _replace_files(folder: Path, files: Mapping[str, str | bytes], suffixes: tuple[str, ...]) -> list[Path]:
    """Write the files. Those that an earlier call wrote, with these suffixes, go if they are no longer among them."""
    listing = folder / ".written.json"
    before = set(json.loads(listing.read_bytes())) if listing.exists() else set()
    stale = {name for name in before - files.keys() if name.endswith(suffixes) and ".." not in Path(name).parts}
    for name in stale:
        (folder / name.lstrip("/")).unlink(missing_ok=True)
    if files or before:
        write_whole(listing, json.dumps(sorted(before - stale | files.keys())))
    return [write_whole(folder / name, content) for name, content in files.items()]


def _write_tables(workspace: Path, papers: list[JudgedPaper]) -> None:
    """Each paper's tables hold all its runs in the store, whichever were asked for last."""
    files: dict[str, str | bytes] = {}
    for judged in papers:
        folder = tables_folder(Path(), judged.paper.name, judged.is_default).relative_to("tables")
        for table in judged.tables:
            grid = paper_grid(table)
            files[f"{folder / table.printed.stem}.md"] = as_markdown(grid)
            files[f"{folder / table.printed.stem}.csv"] = as_csv(grid)
        cells = [asdict(cell) for table in judged.tables for cell in table.cells.values() if cell.published is not None]
        files[str(folder / "cells.csv")] = records_as_csv(as_json_value(cells))
    _replace_files(workspace / "tables", files, (".md", ".csv"))


def _ui_address(store: Store) -> str:
    """A tracking server's own, or else where the UI was started last."""
    if store.is_server:
        return store.address
    path = store.workspace.folder / UI_PORT_FILE
    port = path.read_text() if path.exists() else ""
    return f"http://127.0.0.1:{port}" if port.isdecimal() else DEFAULT_UI


def write_report(
    store: Store, export: Sequence[str] = (), table: LatexOptions | None = None, anew: bool = False
) -> Report:
    """Write report.html and the papers' tables anew.

    Args:
        export: the formats, of latex, svg and pdf, in which tables and plots also go into the folder `export`.
        table: how a comparison's table is set in LaTeX.
        anew: read every plot's data again. The latest single runs also get their plots as artifacts, for MLflow's UI.
    """
    folder = store.workspace.folder
    runs = ReportedRuns(store, _ui_address(store))
    sections = all_sections(runs)
    table = table or LatexOptions()
    exports = exported_files(sections, export, table)
    if table != LatexOptions() and not any(name.endswith("-table.tex") for name in exports):
        raise InputError(
            "The keys of table need export=[latex], and a comparison that has those metrics and that model."
        )
    _write_tables(folder, runs.papers)
    suffixes = tuple(".tex" if format == "latex" else f".{format}" for format in export)
    exported = _replace_files(folder / "export", exports, suffixes) if export else []
    if anew:
        attach_run_plots(store, runs.of_command("run")[:_RUNS_WITH_IMAGES])
    page = page_html(runs, sections, Figures(folder / ".plots", rereads=anew))
    return Report(write_whole(folder / "report.html", page), exported)
