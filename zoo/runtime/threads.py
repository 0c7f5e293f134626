"""Gives each core a job of its own. These networks' operations are too small to share out.

`torch.set_num_threads` would also change every thread that the host program starts later. The
limits here hold for one thread alone.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import torch
from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")

_this_thread = threading.local()


def cores() -> int:
    """Returns the number of cores that torch would use outside `one_core_each`."""
    return getattr(_this_thread, "cores", None) or torch.get_num_threads()


@contextmanager
def one_core_each() -> Iterator[None]:
    """Runs this thread's operations on one core.

    Results then do not depend on the number of cores, and no small operation waits for a core
    that another program holds.
    """
    if (threads := torch.get_num_threads()) == 1:
        yield
        return
    _this_thread.cores, mkl_threads = threads, _mkl_limiter()(1)
    try:
        with _openmp().limit(limits=1):
            yield
    finally:
        _this_thread.cores = None
        _mkl_limiter()(mkl_threads)


def map_on_cores(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    if cores() == 1:
        return list(map(work, jobs))
    return list(_workers(cores(), os.getpid()).map(work, jobs))


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(count, initializer=_keep_to_one_core)


def _keep_to_one_core() -> None:
    torch.get_num_threads()  # otherwise torch sets this thread up later, and undoes the limits
    _openmp().limit(limits=1)
    _mkl_limiter()(1)


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


@cache
def _mkl_limiter() -> Callable[[int], int]:
    """MKL keeps its own count of threads, and threadpoolctl cannot see the copy inside torch."""
    library = Path(torch.__file__).with_name("lib") / "libtorch_cpu.so"
    exports = ctypes.CDLL(str(library)) if library.exists() else None
    return getattr(exports, "MKL_Set_Num_Threads_Local", lambda threads: 0)
