"""Running a command on its configs, and printing the results."""

import json
from argparse import Namespace

import yaml

from bench.commands import module_of
from bench.config.composer import Composer
from bench.config.overrides import Config, parse_overrides
from bench.plugins.processes import shared_processes
from bench.report.result import Result
from bench.support.messages import complain
from bench.tracking import service


def invoke(command: str, options: Namespace) -> int:
    """Run the command with the parsed options, and return its exit status."""
    composer = Composer.over(options.config_dir)
    runs = parse_overrides(options.overrides, options.multirun)
    configs = [composer.command(command, assignments) for assignments in runs]
    if options.cfg:
        print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
        return 0
    service.expect(configs[0].get("workspace"))
    results = _execute(command, configs, composer)
    if configs[0]["format"] == "json" and results:
        documents = [result.to_dict() for result in results]
        print(json.dumps(documents if options.multirun else documents[0], indent=1))
    else:
        print("\n".join(text for text in map(str, results) if text), end="")
    status = 0
    for result in results:
        failure = result._failure()
        if failure:
            complain(failure)
            status = 1
    return status


def _execute(command: str, configs: list[Config], composer: Composer) -> list[Result]:
    module = module_of(command)
    sweep = [module.settings_of(config, composer) for config in configs]
    with shared_processes():
        if hasattr(module, "execute_sweep"):
            results = module.execute_sweep(sweep)
        else:
            results = [module.execute(settings) for settings in sweep]
    return [result for result in results if result is not None]  # `ui` prints for itself
