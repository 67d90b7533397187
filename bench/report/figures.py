"""The page's images, which are kept in a folder so that a new report reads and draws only what has changed."""

import base64
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench.report.drawing import Plot, PlotSet, as_image
from bench.report.sections.section import Section
from bench.support.atomic import write_whole
from bench.support.version import VERSION


class Figure(NamedTuple):
    """`url` holds the whole image."""

    title: str
    url: str


def _figure(title: str, image: bytes) -> Figure:
    return Figure(title, "data:image/svg+xml;base64," + base64.b64encode(image).decode())


class Figures:
    """With `rereads`, every plot's data comes from the store again, which shows what users have deleted there."""

    def __init__(self, folder: Path, rereads: bool) -> None:
        self._folder, self._rereads = folder, rereads
        self._used: set[Path] = set()

    def _file(self, key: str, suffix: str) -> Path:
        path = self._folder / f"{VERSION}-{key[:32]}{suffix}"
        self._used.add(path)
        return path

    def _of_plot(self, plot: Plot) -> Figure:
        path = self._file(plot.digest, ".svg")
        try:
            image = path.read_bytes()
        except OSError:
            image = as_image(plot, "svg", titled=False)
            write_whole(path, image)
        return _figure(plot.title, image)

    def _of_set(self, plot_set: PlotSet) -> list[Figure]:
        index = self._file(plot_set.key, ".json")
        if not self._rereads:
            with suppress(OSError, ValueError):
                listed = json.loads(index.read_bytes())
                return [_figure(title, self._file(key, ".svg").read_bytes()) for title, key in listed]
        plots = plot_set.make()
        write_whole(index, json.dumps([[plot.title, plot.digest] for plot in plots]))
        return list(map(self._of_plot, plots))

    def of(self, section: Section) -> list[Figure]:
        of_sets = [figure for plot_set in section.plot_sets for figure in self._of_set(plot_set)]
        return [*map(self._of_plot, section.plots), *of_sets]

    def remove_unused(self) -> None:
        for path in set(self._folder.glob("[!.]*")) - self._used:
            path.unlink(missing_ok=True)
