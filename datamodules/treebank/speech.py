"""Makes written sentences look like a speech recogniser's output."""

from collections.abc import Mapping, Sequence
from random import Random

from datamodules.parses.rows import Row, rewrite

FILLERS = ("uh", "um", "er", "ah", "erm", "uhm", "hmm", "eh", "euh", "ahh")
DISFLUENCY = 0.1


def as_speech(row: Row, rng: Random, disfluency: float = DISFLUENCY) -> Row:
    """Drops capitals and punctuation, and puts a filler or a false start before some words."""
    heads = {phrase["head"] for phrase in row["phrases"]}
    spoken = [
        (word.lower(), index)
        for index, (word, tag) in enumerate(zip(row["words"], row["tags"], strict=True))
        if index in heads or not tag.startswith("PUNCT")
    ]
    words: list[tuple[str, int | None]] = []
    for place, word in enumerate(spoken):
        if rng.random() < disfluency:
            length = rng.choice((0, 0, 0, 1, 1, 2))
            extra = [word for word, _ in spoken[place : place + length]] or [rng.choice(FILLERS)]
            words += [(word, None) for word in extra]
        words.append(word)
    return rewrite(row, words) if words else row


def without_last_stop(row: Row) -> Row:
    """Drops the last stop, as people who type often do."""
    words = list(zip(row["words"], range(len(row["words"])), strict=True))
    return rewrite(row, words[:-1]) if len(words) > 1 and row["tags"][-1][:5] == "PUNCT" else row


def contracted(row: Row, spellings: Mapping[Sequence[str], str]) -> Row:
    """Joins words such as "don't". The whole stands for the head among them, an action first."""
    clauses = {phrase["head"]: phrase["clause"] for phrase in row["phrases"]}
    links = (clause[key] for clause in row["clauses"] for key in ("action", "antecedent"))
    needed = {row["phrases"][number]["head"] for number in links if number is not None}
    words: list[tuple[str, int]] = []
    for index, word in enumerate(row["words"]):
        last, source = words[-1] if words else ("", index)
        spelling = spellings.get((last.lower(), word.lower()))
        heads = [head for head in (source, index) if head in clauses]
        if (
            spelling
            and len({clauses[head] for head in heads}) < 2
            and not {source, index} <= needed
        ):
            kept = max(heads, key=needed.__contains__, default=source)
            words[-1] = (spelling.capitalize() if last[0].isupper() else spelling, kept)
        else:
            words.append((word, index))
    return rewrite(row, words) if len(words) < len(row["words"]) else row
