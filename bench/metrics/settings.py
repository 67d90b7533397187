"""What an evaluation can be asked for."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from bench.support.spec import Count, Number, Positive, Share, Spec, as_list

MAX_K = 10_000
Measure = Literal[
    "cosine",
    "euclidean",
    "jaccard",
    "hamming",
    "manhattan",
    "chebyshev",
    "adjusted_cosine",
    "pearson",
    "spearman",
]
MEASURES: tuple[str, ...] = get_args(Measure)
DISTANCES = ("euclidean", "hamming", "manhattan", "chebyshev")
ConventionName = Literal["standard", "paper", "recommenders", "lenskit", "rectools", "trec_eval"]
CONVENTIONS: tuple[str, ...] = get_args(ConventionName)
Cutoffs = Annotated[tuple[Annotated[Count, Field(le=MAX_K)], ...], BeforeValidator(as_list), Field(min_length=1)]


class MetricOptions(Spec):
    beta: Positive = 0.5
    gain: Literal["exponential", "linear"] = "exponential"
    neutral_rating: Number = 3
    half_life: Annotated[Number, Field(gt=1)] = 5
    liked_rating: Number = 4
    head_share: Share = 0.2
    diversity_measure: Measure = "cosine"


class Suite(MetricOptions):
    """`optional` metrics are reported where the input allows. Those in `names` must be computable."""

    names: Annotated[tuple[Any, ...], BeforeValidator(as_list)] = ()
    optional: tuple[str, ...] = ()
