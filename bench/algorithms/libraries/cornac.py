"""Any model of Cornac that needs only interactions."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, ClassVar

import numpy as np
from cornac.data import Dataset
from cornac.exception import ScoreException
from cornac.models import Recommender

from bench.algorithms.kernels.matrices import appearance_numbers, binary
from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.algorithms.libraries import _cornac_classes as classes
from bench.algorithms.libraries._wrapping import (
    Wrapper,
    is_from,
    needs_no_adapter,
    overrides,
    parameters_of,
    scores_by_place,
    wrapped,
)
from bench.data.interactions import Interactions
from bench.support.errors import InputError, RunError

_EPOCH_ATTRIBUTES = ("num_epochs", "n_epochs", "epochs", "max_iter")


class _Cornac(Wrapper):
    """`user_numbers` and `item_numbers` turn our indices into Cornac's, which count in order of appearance."""

    libraries: ClassVar[tuple[str, ...]]

    def _build(self, settings: dict[str, Any]) -> Any:
        if "use_gpu" in parameters_of(type(self).target):
            settings = settings | {"use_gpu": self._uses_gpu(settings.get("use_gpu"))}
        self._seed_torch()
        with self._on_device():
            model = super()._build(settings)
        if getattr(model, "seed", self.seed) is None and hasattr(model, "num_threads"):
            model.num_threads = 1  # a subclass passed no seed on. On more threads, Cornac does not repeat itself
        return model

    def _uses_gpu(self, setting: bool | None) -> bool:
        name, on_gpu = type(self).__name__, self.device != "cpu"
        if setting and not on_gpu:
            raise RunError(f"{name} gets its device from the run. Write device=cuda, without algorithm.use_gpu.")
        if setting is not False and self.device not in ("cpu", "cuda", "cuda:0"):
            raise RunError(f"{name} of Cornac always takes the first GPU. Choose one with CUDA_VISIBLE_DEVICES.")
        return on_gpu and setting is not False

    def _seed_torch(self) -> None:
        """Some classes draw from torch's global generator and never seed it."""
        if "torch" in self.libraries:
            import torch

            torch.manual_seed(self.seed)

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        """Several classes take any GPU that torch reports and have no setting against it, so it reports none."""
        if "torch" not in self.libraries:
            yield
            return
        import torch

        is_available = torch.cuda.is_available
        if self.device != "cpu":
            with torch.cuda.device(self.device):
                yield
        elif is_available():
            torch.cuda.is_available = lambda: False
            try:
                yield
            finally:
                torch.cuda.is_available = is_available
        else:
            yield

    @contextmanager
    def _short_lists_allowed(self) -> Iterator[None]:
        """Cornac's `rank` fails when it is asked for more items than a user has candidates."""
        model = self.model
        ranks_while_training = classes.stock_classes(type(model)) & classes.RANK_WHILE_TRAINING
        if not ranks_while_training or overrides("cornac", type(model), "rank"):
            yield
            return
        stock_rank = model.rank

        def rank(user_idx: int, item_indices: Any = None, k: int = -1, **options: Any) -> Any:
            candidates = model.num_items if item_indices is None else len(item_indices)
            return stock_rank(user_idx, item_indices, k if k <= candidates else -1, **options)

        model.rank = rank
        try:
            yield
        finally:
            del model.rank

    def _dataset(self, rows: Interactions) -> Dataset:
        rows = rows.first_of_each_pair()
        return Dataset(
            num_users=rows.shape[0],
            num_items=rows.shape[1],
            uid_map={user: number for number, user in enumerate(rows.user_ids[np.argsort(self.user_numbers)])},
            iid_map={item: number for number, item in enumerate(rows.item_ids[np.argsort(self.item_numbers)])},
            uir_tuple=(self.user_numbers[rows.users], self.item_numbers[rows.items], rows.ratings.copy()),
            timestamps=rows.timestamps.astype(np.int64),
            seed=self.seed,
        )

    def _fit(self, train: Interactions, validation: Interactions | None) -> None:
        needed = classes.bytes_in_square_matrices(type(self.model), *train.shape)
        require_memory(type(self).__name__, train.shape, needed, NO_SQUARE_MATRIX)
        self.user_numbers, self.item_numbers = appearance_numbers(train.users), appearance_numbers(train.items)
        self.rated = binary(train, bool)
        datasets = [self._dataset(train)]
        if _takes_val_set(type(self.model)):
            datasets.append(self._dataset(validation) if validation else None)
        self._seed_torch()
        with self._on_device(), self._short_lists_allowed():
            self.model.fit(*datasets)

    def fit(self, train: Interactions) -> None:
        self._fit(train, None)

    def _all_scores(self, user_number: int) -> np.ndarray:
        """A score for each item, in Cornac's order."""
        item_count = len(self.item_numbers)
        try:
            scores = np.ravel(self.model.score(user_number))
        except ScoreException:
            return np.full(item_count, self.model.default_score())
        if len(scores) != item_count:
            raise RunError(
                f"{type(self).__name__}.score(user_idx) should give a score for each of the {item_count:,} items, "
                f"and gave {len(scores):,}."
            )
        return scores

    def _scores_from_rank(self, user: int) -> np.ndarray:
        """Scores, in Cornac's order, that reproduce the lists of a subclass's `rank`."""
        item_count = len(self.item_numbers)
        is_seen = np.zeros(item_count, bool)
        is_seen[self.item_numbers[self.rated[user].indices]] = True
        # Shuffled, so that the order in which it leaves tied items says nothing about them.
        items = np.random.default_rng(user).permutation(item_count)

        def ranked(candidates: np.ndarray) -> np.ndarray:
            if len(candidates) == 0:
                return candidates
            ranked_items, _ = self.model.rank(int(self.user_numbers[user]), candidates.copy())
            return np.asarray(ranked_items, dtype=np.int64)

        # Cornac offers it only the unseen items, which matters to one that reorders the top of its list.
        unseen = ranked(items[~is_seen[items]])
        scores = scores_by_place(unseen[~is_seen[unseen]], item_count)
        # Seen items count under exclude_seen=false. Each goes after as many unseen ones as in a ranking of all items.
        everything = ranked(items)
        seen_places = np.flatnonzero(is_seen[everything])
        unseen_before = seen_places - np.arange(len(seen_places))
        scores[everything[seen_places]] = np.linspace(0.9, 0.1, len(seen_places)) - unseen_before
        return scores

    def score(self, users: np.ndarray) -> np.ndarray:
        with self._on_device():
            if overrides("cornac", type(self.model), "rank"):
                rows = [self._scores_from_rank(user) for user in users.tolist()]
            else:
                rows = [self._all_scores(number) for number in self.user_numbers[users].tolist()]
        return np.stack(rows).take(self.item_numbers, axis=1)


