"""What the page shows for each input. Nothing is kept between calls, so visitors cannot meet."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from threading import Lock
from typing import Any

from zoo import plots
from zoo.io.errors import ZooError, needed
from zoo.io.text import typed_row
from zoo.lesions import lesion
from zoo.plots.nesting import MAX_WORDS, nested
from zoo.tasks.table.results import Estimate

NO_LESION, MAX_CHARACTERS, DPI = "none", 1000, 144
_drawing = Lock()  # matplotlib's caches are shared


def text(content: object, kind: str = "answer") -> str:
    """Escapes all but letters, digits and blanks, so that no later step can evaluate the text."""
    safe = "".join(c if c.isalnum() or c in " \n" else f"&#{ord(c)};" for c in str(content))
    return f'<div class="{kind}">{safe}</div>'


def picture(draw: Callable[[], plots.View], description: str) -> str:
    """Embeds the picture in the page, as a file on the server would be open to other visitors."""
    try:
        with _drawing:
            view = draw()
            content = b64encode(view.image(dpi=DPI)).decode()
    except ZooError as error:
        return text(error, "refusal")
    width = round(view.figure.get_figwidth() * 96)
    sizes = (
        f'width="{width}" style="min-width: {width * 2 // 3}px"'  # it scrolls rather than shrinks
    )
    image = f'<img alt="{description}" {sizes} src="data:image/png;base64,{content}">'
    return f'<div class="picture">{image}</div>'


class _Offered(dict[str, Any]):
    def __missing__(self, name: str) -> None:
        raise needed("gradio", "demo").Error("This page does not offer that model.")


class Answers:
    """The values come as the browser sent them. An emptied number is None."""

    def __init__(self, models: Mapping[str, Any]) -> None:
        self.models = _Offered(models)
        self.evolution = cache(self._evolution)
        self._damaged = lru_cache(4)(self._lesioned)

    def _lesioned(self, name: str, part: str, share: float) -> Any:
        model = self.models[name]
        share = min(1, max(0, share or 0))
        return lesion(model, part, share) if share and part in model.hidden_units() else model

    def words(self, name: str, sentence: str) -> list[str]:
        return self.models[name].tokenise((sentence or "")[:MAX_CHARACTERS])[: MAX_WORDS + 1]

    def parse(self, name: str, sentence: str, heard: int, part: str, share: float) -> str:
        """Shows the parse after `heard` words. One more than there are stands for the end."""
        if not (words := self.words(name, sentence)):
            return ""
        if len(words) > MAX_WORDS or len(sentence) > MAX_CHARACTERS:
            return text(
                f"The page takes {MAX_WORDS} words and {MAX_CHARACTERS} characters.", "refusal"
            )
        stream, heard = self._damaged(name, part, share).stream(), max(1, int(heard or 1))
        steps: list[Any] = [None, *map(stream.feed, words[:heard])]
        steps += [stream.finish()] if heard > len(words) else []
        expected = ", ".join(map(str, stream.expectations()))
        state = "Finished." if heard > len(words) else expected and f"Expects {expected}."
        drawn = picture(lambda: nested(steps[-1], steps[-2]), "The parse as nested boxes")
        return drawn if steps[-1].error else drawn + text(f"{steps[-1]}\n{state}")

    def activity(self, name: str, sentence: str, level: str, part: str, share: float) -> str:
        model, words = self._damaged(name, part, share), self.words(name, sentence)
        return picture(lambda: plots.activity(model, words, level), "Units") if words else ""

    def recognition(self, name: str, word: str, part: str, share: float) -> str:
        if not (word := (word or "").strip()[:MAX_CHARACTERS]):
            return ""
        model = self._damaged(name, part, share)
        answers = {"Intact": self.models[name], "Lesioned": model}
        lines = [
            text(f"{label}: {str(model.predict([word])[0]).rpartition(chr(9))[2]}")
            for label, model in answers.items()
            if label == "Intact" or model is not self.models[name]
        ]
        return "".join(lines) + picture(lambda: plots.recognition(model, word), "Recognition")

    def judgement(self, name: str, pattern: str) -> str:
        row = (pattern or "").strip()
        if not row:
            return ""
        if len(row) > 10 * MAX_CHARACTERS:
            return text(f"The page takes {10 * MAX_CHARACTERS:,} characters.", "refusal")
        (judgement,) = self.models[name].predict([typed_row(row)])
        if judgement.error:
            return text(judgement.error, "refusal")
        codec, card = self.models[name].codec, self.models[name].card
        if isinstance(judgement, Estimate):
            verdict = text(f"{codec.target}: {judgement.value:.15g}", "verdict")
        else:
            meanings = dict(zip(codec.outcome.labels, card.get("classes", ()), strict=False))
            label = meanings.get(judgement.label, f"{codec.target}: {judgement.label}")
            verdict = text(f"{label}, with probability {judgement.probability:.2f}", "verdict")
        return verdict + text(judgement.note) if judgement.unknown else verdict

    def _evolution(self, name: str) -> str:
        model = self.models[name]
        views = [plots.genome, *[plots.history, plots.front] * bool(model.history)]
        views += [plots.importance] * ("importance" in model.card)
        return "".join(picture(partial(view, model), view.__name__) for view in views)
