"""What the libraries' adapters share: building the library's model, and describing it to the harness."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

Target = Callable[..., Any]  # a library's class, a user's subclass of one, or a function that picks a class

_SEED_NAMES = ("seed", "random_state")
# A subclass may have changed what made these true, so each class must state them for itself.
_CLAIMS = ("deterministic", "thread_independent", "single_threaded")
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


class Wrapper:
    """Builds the library's model, `self.model`, from the settings and the run's seed and device."""

    target: ClassVar[Target]
    defaults: ClassVar[dict[str, Any]]

    def __init__(self, seed: int, device: str = "cpu", **settings: Any) -> None:
        self.seed, self.device = seed, device
        self.model = self._build(settings)

    def _build(self, settings: dict[str, Any]) -> Any:
        target = type(self).target
        parameters = parameters_of(target)
        arguments = self.defaults | settings
        seed_name = next((name for name in _SEED_NAMES if name in parameters), None)
        if seed_name:
            arguments[seed_name] = self.seed
        if "device" in parameters:
            arguments["device"] = self.device
        return target(**arguments)


def is_from(library: str, target: Target) -> bool:
    """Whether the library itself defines `target`, and not a user."""
    return target.__module__.startswith(f"{library}.")


def overrides(library: str, model_class: type, method: str) -> bool:
    """Whether `model_class` has that method from a class outside the library."""
    definer = next((base for base in model_class.__mro__ if method in vars(base)), None)
    return definer is not None and not is_from(library, definer)


def needs_no_adapter(library: str, target: Target) -> bool:
    """Whether it is a subclass with the harness's `fit(train)` and `score(users)`, in place of the library's."""
    if not (isinstance(target, type) and overrides(library, target, "fit") and overrides(library, target, "score")):
        return False
    model_class: Any = target
    _, *score_parameters = inspect.signature(model_class.score).parameters.values()
    required = [parameter for parameter in score_parameters if parameter.default is parameter.empty]
    return len(required) == 1


def parameters_of(target: Target) -> dict[str, inspect.Parameter]:
    """The named parameters of its constructor, and of the base classes to which that passes `**kwargs`."""
    if not isinstance(target, type):
        return _named(list(inspect.signature(target).parameters.values()))
    found: dict[str, inspect.Parameter] = {}
    constructors = [vars(base)["__init__"] for base in target.__mro__[:-1] if "__init__" in vars(base)]
    for depth, constructor in enumerate(constructors):
        _, *parameters = inspect.signature(constructor).parameters.values()
        for name, parameter in _named(parameters).items():
            # A subclass may fill in its base's arguments, so the base's default need not be the one in force.
            found.setdefault(name, parameter.replace(default=None) if depth else parameter)
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


def _named(parameters: list[inspect.Parameter]) -> dict[str, inspect.Parameter]:
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, _KEYWORD)
    return {parameter.name: parameter for parameter in parameters if parameter.kind in kinds}


def wrapped(
    adapter: type[Wrapper],
    target: Target,
    defaults: Mapping[str, Any],
    attributes: Mapping[str, Any],
    takes_device: bool = False,
) -> type:
    """A subclass of `adapter` that runs `target`, and whose signature shows the settings of `target`.

    Args:
        defaults: values that replace the library's defaults, for those of these settings that `target` has.
        attributes: class attributes for the harness, such as `deterministic`. A claim that `target` states in its
            class body takes precedence.
        takes_device: whether the adapter needs the run's device even if `target` has no such parameter.
    """
    parameters = parameters_of(target)
    defaults = {name: value for name, value in defaults.items() if name in parameters}
    signature = [inspect.Parameter("seed", _KEYWORD)]
    if takes_device or "device" in parameters:
        signature.append(inspect.Parameter("device", _KEYWORD, default="cpu"))
    for name, parameter in parameters.items():
        if name not in (*_SEED_NAMES, "device"):
            signature.append(parameter.replace(kind=_KEYWORD, default=defaults.get(name, parameter.default)))

    members = {"target": target, "defaults": defaults, "__signature__": inspect.Signature(signature), **attributes}
    for claim in _CLAIMS:
        members[claim] = vars(target).get(claim, attributes.get(claim, False))
    members["libraries"] = (*attributes.get("libraries", ()), *getattr(target, "libraries", ()))
    for name in ("search_space", "stops_early_with"):
        if hasattr(target, name):
            members[name] = getattr(target, name)
    return type(target.__name__, (adapter,), members)


def scores_by_place(ranked_items: np.ndarray, item_count: int) -> np.ndarray:
    """Scores that put the items in this order: 0, -1, -2 and so on. Any other item is never recommended."""
    scores = np.full(item_count, -np.inf)
    np.maximum.at(scores, ranked_items, -np.arange(len(ranked_items)))  # an item listed twice keeps its first place
    return scores
