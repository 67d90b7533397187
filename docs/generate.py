"""Write the pages that come from the code: the metrics and the reference. `make docs` runs this."""

import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

import bench
from bench.commands import COMMANDS
from bench.config.composer import Composer
from bench.config.config_files import default_choices
from bench.metrics.conventions import BY_NAME
from bench.metrics.registry import CONVENTION_SOURCES, all_metrics
from bench.online import results as ab_results
from bench.online.offpolicy import results as offpolicy_results
from bench.papers.cells import Cell
from bench.papers.order import Order
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSettings
from bench.studies import comparison
from bench.support.locations import CONF, config_names
from bench.support.yaml_files import load_yaml

DOCS = Path(__file__).parent
TEMPLATES = DOCS / "templates"
_KEY_LINE = re.compile(r"(?P<indent> *)(?P<name>[a-z]\w*):(?P<default>.*?)(?: +# (?P<meaning>.*))?")
_NOT_FOR_USERS = ("defaults", "name", "reader", "optional")
_RECORDS = {
    "compare": {
        "results": comparison.Estimate,
        "tests": comparison.PairedTest,
        "breakdowns": comparison.Breakdown,
        "segments": comparison.SegmentEstimate,
        "segment_tests": comparison.SegmentTest,
        "gaps": comparison.Gap,
        "windows": comparison.WindowEstimate,
        "leaders": comparison.Leader,
        "gate": comparison.GateCheck,
        "algorithms": comparison.ComparedModel,
    },
    "reproduce": {"cells": Cell, "orders": Order},
    "abtest": {"lifts": ab_results.Lift},
    "offpolicy": {
        "estimates": offpolicy_results.PolicyEstimate,
        "tests": offpolicy_results.PolicyTest,
        "diagnostics": offpolicy_results.Diagnostics,
    },
}


class Key(NamedTuple):
    name: str
    default: str
    meaning: str


def _own_keys(path: Path) -> dict[str, Key]:
    """A config's keys with the comments beside them. A nested key takes the place of its parent."""
    keys, parent = {}, ""
    for line in filter(None, map(_KEY_LINE.fullmatch, path.read_text().splitlines())):
        if not line["indent"]:
            parent = line["name"]
        name = f"{parent}.{line['name']}" if line["indent"] else parent
        if line["default"].strip() and parent not in _NOT_FOR_USERS:
            keys[name] = Key(name, line["default"].strip(), line["meaning"] or "")
    return keys


def keys_of(config: str, leaves_out: tuple[str, ...] = ()) -> list[Key]:
    """Those of conf/CONFIG.yaml and of the configs that it includes, but for those in `leaves_out`."""
    path = CONF / f"{config}.yaml"
    keys = _own_keys(path)
    for part in load_yaml(path).get("defaults", []):
        if isinstance(part, str) and part not in ("_self_", *leaves_out):
            for key in keys_of(str(Path(config).parent / part.partition("@")[0]), leaves_out):
                own = keys.get(key.name, key)
                keys[key.name] = own._replace(meaning=own.meaning or key.meaning)
    return list(keys.values())


def summary_of(config: str) -> str:
    return (CONF / f"{config}.yaml").read_text().partition("\n")[0].removeprefix("# ").rstrip(".")


def _entries(docstring: str, heading: str) -> dict[str, str]:
    """The names under a heading of a docstring, such as Args, each with its text."""
    block = docstring.partition(f"{heading}:\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^ {4}(\w[\w, ]*): (.*(?:\n {8}.*)*)", block, re.MULTILINE)
    return {name: " ".join(text.split()) for names, text in entries for name in names.split(", ")}


def _algorithm(name: str) -> dict[str, Any]:
    config = Composer().group("algorithm", name)
    of_the_classes: dict[str, str] = {}
    # It needs an extra, and has the settings of sar.
    stated = ModelSettings.of(Composer().group("algorithm", name.removesuffix("_recommenders")))
    for base in reversed(resolve_model(stated).load_class().__mro__):
        of_the_classes |= _entries(inspect.getdoc(base) or "", "Attributes")
    keys = [key for key in keys_of(f"algorithm/{name}") if key.name in config]
    explained = [key._replace(meaning=of_the_classes.get(key.name) or key.meaning) for key in keys]
    return {"name": name, "settings": explained, "space": config.get("_search_space_", {})}


def _function(name: str) -> dict[str, Any]:
    docstring = inspect.getdoc(getattr(bench, name)) or ""
    return {
        "name": name,
        "text": re.split(r"\n\n(?:Args|Returns|Raises):\n", docstring)[0],
        "arguments": _entries(docstring, "Args"),
        "notes": {
            heading: " ".join(text.split())
            for heading, text in re.findall(r"^(Returns|Raises):\n((?: .*\n?)+)", docstring, re.MULTILINE)
        },
    }


def _class(name: str) -> dict[str, Any]:
    result = getattr(bench, name)
    properties = inspect.getmembers(result, lambda member: isinstance(member, property | cached_property))
    return {
        "name": name,
        "text": inspect.getdoc(result),
        "fields": [field.name for field in fields(result) if field.name[0] != "_"] if is_dataclass(result) else [],
        "properties": {name: inspect.getdoc(member) for name, member in properties if name[0] != "_"},
    }


def _columns() -> dict[str, dict[str, dict[str, str]]]:
    """By command and table, each column's meaning. A column that columns.yaml does not explain is an error."""
    meanings = load_yaml(TEMPLATES / "columns.yaml")
    columns: dict[str, dict[str, dict[str, str]]] = {command: {} for command in _RECORDS}
    for command, records in _RECORDS.items():
        for table, record in records.items():
            names = [field.name for field in fields(record)] if is_dataclass(record) else record.model_fields
            known = meanings["shared"] | meanings.get(f"{command}.{table}", {})
            columns[command][table] = {name: known[name] for name in names}
    return columns


def _in_a_cell(text: str) -> str:
    """As a sentence, and safe within a Markdown table."""
    text = " ".join(text.split()).replace("|", "\\|").replace("*", "\\*")
    return re.sub(r"\[[^\]`]*\]|\{[^`]*\}", r"`\g<0>`", text).rstrip(".")


def pages() -> dict[Path, str]:
    """The text that each generated page should have."""
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES), trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    templates.filters["cell"] = _in_a_cell
    templates.globals |= {"keys_of": keys_of, "summary_of": summary_of, "names_in": config_names}
    public = {name: getattr(bench, name) for name in bench.__all__}
    values = {
        "metrics.md": {"metrics": all_metrics().values(), "conventions": BY_NAME, "sources": CONVENTION_SOURCES},
        "reference/commands.md": {"commands": COMMANDS, "groups_of": default_choices},
        "reference/choices.md": {},
        "reference/algorithms.md": {"algorithms": list(map(_algorithm, config_names("algorithm")))},
        "reference/python.md": {
            "functions": [_function(name) for name, member in public.items() if inspect.isfunction(member)],
            "classes": [_class(name) for name, member in public.items() if inspect.isclass(member)],
        },
        "reference/columns.md": {"columns": _columns()},
    }
    return {DOCS / page: templates.get_template(f"{Path(page).name}.jinja").render(values[page]) for page in values}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
