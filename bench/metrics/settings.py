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
    """The constants in the metrics' formulas.

    Attributes:
        beta: of f_beta.
        gain: how graded_ndcg turns a rating into a gain.
        neutral_rating: the rating that is worth nothing in r_score.
        half_life: the rank that gets half the attention in r_score.
        liked_rating: the lowest rating that is a positive in rating_auc.
        head_share: the share of the items, most popular first, that are not in the long tail.
        diversity_measure: how diversity and genre_diversity compare two items.
    """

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
