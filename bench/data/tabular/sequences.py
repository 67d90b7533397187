"""Text with one line for each user: their id, and then their items."""

from itertools import islice

import pandas as pd

from bench.data.tabular.text import File, read_lines

_LENGTHS_THAT_TELL = 3


def looks_like_sequences(file: File, encoding: str) -> bool:
    """Lines of several lengths, which a table with a torn row or two does not have."""
    lines = [line.split() for _, line in islice(read_lines(file, encoding), 200)]
    is_spaced = not any(sign in word for line in lines for word in line for sign in ",;|")
    return (
        is_spaced and len(set(map(len, lines))) >= _LENGTHS_THAT_TELL and len({line[0] for line in lines}) == len(lines)
    )


def read_sequences(file: File, encoding: str) -> pd.DataFrame:
    lines = [line.replace(",", " ").split() for _, line in read_lines(file, encoding)]
    columns = {
        "user": [line[0] for line in lines for _ in line[1:]],
        "item": [item for line in lines for item in line[1:]],
    }
    return pd.DataFrame(columns, dtype="str")
