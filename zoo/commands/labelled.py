"""Reads labelled rows as a trained model needs them."""

import logging
from pathlib import Path
from typing import Any

from zoo.io.errors import ZooError
from zoo.io.workbooks import local_file
from zoo.tasks import Rows, check_columns, to_columns

log = logging.getLogger(__name__)


def read_labelled(
    model: Any, path: str, encoding: str | None = None, skip_bad_rows: bool = False
) -> Any:
    """Returns all of a file, or the test rows of a named corpus, a dataset folder or a hub id."""
    if path != "-" and not local_file(path).is_file():
        from datamodules.catalogue import corpora
        from datamodules.origins import find_origin

        if corpus := corpora().get(path):
            settings: dict[str, Any] = {} if corpus.is_generated else {"path": path}
            # A rule has a language for each seed, and a model knows only the one that it learned.
            rule, _, seed = getattr(model, "generated_language", "").partition("/")
            if rule == corpus.settings.get("rules") and seed.isdecimal():
                settings["seed"] = int(seed)
            data = corpus.datamodule(**settings)
            return _held_out(model, data.rows("test"), path, data.fingerprint)
        if (dataset := find_origin([path], None).dataset) is not None:
            if not dataset.get("test"):
                raise ZooError(f"{path} has no test rows.")
            return _held_out(model, dataset["test"].to_dict(), path, "")
    return _READERS[model.task](model, path, encoding, skip_bad_rows)


def _held_out(model: Any, rows: dict[str, list[Any]], path: str, fingerprint: str) -> Any:
    """Leaves out the test rows that the model saw in training, where it can tell."""
    check_columns(model.task, rows, path)
    if model.holds_out(fingerprint):
        return rows
    if (unseen := model.unseen(rows)) is None:
        log.warning("This model may have seen these test rows. Its card has held-out figures.")
        return rows
    if not unseen["form"]:
        raise ZooError(
            f"The model has seen all test rows of {path}. Its card has held-out figures."
        )
    log.info("Scoring the %d test rows that the model has not seen.", len(unseen["form"]))
    return unseen


def _forms(model: Any, path: str, encoding: str | None, skip_bad_rows: bool) -> Rows:
    from datamodules.unimorph.reader import read_unimorph

    return read_unimorph(path, encoding, skip_bad_rows)


def _parses(model: Any, path: str, encoding: str | None, skip_bad_rows: bool) -> Rows:
    from datamodules.parses.reader import read_json_parses
    from datamodules.treebank.conversion import read_treebank

    if {".jsonl", ".json"} & {*Path(path.lower()).suffixes[-2:]}:
        return to_columns(read_json_parses(path, encoding, skip_bad_rows))
    return to_columns(read_treebank(path, (), encoding, skip_bad_rows).rows)


def _table(model: Any, path: str, encoding: str | None, skip_bad_rows: bool) -> Rows:
    from datamodules.bad_rows import BadRows
    from datamodules.tables.labelled import LabelledTables
    from datamodules.tables.reader import read_table

    facts, bad_rows = model.data_facts(), BadRows(skip_bad_rows)
    table = read_table(path, encoding, bad_rows)
    return LabelledTables([table], facts["target"], bad_rows, facts).rows_for(facts)


_READERS = {"morphology": _forms, "parsing": _parses, "table": _table}
