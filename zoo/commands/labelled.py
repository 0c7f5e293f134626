"""Reads labelled rows as a trained model needs them."""

from pathlib import Path
from typing import Any

from datamodules.errors import DataError


def read_labelled(model: Any, path: str) -> dict[str, list[Any]]:
    """All of a file, or the test rows of a named corpus, a dataset folder or a hub id."""
    if path != "-" and not Path(path).expanduser().is_file():
        from datamodules.catalogue import corpora
        from datamodules.origins import find_origin

        corpus = corpora().get(path)
        if corpus and not corpus.is_generated:
            return _checked(model, corpus.datamodule(path=path).rows("test"), path)
        if (dataset := find_origin(path, None).dataset) is not None:
            if not dataset.get("test"):
                raise DataError(f"{path} has no test rows.")
            return _checked(model, dataset["test"].to_dict(), path)
    return _READERS[model.task](model, path)


def _checked(model: Any, rows: dict[str, list[Any]], path: str) -> dict[str, list[Any]]:
    needed = {"morphology": {"form", "lemma", "features"}, "parsing": {"words", "phrases"}}
    if not needed.get(model.task, set()) <= rows.keys():
        raise DataError(f"{path} is not a corpus for {model.task}.")
    return rows


def _forms(model: Any, path: str) -> dict[str, list[Any]]:
    from datamodules.unimorph.reader import read_unimorph

    return read_unimorph(path)


def _parses(model: Any, path: str) -> dict[str, list[Any]]:
    from datamodules.parses.reader import read_json_parses
    from datamodules.parses.rows import as_columns
    from datamodules.treebank.conversion import read_treebank

    is_json = path.lower().removesuffix(".gz").endswith((".jsonl", ".json"))
    return as_columns(read_json_parses(path) if is_json else read_treebank(path).rows)


def _table(model: Any, path: str) -> dict[str, list[Any]]:
    from datamodules.tables.reader import read_table

    table, kinds = read_table(path), model.encoder.kinds | {model.encoder.target: "category"}
    return {
        name: table.numbers(table.find(name))
        if kind == "number"
        else table.columns[table.find(name)]
        for name, kind in kinds.items()
    }


_READERS = {"morphology": _forms, "parsing": _parses, "table": _table}
