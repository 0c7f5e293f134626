"""Whole commands in one process, and on a local Ray with a worker for each core.

python benchmarks/ray_speed.py
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import cost

COMMANDS = ["reproduce mcnam-rules --networks 100 --plain false", "search --config nas-korean"]


def seconds(command: str, cores: int) -> float:
    os.environ["OMP_NUM_THREADS"] = str(cores)
    with TemporaryDirectory() as folder:
        return cost([sys.executable, "-m", "zoo", *command.split(), "--output=out"], Path(folder))[
            0
        ]


def main() -> None:
    cores = os.cpu_count() or 1
    print("| Command | One core | All cores | Ray | Ray's speed-up over one core |")
    print("| --- " * 5 + "|")
    for command in COMMANDS:
        times = [seconds(command, 1), seconds(command, cores), seconds(f"{command} --ray", cores)]
        cells = " | ".join(f"{seconds:.0f} s" for seconds in times)
        print(f"| `zoo {command}` | {cells} | {times[0] / times[2]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
