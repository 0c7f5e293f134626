"""Gives each core a job of its own. These networks' operations are too small to share out."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")

_this_thread = threading.local()


def cores() -> int:
    """As many as torch would use."""
    return getattr(_this_thread, "cores", None) or torch.get_num_threads()


@contextmanager
def one_core_each() -> Iterator[None]:
    """No operation is shared out, so results do not depend on the number of cores, and no small
    operation waits for a core that another program holds."""
    threads, before = torch.get_num_threads(), getattr(_this_thread, "cores", None)
    _this_thread.cores = cores()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        _this_thread.cores = before
        torch.set_num_threads(threads)


def map_on_cores(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    if cores() == 1:
        return list(map(work, jobs))
    threads = torch.get_num_threads()
    try:
        return list(_workers(cores(), os.getpid()).map(work, jobs))
    finally:
        torch.set_num_threads(threads)  # a new worker also changes the default for later threads


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(count, initializer=_use_one_core)


def _use_one_core() -> None:
    torch.get_num_threads()  # otherwise torch sets this thread up later, and undoes the next line
    torch.set_num_threads(1)
