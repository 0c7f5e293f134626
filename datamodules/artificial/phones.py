"""Phones as sets of phonetic features."""

from collections.abc import Mapping, Sequence
from unicodedata import normalize

from zoo.io.errors import ZooError

VOWEL = "vowel"

ORAL_PHONES = {
    "p": "labial",
    "b": "labial voiced",
    "f": "labial continuant",
    "v": "labial continuant voiced",
    "m": "labial nasal voiced",
    "t": "coronal",
    "d": "coronal voiced",
    "s": "coronal continuant",
    "z": "coronal continuant voiced",
    "n": "coronal nasal voiced",
    "l": "coronal liquid voiced",
    "r": "coronal liquid continuant voiced",
    "k": "high back",
    "g": "high back voiced",
    "i": "vowel continuant voiced high",
    "e": "vowel continuant voiced",
    "a": "vowel continuant voiced low back",
    "o": "vowel continuant voiced back labial",
    "u": "vowel continuant voiced high back labial",
}
NASAL_VOWELS = dict(zip("ieaou", "ĩẽãõũ", strict=True))


class Inventory:
    """Roots are drawn from `phones`. The `extra` ones occur only where a rule puts them."""

    def __init__(self, phones: Mapping[str, str] | None, extra: Mapping[str, str] | None) -> None:
        if phones is None:
            phones = ORAL_PHONES
            nasal = {n: f"{ORAL_PHONES[oral]} nasal" for oral, n in NASAL_VOWELS.items()}
            extra = {**nasal, **(extra or {})}
        self.features = {
            normalize("NFC", phone): frozenset(features.split())
            for phone, features in {**phones, **(extra or {})}.items()
        }
        owners: dict[frozenset[str], str] = {}
        for phone, features in self.features.items():
            if len(phone.split()) != 1 or not features:
                raise ZooError(
                    f"The phone {phone!r} needs a spelling without blanks, and features."
                )
            if owners.setdefault(features, phone) != phone:
                raise ZooError(
                    f"The phones {owners[features]!r} and {phone!r} have equal features."
                )
        drawn = [normalize("NFC", phone) for phone in phones]
        self.classes = {
            "C": [phone for phone in drawn if not self.is_vowel(phone)],
            "V": [phone for phone in drawn if self.is_vowel(phone)],
        }

    def is_vowel(self, phone: str) -> bool:
        return VOWEL in self.features[phone]

    def parse(self, text: str, also: Sequence[str] = ()) -> list[str]:
        """Splits `text` into phones, by longest match."""
        rest, phones = normalize("NFC", text), []
        while rest:
            phone = max(
                (p for p in (*self.features, *also) if rest.startswith(p)), key=len, default=""
            )
            if not phone:
                raise ZooError(f"{text!r} has {rest[0]!r}, which is not a phone of the language.")
            phones.append(phone)
            rest = rest[len(phone) :]
        return phones

    def vectors(self) -> dict[str, list[int]]:
        names = sorted(frozenset().union(*self.features.values()))
        return {
            phone: [int(name in features) for name in names]
            for phone, features in self.features.items()
        }
