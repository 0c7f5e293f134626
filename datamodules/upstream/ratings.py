"""Averages MegaAcceptability's ratings into one labelled row for each verb and frame."""

import csv
import zipfile
from collections import defaultdict
from io import BytesIO
from statistics import fmean

from zoo.io.errors import ZooError

COLUMNS = ("verb", "frame", "sentence", "response", "nativeenglish")
ACCEPTABLE_ABOVE = 4


def mean_ratings(archive: bytes) -> bytes:
    """Returns a table of native speakers' mean ratings, which does not say who they are."""
    ratings: dict[tuple[str, str], list[float]] = defaultdict(list)
    sentences = {}
    for row in _ratings(zipfile.ZipFile(BytesIO(archive))):
        if row["nativeenglish"].lower() == "true" and row["response"][:1].isdigit():
            ratings[row["verb"], row["frame"]].append(float(row["response"]))
            sentences[row["verb"], row["frame"]] = row["sentence"]
    if not ratings:
        raise ZooError(f"The archive has no ratings with the columns {', '.join(COLUMNS)}.")
    lines = ["verb\tframe\tsentence\tmean_rating\tn_ratings\tlabel\n"]
    for item, responses in sorted(ratings.items()):
        cells = (
            *item,
            sentences[item],
            f"{fmean(responses):g}",
            len(responses),
            int(fmean(responses) > ACCEPTABLE_ABOVE),
        )
        lines.append("\t".join(map(str, cells)) + "\n")
    return "".join(lines).encode()


def _ratings(archive: zipfile.ZipFile) -> list[dict[str, str]]:
    for name in archive.namelist():
        if name.endswith((".tsv", ".csv")) and not name.startswith("__MACOSX"):
            lines = archive.read(name).decode("utf-8-sig").splitlines()
            rows = csv.DictReader(lines, delimiter="\t" if name.endswith(".tsv") else ",")
            if {*COLUMNS} <= {*(rows.fieldnames or ())}:
                return list(rows)
    return []
