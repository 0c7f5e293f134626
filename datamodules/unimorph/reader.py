"""Reads inflection tables into rows of lemma, form and features."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from datamodules import conllu_lines
from datamodules.bad_rows import BadRows
from datamodules.table import read_rows, records
from datamodules.unimorph.entries import Entry, long_entries, wide_entries
from datamodules.unimorph.layout import Long, find_layout
from datamodules.unimorph.tags import split_tags
from zoo.io.errors import ZooError
from zoo.io.lines import list_paths, read_lines

log = logging.getLogger(__name__)

MAX_WORD_LENGTH = 200
_EXPORT = "Export a table with the columns lemma, form and features."

Cells = tuple[str, ...]  # the cells of a row that hold its tags


def read_unimorph(
    path: str | Sequence[str], encoding: str | None = None, skip_bad_rows: bool = False
) -> dict[str, list[Any]]:
    """Returns the columns lemma, form and features: in NFC, sorted, and without duplicates."""
    bad_rows, paths = BadRows(skip_bad_rows), list_paths(path)
    entries = [entry for file in paths for entry in _entries(file, encoding, bad_rows)]
    bundles, good = _bundles(entries), []
    for entry in entries:
        if entry.tags not in bundles:
            cause = f"cannot read the features {' '.join(entry.tags)!r}."
            bad_rows.add(entry.path, entry.line, cause)
        elif max(len(entry.lemma), len(entry.form)) > MAX_WORD_LENGTH:
            bad_rows.add(entry.path, entry.line, f"a word is over {MAX_WORD_LENGTH} characters.")
        else:
            good.append(entry)
    bad_rows.settle(len(good))
    if unread := sorted({*paths} - {entry.path for entry in good}):
        raise ZooError(f"{unread[0]} has no rows of data.")
    identities = {cells: tuple(sorted(tags)) for cells, tags in bundles.items()}
    _check_glosses(good, identities)
    unique: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for _, _, lemma, form, cells in good:
        unique.setdefault((lemma, form, identities[cells]), bundles[cells])
    keys = sorted(unique)
    return {
        "lemma": [key[0] for key in keys],
        "form": [key[1] for key in keys],
        "features": [unique[key] for key in keys],
    }


def _entries(path: str, encoding: str | None, bad_rows: BadRows) -> list[Entry]:
    lines = list(read_lines(path, encoding))
    top = [line.strip() for line in lines[:200] if line.strip()]
    _refuse_other_formats(top, path)
    layout: Any = "FORM, LEMMA, UPOS and FEATS of CoNLL-U"
    if conllu_lines.is_conllu(top):
        entries = list(_treebank_entries(lines, path, bad_rows))
    else:
        rows, separator = read_rows(lines, path, preferred="\t,")
        if separator == "\t" and any(row.bad_quotes for row in rows):
            # In such a file, a quotation mark may be a letter: then it is one in every line.
            rows = [row for row in records(lines, "\t", path, quotes=False) if any(row.cells)]
        for row in (row for row in rows if row.bad_quotes):
            bad_rows.add(path, row.line, row.bad_quotes)
        if all(len(row.cells) == 1 for row in rows):
            raise ZooError(
                f"{path}, line {rows[0].line}: found no columns. Separate them with tabs or commas."
            )
        layout = find_layout([row for row in rows if not row.bad_quotes] or rows, path)
        if isinstance(layout, Long):
            entries = list(long_entries(layout, separator, path, bad_rows))
        else:
            entries = list(wide_entries(layout, path, bad_rows))
    if entries:
        log.info("%s: %s rows; %s", path, f"{len(entries):,}", layout)
    return entries


def _refuse_other_formats(top: list[str], path: str) -> None:
    if sum(bool(re.match(r"\\_?[a-z]\w*(\s|$)", line)) for line in top) > len(top) / 2:
        raise ZooError(f"{path} is a Toolbox (Shoebox) file, with a marker on each line. {_EXPORT}")
    if top and re.match(r"<(\?xml|!DOCTYPE|lift|html)\b", top[0], re.IGNORECASE):
        kind = "a LIFT lexicon" if "<lift" in "".join(top[:10]) else "XML or HTML"
        raise ZooError(f"{path} is {kind}, and not a table. {_EXPORT}")
    if re.match(r'\[?\s*\{\s*"', "".join(top[:3])):
        raise ZooError(f"{path} is JSON, and not a table. {_EXPORT}")


def _treebank_entries(lines: list[str], path: str, bad_rows: BadRows) -> Iterator[Entry]:
    for token in chain.from_iterable(conllu_lines.sentences(lines, path, ("FORM", "LEMMA"))):
        if token.fault:
            bad_rows.add(path, token.line, token.fault)
        elif token.id.isdigit() and token.form and token.lemma not in ("", "_"):
            yield Entry(path, token.line, token.lemma, token.form, (token.upos, token.feats or "_"))


def _bundles(entries: list[Entry]) -> dict[Cells, list[str]]:
    """Splits each distinct set of cells into tags, if it can. UD writes _ for no features."""
    bundles: dict[Cells, list[str]] = {}
    spellings: Counter[str] = Counter()
    for cells, count in Counter(entry.tags for entry in entries).items():
        if all(parts := [split_tags(cell) for cell in cells if cell != "_"]):
            bundles[cells] = list(chain.from_iterable(parts))
            spellings.update(dict.fromkeys(bundles[cells], count))
    # "sg" and "SG" are one tag, written as the file most often writes it.
    usual = {tag.upper(): tag for tag in sorted(spellings, key=lambda tag: (spellings[tag], tag))}
    return {
        cells: [*dict.fromkeys(usual[t.upper()] for t in tags)] for cells, tags in bundles.items()
    }


def _check_glosses(entries: list[Entry], identities: dict[Cells, tuple[str, ...]]) -> None:
    """Refuses glosses whose order carries meaning, such as 1SG.A.3SG.P beside 3SG.A.1SG.P."""
    writings = Counter(identities.values())
    glosses = {
        cells: ".".join(cells)
        for cells, identity in identities.items()
        if writings[identity] > 1 and not re.search("[;=]", "".join(cells))
    }
    forms: dict[Any, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path, _, lemma, form, cells in entries:
        if cells in glosses:
            forms[path, lemma, identities[cells]][glosses[cells]].add(form)
    for (path, lemma, _), by_gloss in forms.items():
        if not set.intersection(*by_gloss.values()):
            first, second, *_ = by_gloss
            raise ZooError(
                f"{path}: {first!r} and {second!r} have the same tags, but other forms of "
                f"{lemma!r}. Order and case do not count, so join what belongs together: A1SG.P3SG."
            )
