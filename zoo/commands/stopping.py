"""Makes a long command that is told to stop fail, and say how to carry on."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


@contextmanager
def stoppable(advice: str) -> Iterator[None]:
    """SIGTERM unwinds the stack, as Ctrl-C does, so that locks and partial files are removed."""

    def stop(*_: object) -> None:
        raise SystemExit

    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGTERM, stop) if is_main else None
    try:
        yield
    except (SystemExit, KeyboardInterrupt) as reason:
        log.error("Stopped. %s", advice)
        if isinstance(reason, SystemExit):  # Lightning's and Ray's handlers raise it too
            raise SystemExit(128 + signal.SIGTERM) from None
        raise
    finally:
        if usual is not None:
            signal.signal(signal.SIGTERM, usual)
