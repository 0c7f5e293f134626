"""Finds fonts for any script. matplotlib's own has Latin, Greek, Cyrillic, Hebrew and Arabic."""

from functools import cache, lru_cache
from pathlib import Path
from unicodedata import bidirectional

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

USUAL = "DejaVu Sans"
fontManager.addfont(Path(__file__).with_name("hangul.otf"))


@cache
def _letters(path: str) -> frozenset[int]:
    return frozenset(get_font(path).get_charmap())


@lru_cache(4096)
def _family(letter: str) -> str:
    if ord(letter) not in _letters(findfont(USUAL)):
        upright = (
            face for face in fontManager.ttflist if (face.style, face.weight) == ("normal", 400)
        )
        for font in sorted(upright, key=lambda face: ("hangul.otf" not in face.fname, face.name)):
            is_plain = "Sans" in font.name or "Gothic" in font.name or "Unicode" in font.name
            if is_plain and Path(font.fname).exists() and ord(letter) in _letters(font.fname):
                return font.name
    return USUAL


def families(text: str) -> list[str]:
    return list(dict.fromkeys([USUAL, *map(_family, filter(str.isprintable, text))]))


def width(text: str, size: float) -> float:
    """In points."""
    font = FontProperties(family=families(text), size=size)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def is_right_to_left(text: str) -> bool:
    directions = list(map(bidirectional, text))
    return directions.count("R") + directions.count("AL") > directions.count("L")


def isolated(text: str) -> str:
    """Keeps a right-to-left word from reordering the label around it."""
    return f"\u200e{text}\u200e" if is_right_to_left(text) else text
