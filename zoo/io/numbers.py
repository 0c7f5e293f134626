"""Reads a number as a spreadsheet spells it, with a decimal point or a decimal comma."""

import math
import re
from typing import Any

# These spellings, in lower case, stand for a missing number.
GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", "unknown"}
GAPS |= {"?", "-", ".", "--", "–", "—"}
_SPELLING = r"[-+]?(?=[.,]?\d)([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)({mark}\d*)?(e[-+]?\d+)?"
_SPELLINGS = {
    ".": re.compile(_SPELLING.format(group="[, '’]", mark=r"\.")),
    ",": re.compile(_SPELLING.format(group="[. '’]", mark=",")),
}
_AS_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def read_number(cell: Any, decimal_mark: str | None = None) -> float | None:
    """Returns the cell's value, NaN for a gap, or None if the cell is no finite number.

    Text is read with the decimal mark, "." or ",", and the other mark may group thousands. So
    with ",", "1.877" is 1877 and "2.5" is no number. Without a mark, "." is assumed. A cell
    that is a number already keeps its value.
    """
    if isinstance(cell, str):
        text, mark = " ".join(cell.lower().replace("−", "-").split()), decimal_mark or "."
        if text in GAPS:
            return math.nan
        if not _SPELLINGS[mark].fullmatch(text):
            return None
        cell = text.translate(_AS_PYTHON[mark])
    try:
        number = math.nan if cell is None else float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan if str(cell).lower() in GAPS else None  # pandas.NA is a gap
    return None if math.isinf(number) else number
