"""The entry point. It imports a command's code only when that command runs, so that help is instant."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from itertools import zip_longest
from typing import NoReturn

from bench.commands import COMMANDS
from bench.support.cores import cores
from bench.support.errors import InputError, RunError, unknown
from bench.support.messages import complain, say
from bench.support.version import VERSION

# Exit statuses
_FAILED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _overview() -> str:
    commands = "\n".join(f"  {name:<11} {command.summary}" for name, command in COMMANDS.items())
    return (
        "usage: recsys-bench COMMAND [key=value ...]\n\nA benchmark harness for recommender systems.\n\n"
        f"commands:\n{commands}\n\n`recsys-bench COMMAND --help` shows a command's keys."
    )


def _parser(command: str) -> _Parser:
    parser = _Parser(
        f"recsys-bench {command}", description=COMMANDS[command].summary, add_help=False, allow_abbrev=False
    )
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="Hydra overrides; quote any with brackets")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination of key=a,b values")
    parser.add_argument("-c", "--cfg", choices=["job", "all"], help="print the composed config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)  # --cfg always resolves
    parser.add_argument("-cd", "--config-dir", action="append", metavar="DIR", help="a folder of your own configs")
    return parser


def _parse(parser: _Parser, arguments: list[str]) -> argparse.Namespace:
    spelled_out = []
    for argument, following in zip_longest(arguments, arguments[1:]):
        # A bare --cfg must not take the override after it for its value.
        is_bare_cfg = argument in ("-c", "--cfg") and following not in ("job", "all", "hydra")
        spelled_out.append("--cfg=job" if is_bare_cfg else argument)
    options, unknown_options = parser.parse_known_intermixed_args(spelled_out)
    if unknown_options:
        option = unknown_options[0]
        key = option.lstrip("-").partition("=")[0]
        parser.error(f"Unknown option {option}. Settings are written as key=value, as in {key}=VALUE")
    return options


def _dispatch(arguments: Sequence[str], owns_process: bool) -> int:
    command, *rest = arguments or ["--help"]
    if command == "--version":
        print(f"recsys-bench {VERSION}")
        return 0
    if command in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if command not in COMMANDS:
        raise unknown("command", command, COMMANDS)
    parser = _parser(command)
    options = _parse(parser, rest)
    if options.help:
        from bench.cli.help import keys_help

        print(parser.format_help(), keys_help(command), sep="\n")
        return 0
    if owns_process and COMMANDS[command].stores and not options.cfg and cores() > 1 and os.name == "posix":
        from bench.tracking import service

        service.start()  # it imports MLflow on another core while we import the rest
    from bench.cli.invocation import invoke

    return invoke(command, options)


def main(arguments: Sequence[str], owns_process: bool = False) -> int:
    """Run a command, and return its exit status.

    Args:
        arguments: the command's name, and then its options and overrides.
        owns_process: the process runs this command and nothing else, so it may hand the store to a second one.
    """
    try:
        return _dispatch(arguments, owns_process)
    except (InputError, RunError) as error:
        complain(str(error))
        return _BAD_INPUT if isinstance(error, InputError) else _FAILED
    except KeyboardInterrupt:
        say("\nInterrupted. Finished runs are kept, and the same command goes on from them.")
        return _INTERRUPTED


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def console() -> NoReturn:
    """The program `recsys-bench`."""
    signal.signal(signal.SIGTERM, _interrupt)
    # Results keep the real standard output. What a C library or a worker prints goes to standard error.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    gc.set_threshold(50_000)  # importing MLflow and torch would otherwise set off many full collections
    try:
        status = main(sys.argv[1:], owns_process=True)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _FAILED
    gc.freeze()  # so that exiting does not collect what is about to go anyway
    sys.exit(status)
