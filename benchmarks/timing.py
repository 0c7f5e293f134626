"""Times contestants in this process, and commands in a process of their own."""

import gc
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple


def seconds(*contestants: Callable[[], object], rounds: int = 5) -> list[float]:
    """CPU time: medians over rounds in which they take turns."""

    def once(work: Callable[[], object]) -> float:
        gc.collect()
        start = time.process_time()
        work()
        return time.process_time() - start

    times = [list(map(once, contestants)) for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


class Cost(NamedTuple):
    seconds: float  # on the clock
    gigabytes: float
    last_line: str


def cost(command: Sequence[object], folder: Path) -> Cost:
    with TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        spent, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.tell() - 3000))
        tail = output.read().decode(errors="replace").strip()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{tail}")
    return Cost(spent, usage.ru_maxrss / 2**20, tail.rpartition("\n")[2])
