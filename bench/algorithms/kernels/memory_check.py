"""Refusing a fit that cannot fit in memory, before the system kills the process for it."""

from bench.support.errors import RunError
from bench.support.memory import available_memory

FEWER_FACTORS = "Keep fewer users and items with dataset.core=N, or use fewer factors."
FEWER_NEIGHBOURS = "Keep fewer users and items with dataset.core=N, or lower algorithm.neighbors."
NO_SQUARE_MATRIX = "Keep fewer users and items with dataset.core=N, or use itemknn, rp3beta or ials."


def require_memory(model: str, shape: tuple[int, int], needed: float, remedy: str) -> None:
    """Raise a RunError that ends in `remedy`, unless `needed` bytes are free. `shape` counts users and items."""
    available = available_memory()
    if needed > available:
        raise RunError(
            f"{model} needs about {_in_words(needed)} for {shape[0]:,} users and {shape[1]:,} items, "
            f"and {_in_words(available)} are free. {remedy}"
        )


def _in_words(size: float) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.1f} MB"
