"""A command's keys, read from its config files with their comments."""

import re
from textwrap import fill, indent

from bench.support.locations import CONF, config_names


def _keys(name: str) -> str:
    head, _, own = (CONF / f"{name}.yaml").read_text().rpartition("  - _self_\n")
    shared = re.findall(r"- ([\w/]*_\w+)(?:@_here_)?\n", head)
    return own + "".join(_keys(part) for part in shared if (CONF / f"{part}.yaml").exists())


def keys_help(command: str) -> str:
    groups = re.findall(r"- (\w+): (\S+)", (CONF / f"{command}.yaml").read_text())
    lines = [
        fill(
            f"{group}={default}, of: {', '.join(config_names(group))}",
            100,
            initial_indent="  ",
            subsequent_indent="      ",
        )
        for group, default in groups
    ]
    heading = "config groups (set a choice's own keys as GROUP.KEY=VALUE; --cfg job shows them):"
    return "\n".join(
        [*([heading, *lines, ""] if lines else []), "keys and their defaults:", indent(_keys(command), "  ")]
    )
