"""Decides when two spellings of a class or a category, in different letter case, are one."""

from collections import Counter

RARE = 0.1  # of the rows that the usual spelling has


def rare_spellings(counts: Counter[str]) -> dict[str, str]:
    """Maps each rare spelling to the usual one. Common ones, like the phones s and S, differ."""
    usual = {text.casefold(): text for text, _ in reversed(counts.most_common())}
    return {
        text: other
        for text, count in counts.items()
        if (other := usual[text.casefold()]) != text
        if count <= max(1, RARE * counts[other]) < counts[other] / 2
    }
