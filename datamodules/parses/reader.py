"""Reads gold parses in their dict form, one JSON object a line."""

import json
from typing import Any

from datamodules.bad_rows import BadRows
from datamodules.parses.rows import Row
from datamodules.table import refuse_json_array
from zoo.io.errors import ZooError
from zoo.io.lines import read_lines
from zoo.io.text import NARROW

_DEPENDENT = ("RELATIVE", "SUBORDINATE", "COORDINATE")


def read_json_parses(
    path: str, encoding: str | None = None, skip_bad_rows: bool = False
) -> list[Row]:
    rows, bad_rows = [], BadRows(skip_bad_rows, "sentence")
    lines = list(read_lines(path, encoding))
    refuse_json_array(lines, path)
    for number, line in enumerate(lines, 1):
        try:
            if line := line.strip("\ufeff \t"):
                rows.append(_row(json.loads(line)))
        except KeyError as error:
            bad_rows.add(path, number, f"the parse lacks {error}.")
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            bad_rows.add(path, number, f"this is not a parse: {error}.")
    bad_rows.settle(good=len(rows))
    if not rows:
        raise ZooError(f"{path} holds no sentences.")
    return rows


def _name(text: str) -> str:
    if not text.strip().isidentifier():
        raise ValueError(f"{text!r} is no name for a role or a relation")
    return text.strip().translate(NARROW).upper()


def _row(parse: Any) -> Row:
    words, phrases, clauses = (parse[name] for name in ("words", "phrases", "clauses"))
    if not (words and isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise ValueError("words must be a list of strings")

    def index(item: Any, name: str, items: Any, optional: bool = False) -> Any:
        value = item.get(name) if optional else item[name]
        if not (optional and value is None) and not (
            type(value) is int and 0 <= value < len(items)
        ):
            raise ValueError(f"{name} {value!r} is out of range")
        return value

    done = 0
    for phrase in phrases:
        if (
            not done
            <= index(phrase, "start", words)
            <= index(phrase, "head", words)
            < phrase["end"]
            <= len(words)
        ):
            raise ValueError("phrases must follow one another, each around its head")
        done = phrase["end"]
        phrase["modifies"] = index(phrase, "modifies", phrases, optional=True)
    if len({index(phrase, "clause", clauses) for phrase in phrases}) < len(clauses):
        raise ValueError("a clause has no phrase")
    tags, arguments = [""] * len(words), []
    for clause in clauses:
        for name, items in ("action", phrases), ("antecedent", phrases), ("parent", clauses):
            clause[name] = index(clause, name, items, optional=True)
        clause["relation"] = _name(clause["relation"])
        verb = None if clause["action"] is None else phrases[clause["action"]]["head"]
        if verb is not None:
            tags[verb] = "VERB"
        if clause["parent"] is not None and clause["relation"] not in _DEPENDENT:
            raise ValueError(f"a clause with a parent must be one of {', '.join(_DEPENDENT)}")
        for role in clause["roles"]:
            role["role"], role["label"] = _name(role["role"]), role.get("label")
            head = phrases[index(role, "phrase", phrases)]["head"]
            if verb is not None and role["role"] in ("AGENT", "PATIENT"):
                arguments.append({"verb": verb, "role": role["role"], "words": [head]})
    extras = {"tags": tags, "arguments": arguments, "constructions": []}
    return {"words": words, "phrases": phrases, "clauses": clauses, **extras}
