"""Matching the names in a table's study to those that its printed rows use."""

from collections.abc import Callable, Collection, Sequence

from bench.papers.paper import PaperTable
from bench.studies.settings import StudySettings
from bench.support.labels import short_label
from bench.support.messages import say

_UNNAMED_DATASET = "file"


def _renamed(ours: Sequence[str], printed: Collection[str], is_alike: Callable[[str, str], bool]) -> dict[str, str]:
    """For each of our names that no row has, the one printed name that is alike and has no other owner."""
    unprinted = [name for name in ours if name not in printed]
    pairs = [(name, other) for name in unprinted for other in printed if other not in ours and is_alike(name, other)]
    names, others = [name for name, _ in pairs], [other for _, other in pairs]
    return {name: other for name, other in pairs if names.count(name) == others.count(other) == 1}


def _is_the_same_model(label: str, subject: str) -> bool:
    return short_label(label).casefold() == subject.casefold()


def _is_the_same_dataset(title: str, printed: str) -> bool:
    return title.casefold() in (printed.casefold(), _UNNAMED_DATASET)


def as_printed(settings: StudySettings, table: PaperTable) -> StudySettings:
    """With the rows' spelling for a name that differs only in letter case or by a plug-in's path.

    Files without a label take the name of the one printed data set that is left.
    """
    subjects, datasets = {cell.subject for cell in table.cells}, {cell.dataset for cell in table.cells}
    labels = _renamed([model.label for model in settings.algorithms], subjects, _is_the_same_model)
    titles = _renamed([source.title for source in settings.datasets], datasets, _is_the_same_dataset)
    for ours, printed in (*labels.items(), *titles.items()):
        say(f"Table {table.name}: {short_label(ours)} is taken for the printed {printed}. A label overrules that.")
    algorithms = [
        model.but(
            label=labels.get(model.label, model.label),
            settings_from=labels.get(model.settings_from or "", model.settings_from),
        )
        for model in settings.algorithms
    ]
    return settings.but(
        algorithms=tuple(algorithms),
        datasets=tuple(source.but(label=titles.get(source.title, source.label)) for source in settings.datasets),
        own_protocols={titles.get(title, title): protocol for title, protocol in settings.own_protocols.items()},
    )
