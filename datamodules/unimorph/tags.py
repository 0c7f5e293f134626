"""Splits a features cell into tags."""

import re

from zoo.io.text import NARROW

# Without semicolons, tags part at other marks, as in 1SG.PST. UniMorph's V.PTCP is one tag.
_GLOSS_BREAK = re.compile(r"(\.(?!(?<=\bV\.)(?:PTCP|MSDR|CVB))|[ ,|])")
_SEMICOLON = re.compile("([;|])")  # in segmented UniMorph, | parts the tags of two morphs
_UD_BREAK = re.compile(r"([ .|]|,(?=[^,|=]+=))")  # Case=Acc,Nom is one tag


def split_tags(cell: str) -> list[str]:
    """Splits outside brackets. Brackets that do not pair give no tags."""
    cell = cell.translate(NARROW)
    pieces = (_SEMICOLON if ";" in cell else _UD_BREAK if "=" in cell else _GLOSS_BREAK).split(cell)
    tags, tag = [], ""
    for piece, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        tag += piece
        if tag.count("(") == tag.count(")"):
            tags.append(tag.strip())
            tag = ""
        else:
            tag += mark
    return [] if tag else list(filter(None, tags))
