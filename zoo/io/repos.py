"""Tells the name of a repo on the hub from a path, and writes the header of a card for the hub.

Importing this does not import huggingface_hub, which local models do without.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

REPO = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>.+))?", re.ASCII)
CARD = "README.md"

_LANGUAGE = re.compile("[a-z]{2,3}")
_LICENCE = re.compile(
    r"mit|apache-2\.0|bsd-[23]-clause|[al]?gpl-3\.0|mpl-2\.0|cc0-1\.0|odbl|unlicense|unknown"
    r"|cc-by(-nc)?(-sa)?-[34]\.0|cc-by(-nc)?-nd-4\.0"
)


def match_repo(name: object, file_endings: str) -> re.Match[str] | None:
    """Matches `owner/repo[@revision]`, unless it ends like the name of a file."""
    if not isinstance(name, str) or re.search(rf"^[^@]*\.(?i:{file_endings})$", name):
        return None
    return REPO.fullmatch(name)


def is_local(repo: re.Match[str]) -> bool:
    """A slip in the name of a local folder must not fetch a stranger's files."""
    path = Path(repo[0])
    return path.exists() or (path.parent.is_dir() and not repo["revision"])


def hub_facts(card: Mapping[str, Any]) -> dict[str, Any]:
    """The hub refuses a card whose header has a licence or a language that it does not know."""
    facts = {}
    if _LANGUAGE.fullmatch(language := str(card.get("language", "")).lower()):
        facts["language"] = language
    if "license" in card:
        licence = "-".join(str(card["license"]).lower().split())
        facts["license"] = licence if _LICENCE.fullmatch(licence) else "other"
    return facts


def card_text(header: Any, blocks: list[str]) -> str:
    """Joins a header, which is one of huggingface_hub's CardData, and blocks of Markdown."""
    return "\n\n".join([f"---\n{header.to_yaml()}\n---", *blocks]) + "\n"
