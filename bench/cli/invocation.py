"""What a command was asked, and how its results are printed."""

import json
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import yaml

from bench.config.composer import Composer
from bench.config.overrides import Settings, parse_overrides
from bench.messages import say

if TYPE_CHECKING:
    from bench.jobs.result import Result


@dataclass(frozen=True)
class Invocation:
    """`configs` has one composed config, or one for each run of a sweep."""

    composer: Composer
    configs: list[Settings]
    is_sweep: bool

    @classmethod
    def of(cls, command: str, options: Namespace) -> "Invocation":
        composer, sweep = (
            Composer.over(options.config_dir),
            parse_overrides(options.overrides, options.multirun),
        )
        return cls(composer, [composer.command(command, settings) for settings in sweep], options.multirun)

    def print_configs(self) -> None:
        print(yaml.safe_dump_all(self.configs, sort_keys=False, allow_unicode=True), end="")

    def each(self, job: Callable[[Settings, Composer], "Result"]) -> int:
        return self.show([job(config, self.composer) for config in self.configs])

    def show(self, results: Sequence["Result"]) -> int:
        """Print the results, and return the exit status."""
        if self.configs[0]["format"] == "json":
            documents = [result.to_dict() for result in results]
            print(json.dumps(documents if self.is_sweep else documents[0], indent=1))
        else:
            print("\n".join(filter(None, map(str, results))), end="")
        failures = [failure for result in results if (failure := result._failure())]
        for failure in failures:
            say(f"Error: {failure}")
        return int(bool(failures))
