"""The config keys whose value names a user's file, under whichever group they stand."""

FILE_KEYS = frozenset(
    {
        "assignments",
        "available",
        "catalog",
        "history",
        "items",  # under `split`, this and "users" are shares
        "path",
        "predictions",
        "propensities",  # which may also be a word
        "recommendations",
        "test",
        "train",
        "truth",
        "users",
        "validation",  # which may also be true, false or a share
    }
)
