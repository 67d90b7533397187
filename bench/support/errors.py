"""The errors that users see, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """A setting or a file that cannot be used. The command line exits with status 2."""


class MissingData(InputError):
    """A data set that is neither on disk nor within reach."""


class MissingFile(MissingData):
    """A file of the user's that is not there."""


class MissingCode(InputError):
    """A plug-in's file that is not there."""


class RunError(RuntimeError):
    """A run that started and failed. The command line exits with status 1.

    `result` holds what was finished all the same, such as a comparison of the other models, or None.
    """

    def __init__(self, *arguments: object, result: Any = None) -> None:
        super().__init__(*arguments)
        self.result = result


class StoreError(RunError):
    """MLflow's store failed, which says nothing about the run at hand."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one."""
    options = sorted(known)
    by_lower_case = {option.lower(): option for option in options}
    near = get_close_matches(str(name).lower(), by_lower_case, n=1)
    if near:
        hint = f"Did you mean '{by_lower_case[near[0]]}'?"
    elif options:
        hint = f"Choose from: {', '.join(options)}."
    else:
        hint = "There are none."
    return InputError(f"Unknown {kind} '{name}'. {hint}")


def excerpt(value: object, limit: int = 60) -> str:
    """A user's value, quoted and cut short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")
