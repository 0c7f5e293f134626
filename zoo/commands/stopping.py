"""Makes a long command that is told to stop fail, and say how to carry on."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stoppable(advice: str) -> Iterator[None]:
    """SIGTERM ends the process at once, which output folders are made to survive.

    An exception would not do: a library may swallow it, and busy threads would delay the exit.
    """
    message = f"\nStopped. {advice}\n"

    def stop(*_: object) -> None:
        os.write(2, message.encode())
        os._exit(128 + signal.SIGTERM)

    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGTERM, stop) if is_main else None
    try:
        yield
    except (KeyboardInterrupt, SystemExit):  # Ray has a handler of its own, which exits with 15
        sys.stderr.write(message)
        raise
    finally:
        if usual is not None:
            signal.signal(signal.SIGTERM, usual)
