"""Running a command on its configs, and printing the results."""

import json
from argparse import Namespace

import yaml

from bench.commands import module_of
from bench.config.composer import Composer
from bench.config.overrides import parse_overrides
from bench.plugins.processes import shared_processes
from bench.report.result import Result
from bench.support.messages import complain


def invoke(name: str, options: Namespace) -> int:
    """Run the command with the parsed options, and return its exit status."""
    composer = Composer.over(options.config_dir)
    configs = [composer.command(name, run) for run in parse_overrides(options.overrides, options.multirun)]
    if options.cfg:
        print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
        return 0
    command = module_of(name)
    sweep = [command.settings_of(config, composer) for config in configs]
    with shared_processes():
        returned = (
            command.execute_sweep(sweep) if hasattr(command, "execute_sweep") else list(map(command.execute, sweep))
        )
    results: list[Result] = [result for result in returned if result is not None]  # `ui` prints for itself
    if configs[0]["format"] == "json" and results:
        documents = [result.to_dict() for result in results]
        print(json.dumps(documents if options.multirun else documents[0], indent=1))
    else:
        print("\n".join(text for text in map(str, results) if text), end="")
    failures = [failure for result in results if (failure := result._failure())]
    for failure in failures:
        complain(failure)
    return 1 if failures else 0
