"""What the libraries' adapters share."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

_SEEDS = ("seed", "random_state")
_FROM_THE_RUN = (*_SEEDS, "device")


class Wrapper:
    """Builds the library's model from the settings, and hands it the run's seed under its own name for that."""

    target: ClassVar[Callable[..., Any]]
    seed_name: ClassVar[str | None]
    fixed: ClassVar[dict[str, Any]]

    def __init__(self, seed: int, **settings: Any) -> None:
        own = {self.seed_name: seed} if self.seed_name else {}
        self.seed, self.model = seed, type(self).target(**self.fixed | settings | own)


def parameters_of(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The constructor's, and those of the base classes to which it passes the rest."""
    found: dict[str, inspect.Parameter] = {}
    inherited = [vars(own)["__init__"] for own in getattr(target, "__mro__", ())[:-1] if "__init__" in vars(own)]
    for constructor in inherited or [target]:
        parameters = list(inspect.signature(constructor).parameters.values())[bool(inherited) :]
        found = {
            own.name: own for own in parameters if own.kind in (own.POSITIONAL_OR_KEYWORD, own.KEYWORD_ONLY)
        } | found
        if all(own.kind != own.VAR_KEYWORD for own in parameters):
            break
    return found


def wrapped(base: type[Wrapper], target: Callable[..., Any], quiet: dict[str, Any], **claims: Any) -> type:
    """A subclass of `base` for `target`, with its settings. `quiet` are defaults of ours, where it has such
    settings.
    """
    parameters, keyword = parameters_of(target), inspect.Parameter.KEYWORD_ONLY
    fixed = {name: value for name, value in quiet.items() if name in parameters}
    settings = [
        own.replace(kind=keyword, default=fixed.get(name, own.default))
        for name, own in parameters.items()
        if name not in _FROM_THE_RUN
    ]
    members = {
        "target": target,
        "seed_name": next((name for name in _SEEDS if name in parameters), None),
        "fixed": fixed,
        "__signature__": inspect.Signature([inspect.Parameter("seed", keyword), *settings]),
    }
    members |= {name: getattr(target, name) for name in ("search_space", "deterministic") if hasattr(target, name)}
    return type(target.__name__, (base,), claims | members)
