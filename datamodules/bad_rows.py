"""Collects the rows of a user's files that cannot be read, so that one message covers them all."""

import logging

from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

MOST_NAMED = 5


class BadRows:
    """With `skip`, bad rows are left out with a note. Without, they stop the run."""

    def __init__(self, skip: bool = False, noun: str = "row") -> None:
        self.skip, self.noun = skip, noun
        self._causes: dict[tuple[str, int], str] = {}

    def add(self, path: str, line: int, cause: str, counted_in: str = "line") -> None:
        self._causes.setdefault((path, line), f"{path}, {counted_in} {line}: {cause}")

    def settle(self, good: int) -> None:
        """Reports the bad rows. They are never skipped if they outnumber the good ones."""
        causes, self._causes = self._causes, {}
        if not (count := len(causes)):
            return
        lines = [causes[place] for place in sorted(causes)[:MOST_NAMED]]
        rows, them = (f"{count:,} {self.noun}s", "them") if count > 1 else (f"1 {self.noun}", "it")
        if count > good:
            lines.append(f"{rows} of {count + good:,} cannot be read, which is too many to skip.")
        elif self.skip:
            log.warning("Leaving out %s that cannot be read:\n%s", rows, "\n".join(lines))
            return
        else:
            lines.append(
                f"{rows} cannot be read. Mend {them}, or skip {them} with --data.skip_bad_rows "
                "true (in evaluate and plot, --skip-bad-rows)."
            )
        raise ZooError("\n".join(lines))
