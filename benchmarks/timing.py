"""Times contestants in this process, and commands in a process of their own."""

import gc
import subprocess
import sys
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
    return [median(runs) for runs in zip(*times, strict=True)]


class Cost(NamedTuple):
    seconds: float  # on the clock
    gigabytes: float
    last_line: str


# A process inherits its parent's peak of memory, so a small one starts it.
_LAUNCHER = """import resource, subprocess, sys, time
start, code = time.perf_counter(), subprocess.call(sys.argv[1:], stdout=2)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)"""


def cost(command: Sequence[object], folder: Path) -> Cost:
    with TemporaryFile() as output:
        arguments = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE, stderr=output)
        output.seek(max(0, output.tell() - 3000))
        tail = output.read().decode(errors="replace").strip()
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{tail}")
    spent, kilobytes = map(float, done.stdout.split())
    return Cost(spent, kilobytes / 2**20, tail.rpartition("\n")[2])
