"""The entry point. It imports a command's code only when that command runs, so that help is instant."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from bench.commands import COMMANDS
from bench.support.cores import cores
from bench.support.errors import InputError, RunError, unknown
from bench.support.messages import complain, say
from bench.support.version import VERSION

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _overview() -> str:
    commands = "\n".join(f"  {name:<11} {own.summary}" for name, own in COMMANDS.items())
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


def _dispatch(arguments: Sequence[str], owns_process: bool) -> int:
    command, *rest = arguments or ["--help"]
    if command in ("-h", "--help", "help", "--version"):
        print(f"recsys-bench {VERSION}" if command == "--version" else _overview())
        return 0
    if command not in COMMANDS:
        raise unknown("command", command, COMMANDS)
    for place in [place for place, argument in enumerate(rest) if argument in ("-c", "--cfg")]:
        if rest[place + 1 : place + 2] not in (["job"], ["all"], ["hydra"]):
            rest[place] = "--cfg=job"
    parser = _parser(command)
    options, others = parser.parse_known_intermixed_args(rest)
    if others:
        key = others[0].lstrip("-").partition("=")[0]
        parser.error(f"Unknown option {others[0]}. Settings are written as key=value, as in {key}=VALUE")
    if options.help:
        from bench.cli.help import keys_help

        print(parser.format_help(), keys_help(command), sep="\n")
        return 0
    if owns_process and COMMANDS[command].stores and not options.cfg and cores() > 1 and os.name == "posix":
        from bench.tracking import service

        service.start()
    from bench.cli.invocation import invoke

    return invoke(command, options)


def main(arguments: Sequence[str], owns_process: bool = False) -> int:
    """Run a command, and return its exit status."""
    try:
        return _dispatch(arguments, owns_process)
    except (InputError, RunError) as error:
        complain(str(error))
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        say("\nInterrupted. Finished runs are kept, and the same command goes on from them.")
        return _INTERRUPTED


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def console() -> NoReturn:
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
        status = 1
    gc.freeze()
    sys.exit(status)