class _Validating(_Cornac):
    """For a class that can use Cornac's `val_set`."""

    def fit(self, train: Interactions, validation: Interactions | None = None) -> None:
        self._fit(train, validation)

    @property
    def stopped_epoch(self) -> int | None:
        """The epoch at which it stopped early, if it did. Cornac keeps that epoch's weights, and not the best one's."""
        return getattr(self.model, "stopped_epoch", 0) or None

    def limit_epochs(self, epochs: int) -> None:
        """Make `fit` train for this many epochs. A refit on all rows calls it with the first fit's `stopped_epoch`."""
        for name in _EPOCH_ATTRIBUTES:
            if hasattr(self.model, name):
                setattr(self.model, name, epochs)
                return
        epochs_done = count(1)
        self.model.early_stop = lambda *_, **__: next(epochs_done) >= epochs


class _Predicting(_Cornac):
    """For a class whose scores are ratings."""

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        # For Cornac, a user or item without a training row has a number past the last. We index it with -1.
        user_numbers = np.append(self.user_numbers, len(self.user_numbers))[users]
        item_numbers = np.append(self.item_numbers, len(self.item_numbers))[items]
        model_class = type(self.model)
        rates_pairs = overrides("cornac", model_class, "rate") or _takes_arguments(self.model.score, 2)
        rate = self._rate_pair if rates_pairs else self._rate_from_all_scores
        ratings = np.empty(len(users))
        with self._on_device():
            for row, (user, item) in enumerate(zip(user_numbers.tolist(), item_numbers.tolist(), strict=True)):
                is_known = users[row] >= 0 and items[row] >= 0
                ratings[row] = rate(user, item) if is_known else self._rate_unknown(user, item, rate)
        return ratings

    def _rate_pair(self, user: int, item: int) -> float:
        rating = np.ravel(self.model.rate(user, item))
        if len(rating) == 1:
            return float(rating[0])
        if len(rating) != len(self.item_numbers):
            raise RunError(f"{type(self).__name__} gave {len(rating):,} scores for one user and one item.")
        return float(rating[item])  # its `score` ignores the item, and always gives all

    def _rate_from_all_scores(self, user: int, item: int) -> float:
        return self._clipped(self._all_scores(user)[item])

    def _rate_unknown(self, user: int, item: int, rate: Any) -> float:
        """The class's answer if it has one, and otherwise its `default_score`.

        Cornac leaves such pairs out by default, so many classes index past their tables, even its BaselineOnly.
        """
        for attempt in (rate, self._rate_from_all_scores):
            with suppress(LookupError):
                rating = attempt(user, item)
                if np.isfinite(rating):
                    return float(rating)
        return self._clipped(self.model.default_score())

    def _clipped(self, rating: float) -> float:
        return float(np.clip(rating, self.model.min_rating, self.model.max_rating))


