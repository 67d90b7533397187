"""Running a command's job on its configs, and printing the results."""

import json
from argparse import Namespace
from importlib import import_module

import yaml

from bench.cli.commands import COMMANDS
from bench.config.composer import Composer
from bench.config.overrides import parse_overrides
from bench.messages import complain
from bench.plugins.processes import shared_processes


def invoke(name: str, options: Namespace) -> int:
    """Return the exit status."""
    command, composer = COMMANDS[name], Composer.over(options.config_dir)
    configs = [composer.command(name, own) for own in parse_overrides(options.overrides, options.multirun)]
    if options.cfg:
        print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
        return 0
    module, _, function = command.job.partition(":")
    job = getattr(import_module(f"bench.jobs.{module}"), function)
    with shared_processes():
        results = job(configs, composer) if command.sweeps else [job(config, composer) for config in configs]
    results = [result for result in results if result]
    if configs[0]["format"] == "json" and results:
        documents = [result.to_dict() for result in results]
        print(json.dumps(documents if options.multirun else documents[0], indent=1))
    else:
        print("\n".join(filter(None, map(str, results))), end="")
    failures = [failure for result in results if (failure := result._failure())]
    for failure in failures:
        complain(failure)
    return int(bool(failures))
