"""What can be named in a command. It reads only configs and the registry, and so answers at once."""

from dataclasses import asdict, dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

import yaml

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.metrics.registry import CONVENTION_SOURCES, all_metrics
from bench.report.result import Result
from bench.support.errors import unknown
from bench.support.locations import CONF, PACKAGE, config_names

_GROUPS = {
    "papers": "paper",
    "datasets": "dataset",
    "splits": "split",
    "candidates": "candidates",
    "algorithms": "algorithm",
    "suites": "metrics",
    "executors": "executor",
}


def _summary(path: Path) -> str:
    """The comment on a config's first line."""
    first = path.read_text(encoding="utf-8").partition("\n")[0]
    return first.removeprefix("#").strip() if first.startswith("#") else ""


@dataclass(frozen=True, repr=False)
class Listing(Result):
    """Each name with its summary, by section, and the classes of each library that are known to work."""

    _sections: dict[str, dict[str, str]]
    _libraries: dict[str, list[str]]

    def _document(self) -> dict[str, Any]:
        metrics = {name: asdict(metric) for name, metric in all_metrics().items()}
        return self._sections | {"libraries": self._libraries, "metrics": metrics}

    def __str__(self) -> str:
        libraries = {module: ", ".join(classes) for module, classes in self._libraries.items()}
        sections = self._sections | {"other libraries' models, as algorithm=MODULE:CLASS": libraries}
        for metric in all_metrics().values():
            direction = "" if metric.better == "neither" else f"; {metric.better} is better"
            family = sections.setdefault(f"{metric.family.replace('_', ' ')} metrics", {})
            family[metric.title] = f"{metric.formula} ({metric.range}{direction})"
        lines = []
        for title, summaries in sections.items():
            rows = [
                fill(summary or "-", 110, initial_indent=f"  {name:<27} ", subsequent_indent=" " * 30)
                for name, summary in summaries.items()
            ]
            lines += [f"{title}:", *rows, ""]
        return "\n".join(lines) + "\n"


def settings_of(config: Config, composer: Composer) -> tuple[Path, ...]:
    """Only the user's config folders. It checks its keys itself, as typed settings would be slow to import."""
    unknown_keys = [key for key in config if key not in ("format", "workspace", "experiment_prefix")]
    if unknown_keys:
        raise unknown("key", unknown_keys[0], ["format"])
    if config.get("format") not in ("text", "json"):
        raise unknown("format:", config.get("format"), ("text", "json"))
    return composer.folders


def _summaries(group: str, config_folders: tuple[Path, ...]) -> dict[str, str]:
    """Of the built-in configs of a group, and then of the user's."""
    return {
        name: _summary(folder / group / f"{name}.yaml")
        for folder in (CONF, *config_folders)
        for name in config_names(group, folder)
    }


def execute(config_folders: tuple[Path, ...]) -> Listing:
    sections = {title: _summaries(group, config_folders) for title, group in _GROUPS.items()}
    libraries = yaml.safe_load((PACKAGE / "algorithms/libraries/working.yaml").read_bytes())
    return Listing(sections | {"conventions": CONVENTION_SOURCES}, libraries)
