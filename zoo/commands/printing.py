"""How results are written."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from zoo.tasks import is_count

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def json_lines(objects: Iterable[Any]) -> str:
    """JSON allows these three characters as they are, but many readers end a line at them."""
    text = "\n".join(map(_encode, objects))
    for ending in "\x85\u2028\u2029":
        text = text.replace(ending, f"\\u{ord(ending):04x}")
    return text


def format_scores(scores: Mapping[str, float]) -> str:
    return "\n".join(
        f"{name:<27} {int(value) if is_count(name) else format(value, '.4f')}"
        for name, value in scores.items()
    )
