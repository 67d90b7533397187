"""What a model's class can do and takes, read off the class in the process that imported it."""

import inspect
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from bench.plugins.code import Code
from bench.plugins.finding import find_code
from bench.plugins.importing import load
from bench.support.documents import as_json_value
from bench.support.errors import InputError
from bench.support.source_digests import ADAPTED_LIBRARIES

FROM_THE_RUN = ("seed", "device")
# A subclass can break these, so they hold only for the class that states them.
_NOT_INHERITED = ("deterministic", "thread_independent", "single_threaded")
_INHERITED = (
    "slow_to_rank",
    "predicts_unknown",
    "sequential",
    "lists_only",
    "scores_new_items",
    "scores_new_users",
    "scores_any_item",
    "uses_weights",
)


@dataclass(frozen=True)
class Abilities:
    """All that the harness knows of what a model can do.

    A class declares these by an attribute of the same name that is True:
        deterministic: the seed changes nothing, so it is fitted once.
        thread_independent: the number of threads changes nothing, and several may call `score` at once.
        single_threaded: `fit` uses one thread, so several fits may run side by side.
        slow_to_rank: no lists are made unless a metric needs them.
        predicts_unknown: `predict` also takes users and items without a training row, as -1.
        sequential: it depends on the order of a user's rows. Reading `train.sequences` says so too.
        lists_only: it holds given lists, and has no score for any other item.
        scores_new_items: `train` also gets an empty column for each further item of the table of items.
        scores_new_users: `train` also gets an empty row for each further user of the table of users.
        scores_any_item: it needs no row and no feature of an item, so it gets the new ones that a split offers.
        uses_weights: a built-in that reads the weights of events. The others take every pair alike.

    These follow from its methods:
        predicts: it has `predict`.
        scores_histories: it has `score_histories`.
        validates: `fit` takes `validate` or `validation`.
        stops_early_with: the setting that turns early stopping on, if there is one. A class names it in an attribute.
        needs_propensities_with: the setting under which it needs `train.propensities`, named in an attribute.
        needs_features: "items", "users" or both, of which the data must have one. A class names them in an attribute.
    """

    deterministic: bool = False
    thread_independent: bool = False
    single_threaded: bool = False
    slow_to_rank: bool = False
    predicts_unknown: bool = False
    sequential: bool = False
    lists_only: bool = False
    scores_new_items: bool = False
    scores_new_users: bool = False
    scores_any_item: bool = False
    uses_weights: bool = False
    # A plug-in that cannot be imported is taken to have both, so that it fails for its true cause.
    predicts: bool = True
    scores_histories: bool = True
    validates: bool = False
    stops_early_with: str | None = None
    needs_propensities_with: str | None = None
    needs_features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Constructor:
    """`defaults` has only the plain ones. `from_the_run` says which of the seed and the device it takes."""

    settings: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    defaults: dict[str, Any] = field(default_factory=dict)
    from_the_run: tuple[str, ...] = ()
    takes_any_setting: bool = False


class Inspected(NamedTuple):
    adapter: Code | None
    constructor: Constructor
    abilities: Abilities
    search_space: Any


def inspect_model(code: Code, name: str) -> Inspected:
    """Import the class, and refuse one that is no algorithm. `name` is what messages call it."""
    target = load(code)
    adapter = _adapter_for(target)
    model_class = load(adapter)(target) if adapter else target
    if not isinstance(cast(object, model_class), type):
        raise InputError(f"{name} is not a class. An algorithm is a class with fit and score.")
    for method, example in (("fit", "fit(self, train)"), ("score", "score(self, users)")):
        if not callable(getattr(model_class, method, None)):
            raise InputError(f"{name} has no {method} method. Add {example}.")
    for library in getattr(model_class, "libraries", ()) if model_class is not target else ():
        __import__(library)  # so that its version counts, though the class imports it only while it trains
    is_ours = code.built_in or model_class is not target
    search_space = as_json_value(getattr(model_class, "search_space", {}))
    return Inspected(adapter, _constructor_of(model_class), abilities_of(model_class, is_ours), search_space)


def _adapter_for(target: Any) -> Code | None:
    ancestors = getattr(target, "__mro__", [target])
    packages = {str(getattr(ancestor, "__module__", "")).partition(".")[0] for ancestor in ancestors}
    library = next((name for name in ADAPTED_LIBRARIES if name in packages), None)
    return find_code(f"bench.algorithms.libraries.{library}:adapt") if library else None


def _constructor_of(model_class: type) -> Constructor:
    parameters = inspect.signature(model_class).parameters.values()
    named = [one for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
    settings = [one for one in named if one.name not in FROM_THE_RUN]
    return Constructor(
        settings=tuple(one.name for one in settings),
        required=tuple(one.name for one in settings if one.default is one.empty),
        defaults={
            one.name: one.default
            for one in settings
            if one.kind != one.POSITIONAL_ONLY and type(one.default) in (str, int, float, bool)
        },
        from_the_run=tuple(one.name for one in named if one.name in FROM_THE_RUN),
        takes_any_setting=any(one.kind == one.VAR_KEYWORD for one in parameters),
    )


def _scores_histories(model_class: type, is_ours: bool) -> bool:
    """Not by a parent's method if the subclass changed `score`: the parent would be judged in its place."""
    if is_ours:
        return hasattr(model_class, "score_histories")
    for ancestor in model_class.__mro__:
        if "score_histories" in vars(ancestor):
            return callable(getattr(model_class, "score_histories", None))
        if "score" in vars(ancestor):
            return False
    return False


def _needed_features(model_class: Any) -> tuple[str, ...]:
    stated = getattr(model_class, "needs_features", ())
    needed = tuple(stated) if isinstance(stated, list | tuple) else (stated,)
    if not all(name in ("items", "users") for name in needed):
        raise InputError(f'needs_features of {model_class.__name__} should be "items", "users", or a tuple of both.')
    return needed


def abilities_of(model_class: Any, is_ours: bool = False) -> Abilities:
    """`is_ours` says that it is a built-in or an adapter's wrapper, whose parents speak for it."""
    declared: dict[str, Any] = {name: getattr(model_class, name, False) is True for name in _INHERITED}
    for name in _NOT_INHERITED:
        declared[name] = getattr(model_class, name, False) is True and (is_ours or name in vars(model_class))
    fit_takes = inspect.signature(model_class.fit).parameters if hasattr(model_class, "fit") else ()
    return Abilities(
        predicts=callable(getattr(model_class, "predict", None)),
        scores_histories=declared["lists_only"] or _scores_histories(model_class, is_ours),
        validates="validate" in fit_takes or (is_ours and "validation" in fit_takes),
        stops_early_with=getattr(model_class, "stops_early_with", None),
        needs_propensities_with=getattr(model_class, "needs_propensities_with", None),
        needs_features=_needed_features(model_class),
        **declared,
    )
