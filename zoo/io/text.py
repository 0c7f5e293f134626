"""Reads typed and pasted text, in files, on the command line and on the page alike."""

import json
from contextlib import suppress
from typing import Any

# Soft hyphens, direction marks and BOMs come along with pasted words. Joiners are spelling.
INVISIBLE = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
# East Asian keyboards type letters, digits and signs in full width. This table narrows them.
NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def typed_row(text: str) -> Any:
    """Reads a JSON object as a row. Any other text is a pattern."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{"):
            return json.loads(text)
    return text
