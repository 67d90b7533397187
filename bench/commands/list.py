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
    first = path.read_text(encoding="utf-8").partition("\n")[0]
    return first.removeprefix("#").strip() if first.startswith("#") else ""


@dataclass(frozen=True, repr=False)
class Listing(Result):
    _sections: dict[str, dict[str, str]]
    _libraries: dict[str, list[str]]

    def _document(self) -> dict[str, Any]:
        metrics = {name: asdict(own) for name, own in all_metrics().items()}
        return self._sections | {"libraries": self._libraries, "metrics": metrics}

    def __str__(self) -> str:
        sections = self._sections | {
            "other libraries' models, as algorithm=MODULE:CLASS": {
                name: ", ".join(own) for name, own in self._libraries.items()
            }
        }
        for metric in all_metrics().values():
            direction = "" if metric.better == "neither" else f"; {metric.better} is better"
            family = sections.setdefault(f"{metric.family.replace('_', ' ')} metrics", {})
            family[metric.title] = f"{metric.formula} ({metric.range}{direction})"
        lines = []
        for title, entries in sections.items():
            rows = [
                fill(own or "-", 110, initial_indent=f"  {name:<27} ", subsequent_indent=" " * 30)
                for name, own in entries.items()
            ]
            lines += [f"{title}:", *rows, ""]
        return "\n".join(lines) + "\n"


def settings_of(config: Config, composer: Composer) -> tuple[Path, ...]:
    """Only the user's config folders. It checks its keys itself, as typed settings would be slow to import."""
    for key in config.keys() - {"format", "workspace", "experiment_prefix"}:
        raise unknown("key", key, ["format"])
    if config.get("format") not in ("text", "json"):
        raise unknown("format:", config.get("format"), ("text", "json"))
    return composer.folders


def execute(config_folders: tuple[Path, ...]) -> Listing:
    sections = {
        title: {
            name: _summary(folder / group / f"{name}.yaml")
            for folder in (CONF, *config_folders)
            for name in config_names(group, folder)
        }
        for title, group in _GROUPS.items()
    }
    libraries = yaml.safe_load((PACKAGE / "algorithms/libraries/working.yaml").read_bytes())
    return Listing(sections | {"conventions": CONVENTION_SOURCES}, libraries)
