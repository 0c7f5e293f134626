"""How typed text is read, on the command line and on the page alike."""

import json
from contextlib import suppress
from typing import Any

# Soft hyphens, direction marks and BOMs come along with pasted words. Joiners are spelling.
INVISIBLE = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"


def typed_row(text: str) -> Any:
    """A JSON object, or a pattern."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{"):
            return json.loads(text)
    return text
