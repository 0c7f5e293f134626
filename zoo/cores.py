"""Gives each core a job of its own. These networks' operations are too small to share out."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_cores(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Uses as many threads as torch would."""
    if (cores := torch.get_num_threads()) == 1:
        return list(map(work, jobs))
    try:
        return list(_workers(cores, os.getpid()).map(work, jobs))
    finally:
        torch.set_num_threads(cores)  # a new worker also changes the default for later threads


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(count, initializer=_use_one_core)


def _use_one_core() -> None:
    torch.get_num_threads()  # otherwise torch sets this thread up later, and undoes the next line
    torch.set_num_threads(1)
