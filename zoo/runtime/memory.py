"""Spares bulk work the cost of faulting in fresh memory for each batch."""

from functools import cache


@cache
def reuse_large_blocks() -> None:
    """Frees one large block, after which glibc keeps blocks up to that size for reuse."""
    bytes(31 << 20)
