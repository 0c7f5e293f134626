"""Spares bulk work the costs of managing memory."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@cache
def reuse_large_blocks() -> None:
    """glibc returns every large block to the system, to be faulted in anew for the next batch,
    until it has once freed a larger one. Up to this size, it then keeps them."""
    bytes(31 << 20)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Results hold no cycles, but making many sets off passes over all of torch's objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