class _ValidatingAndPredicting(_Validating, _Predicting):
    pass


def _takes_arguments(function: Any, how_many: int) -> bool:
    try:
        inspect.signature(function).bind(*range(how_many))
    except TypeError:
        return False
    return True


def _takes_val_set(model_class: Any) -> bool:
    return not overrides("cornac", model_class, "fit") or _takes_arguments(model_class.fit, 3)


def _can_validate(target: type) -> bool:
    reads_it = bool(classes.stock_classes(target) & classes.READ_VALIDATION) or overrides("cornac", target, "fit")
    return reads_it and _takes_val_set(target)


def _can_predict(target: type) -> bool:
    stock = classes.stock_classes(target)
    has_new_scores = stock <= {"Recommender", "ANNMixin"} and overrides("cornac", target, "score")
    return bool(stock & classes.PREDICT_RATINGS) or has_new_scores or overrides("cornac", target, "rate")


def _has_cornacs_interface(target: Any) -> bool:
    names = {*parameters_of(target.fit), *parameters_of(target.score)}
    is_named_so = bool(names & {"val_set", "user_idx", "item_idx"})
    return is_named_so or not needs_no_adapter("cornac", target) or _takes_arguments(target.score, 3)


def adapt(target: Any) -> Any:
    """A class with `fit` and `score` that runs this subclass of Cornac's `Recommender`."""
    if not (isinstance(target, type) and issubclass(target, Recommender)) or target is Recommender:
        raise InputError(f"{target.__name__} is no model of Cornac.")
    if not _has_cornacs_interface(target):
        return target
    if need := classes.unmet_need(target):
        raise InputError(f"{target.__name__} of Cornac cannot run here: it needs {need}.")

    parameters, libraries = parameters_of(target), classes.libraries_of(target)
    validates, predicts = _can_validate(target), _can_predict(target)
    on_one_thread = is_from("cornac", target) and not libraries  # given a seed, Cornac's own code uses one
    attributes: dict[str, Any] = {
        "libraries": libraries,
        "deterministic": on_one_thread and "seed" not in parameters,
        "thread_independent": on_one_thread,
        "single_threaded": on_one_thread,
        "predicts_unknown": predicts,
    }
    trains_as_stock = not (overrides("cornac", target, "__init__") or overrides("cornac", target, "fit"))
    if validates and trains_as_stock and "early_stopping" in parameters:
        attributes["stops_early_with"] = "early_stopping"
    defaults: dict[str, Any] = {"verbose": False, "use_gpu": None}  # None follows the run's device
    if "NCFBase" in classes.stock_classes(target):
        defaults["backend"] = "pytorch"
    if validates:
        adapter: type[_Cornac] = _ValidatingAndPredicting if predicts else _Validating
    else:
        adapter = _Predicting if predicts else _Cornac
    return wrapped(adapter, target, defaults, attributes, takes_device="torch" in libraries or "use_gpu" in parameters)
