"""A command's keys, read from its config files with their comments."""

import re
from textwrap import fill, indent

from bench.support.locations import CONF, config_names

_GROUP_WITH_DEFAULT = re.compile(r"- (\w+): (\S+)")
_SHARED_PART = re.compile(r"- ([\w/]*_\w+)(?:@_here_)?\n")


def keys_help(command: str) -> str:
    """The command's config groups with their choices, and its other keys with their defaults."""
    lines = []
    groups = _GROUP_WITH_DEFAULT.findall((CONF / f"{command}.yaml").read_text())
    if groups:
        lines.append("config groups (set a choice's own keys as GROUP.KEY=VALUE; --cfg job shows them):")
        for group, default in groups:
            choices = f"{group}={default}, of: {', '.join(config_names(group))}"
            lines.append(fill(choices, 100, initial_indent="  ", subsequent_indent="      "))
        lines.append("")
    lines += ["keys and their defaults:", indent(_keys(command), "  ")]
    return "\n".join(lines)


def _keys(config_name: str) -> str:
    """A config's lines after its list of defaults, followed by those of the shared parts in that list."""
    defaults, _, keys = (CONF / f"{config_name}.yaml").read_text().rpartition("  - _self_\n")
    for part in _SHARED_PART.findall(defaults):
        if (CONF / f"{part}.yaml").exists():
            keys += _keys(part)
    return keys
