"""How results are written."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from zoo.tasks.scores import explain

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def json_lines(objects: Iterable[Any]) -> str:
    """JSON allows these three characters as they are, but many readers end a line at them."""
    text = "\n".join(map(_encode, objects))
    for ending in "\x85\u2028\u2029":
        text = text.replace(ending, f"\\u{ord(ending):04x}")
    return text


def format_scores(scores: Mapping[str, float]) -> str:
    lines = [
        f"{score.name:<27} {score.value:.4f}  {score.basis}; {score.beside}".rstrip("; ")
        for score in explain(scores)
    ]
    lines += [f"{name:<27} {count:.0f}" for name, count in scores.items() if "refused" in name]
    return "\n".join(lines)
