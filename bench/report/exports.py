"""The page's tables and plots as files for a paper, named after their titles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from bench.report.drawing import as_image
from bench.report.latex import as_latex
from bench.report.latex_comparison import LatexOptions, comparison_table
from bench.report.sections.section import Section

_LONGEST_STEM = 70


def _stem(title: str, taken: set[str]) -> str:
    """The title's words, joined by hyphens, and numbered if another has them. It is added to `taken`."""
    words = re.sub(r"[\W_]+", "-", title.lower()).strip("-")
    if len(words.encode()) > _LONGEST_STEM:  # file systems count bytes
        words = words.encode()[:_LONGEST_STEM].decode(errors="ignore").rsplit("-", 1)[0]
    candidates = (words if number == 1 else f"{words}-{number}" for number in count(1))
    stem = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(stem)
    return stem


def _latex_files(section: Section, stem: str, options: LatexOptions) -> Iterator[tuple[str, bytes]]:
    if section.grids:
        yield f"{stem}.tex", "\n".join(map(as_latex, [*section.grids, *section.folded])).encode()
    if section.comparison and options.fit(section.comparison):
        run_id = section.name.rpartition("-")[2]
        yield f"{stem}-table.tex", comparison_table(section.comparison, options, run_id).encode()


def _image_files(section: Section, stem: str, format: str) -> Iterator[tuple[str, bytes]]:
    of_sets = [plot for plot_set in section.plot_sets for plot in plot_set.make()]
    taken: set[str] = set()
    for plot in [*section.plots, *of_sets]:
        yield f"{stem}--{_stem(plot.title.partition(', with ')[0], taken)}.{format}", as_image(plot, format)


def exported_files(sections: Sequence[Section], formats: Iterable[str], options: LatexOptions) -> dict[str, bytes]:
    """Files by their names. The format `latex` gives the tables, and `svg` and `pdf` the plots."""
    taken: set[str] = set()
    stems = [_stem(section.stem or section.title, taken) for section in sections]
    files: dict[str, bytes] = {}
    for format in formats:
        for section, stem in zip(sections, stems, strict=True):
            its_files = (
                _latex_files(section, stem, options) if format == "latex" else _image_files(section, stem, format)
            )
            files.update(its_files)
    return files
