"""Writes a model's README.md, a Hugging Face model card."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from zoo.io.repos import card_text, hub_facts
from zoo.tasks import MEANINGS
from zoo.tasks.scores import explain

_FINE_TUNING = {
    "before": "The earlier model, on the new test rows",
    "learned": "These weights, on new rows that they were trained on",
}


def passed_on(cards: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> dict[str, Any]:
    """Gathers what any of the cards says under these keys, each statement once."""
    found = {key: dict.fromkeys(str(card[key]) for card in cards if key in card) for key in keys}
    return {key: "; ".join(values) for key, values in found.items() if values}


def further_card(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """The name, figures and recipe belong to the old weights. Licence and credit pass on."""
    card = passed_on([old], ("citation", "limits")) | {k: v for k, v in new.items() if k != "name"}
    card |= {"classes": old["classes"]} if "classes" in old else {}
    if origin := old.get("name") or old.get("data"):
        card["source"] = (
            f"Trained further from an earlier model ({origin}). {new.get('source', '')}".strip()
        )
    return card | passed_on([old, new], ("license", "credit"))


def render_card(name: str, description: dict[str, Any], outputs: Sequence[str]) -> str:
    """`outputs` holds the model's answers to the card's examples."""
    from huggingface_hub import EvalResult, ModelCardData

    card, task = description["card"], description["task"]
    scores = {score.name: score.value for score in explain(card.get("metrics", {}))}
    rows = card.get("data", "held-out rows")
    header = ModelCardData(
        library_name="connectionist-zoo",
        tags=["pytorch-lightning", task],
        model_name=name if scores else None,
        eval_results=[EvalResult(task, "custom", rows, *score) for score in scores.items()] or None,
        **hub_facts(card),
    )
    return card_text(header, list(_blocks(name, description, scores, outputs)))


def _blocks(
    name: str, description: dict[str, Any], scores: dict[str, float], outputs: Sequence[str]
) -> Iterator[str]:
    card = description["card"]
    yield f"# {_text(name)}"
    yield f"{_text(card.get('summary', ''))} It has {description['parameters']:,} weights.".strip()
    examples = card.get("examples", ["..."])
    call = f".predict({examples!r})" if examples else ""
    yield _code(f"from zoo import load\n\nload({name!r}){call}")
    if outputs:
        yield "gives:"
        yield _code("\n".join(outputs))
    yield "## Data"
    if "source" in card:
        yield _text(card["source"])
    if "data" in card:
        yield f"Rows: {_text(card['data'])}."
    yield "## Licence and credit"
    yield f"Licence: {_text(card.get('license', 'that of the training data'))}."
    if "credit" in card:
        yield f"Credit: {_text(card['credit'])}"
    if "citation" in card:
        yield f"Model: {_text(card['citation'])}"
    yield "## Metrics"
    if scores:
        yield _score_table(card["metrics"], description["task"])
        if card.get("overlap_unknown"):
            yield "This training never saw the test rows. The earlier model may have."
        else:
            yield "These come from test rows that the measured weights never saw."
        if "selection" in card:
            yield _text(card["selection"])
        if card.get("all_rows"):
            yield "Training then went on over all rows, so these weights have seen the test rows."
    else:
        yield "None were measured for these weights."
    if card.get("importance"):
        yield "## Which columns matter"
        yield "This is how far the first score falls when a column is shuffled among the test rows."
        yield _importance_table(card["importance"])
    if card.get("fine_tuning"):
        yield "## Fine-tuning"
        yield _score_table(card["fine_tuning"], description["task"])
    if "limits" in card:
        yield f"## Limits\n\n{_text(card['limits'])}"
    if "command" in card:
        yield f"## Recipe\n\n{_code(card['command'])}"


def _score_table(scores: Mapping[str, float], task: str) -> str:
    meanings = MEANINGS.get(task, {})
    table = ["| Metric | Value | Measured on | Meaning |", "| --- | --- | --- | --- |"]
    for score in explain(scores):
        stage = _FINE_TUNING.get(score.name.partition("_")[0])
        meaning = stage or meanings.get(score.name, meanings.get("*", ""))
        value = f"{score.value:.3f}" + f" ({score.beside})" * bool(score.baselines)
        table.append(f"| {_text(score.name)} | {value} | {_text(score.basis)} | {meaning} |")
    return "\n".join(table)


def _importance_table(falls: Mapping[str, Sequence[float]]) -> str:
    table = ["| Column | Fall | Standard deviation |", "| --- | --- | --- |"]
    for name in sorted(falls, key=lambda name: -falls[name][0])[:15]:
        table.append(f"| {_text(name)} | {falls[name][0]:z.3f} | {falls[name][1]:.3f} |")
    return "\n".join(table)


def _text(text: object) -> str:
    """Keeps a user's words from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|#&~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(text).split()))


def _code(code: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in code.splitlines())
