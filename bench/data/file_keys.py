"""The config keys whose value names a user's file, under whichever group they stand."""

FILE_KEYS = frozenset(
    {
        "assignments",
        "catalog",
        "history",
        "items",
        "path",
        "predictions",
        "recommendations",
        "test",
        "train",
        "truth",
        "validation",  # which may also be true, false or a share
    }
)
