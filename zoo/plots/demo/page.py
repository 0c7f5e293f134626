"""The Gradio page: a tab for each family."""

import json
import os
from collections.abc import Mapping
from typing import Any

from zoo.io.errors import ZooError, needed
from zoo.plots.demo.answers import MAX_CHARACTERS, NO_LESION, Answers, text
from zoo.tasks.parsing.scores import LEVELS

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
gr = needed("gradio", "demo")

EXAMPLES = 8
FIRST = ("parser-en", "mcnam-fin", "nas-korean")
SPARED = (
    "The curves show what a lesion does. The answer of a real language's model may survive it: the "
    "inflection module also spells lemmas, and a lexicon knows the forms that it was trained on."
)
CSS = """
.answer, .refusal, .verdict { white-space: pre-wrap; overflow-wrap: anywhere; margin: 0.4em 0; }
.answer { font-family: var(--font-mono); }
.refusal { border-left: 4px solid #D55E00; padding-left: 0.6em; }
.verdict { font-size: 1.4em; }
.shown .picture { overflow-x: auto; margin: 0.4em 0; }
.shown img { max-width: 100%; height: auto; }
.examples { flex-wrap: wrap; }
.examples button { flex: 0 1 auto; min-width: 0; width: auto; font-weight: normal; }
"""
_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
# Gradio would check a value against a range or a list that may have changed since. Answers checks.
_LIVE = _QUIET | {"trigger_mode": "always_last", "preprocess": False}


def _examples(model: Any) -> list[str]:
    examples = model.card.get("examples") or getattr(model, "sample_forms", list)()
    texts = (
        row if isinstance(row, str) else json.dumps(row, ensure_ascii=False) for row in examples
    )
    return list(texts)[:EXAMPLES]


class _Controls:
    """Every tab has a model, a text, examples to click, and perhaps a lesion."""

    def __init__(self, models: Mapping[str, Any], label: str, has_lesion: bool = True) -> None:
        self._models, first = models, next(name for name in [*FIRST, *models] if name in models)
        summary, examples, parts = self._about(first)
        with gr.Row():
            self.model = gr.Dropdown(list(models), value=first, label="Model", filterable=False)
            self.text = gr.Textbox(
                examples[0], label=label, scale=3, max_length=10 * MAX_CHARACTERS
            )
        self._summary = gr.HTML(summary)
        with gr.Row(elem_classes="examples"):
            self._buttons = [
                gr.Button(example, visible=bool(example), size="sm") for example in examples
            ]
        for button in self._buttons:
            button.click(None, button, self.text, js="(example) => example", **_QUIET)
        with gr.Row(visible=has_lesion):
            self.part = gr.Radio(parts, value=NO_LESION, label="Lesion", scale=2)
            self.share = gr.Slider(0, 1, 1, step=0.05, label="Share of its units silenced")
        changed = [self._summary, self.text, self.part, *self._buttons]
        self.model.change(self._switch, self.model, changed, **_QUIET)
        self.lesion = [self.part, self.share]
        self.changes = [control.change for control in (self.model, self.text, *self.lesion)]

    def _about(self, name: str) -> tuple[str, list[str], list[str]]:
        model = self._models[name]
        examples = (_examples(model) + [""] * EXAMPLES)[:EXAMPLES]
        summary = text(model.card.get("summary", ""), "summary")
        return summary, examples, [NO_LESION, *model.hidden_units()]

    def _switch(self, name: str) -> list[Any]:
        summary, examples, parts = self._about(name)
        buttons = [gr.update(value=example, visible=bool(example)) for example in examples]
        return [summary, examples[0], gr.update(choices=parts, value=NO_LESION), *buttons]


def _shown(name: str) -> Any:
    return gr.HTML(elem_id=name, elem_classes="shown")


def _parser_tab(page: Any, answers: Answers) -> None:
    controls = _Controls(answers.models, "Sentence")
    heard = gr.Slider(1, 2, 2, step=1, label="Words heard", info="The last step ends the sentence.")
    parse = _shown("parse")
    gr.HTML(text("A heavy outline marks a phrase whose label the last step revised.", "summary"))
    level = gr.Radio(["off", *LEVELS], value="off", label="Show the units of a level")
    units = _shown("units")

    def typed(name: str, sentence: str) -> Any:
        count = len(answers.words(name, sentence))
        is_ended = (sentence or "").rstrip().endswith((".", "?", "!"))
        return gr.update(maximum=max(2, count + 1), value=max(1, count + is_ended))

    def activity(name: str, sentence: str, level: str, *lesion: Any) -> str:
        return "" if level == "off" else answers.activity(name, sentence, level, *lesion)

    inputs = [controls.model, controls.text]
    gr.on([page.load, *controls.changes[:2]], typed, inputs, heard, **_LIVE)
    triggers = [page.load, heard.change, *controls.changes]
    gr.on(triggers, answers.parse, [*inputs, heard, *controls.lesion], parse, **_LIVE)
    gr.on(
        [level.change, *controls.changes],
        activity,
        [*inputs, level, *controls.lesion],
        units,
        **_LIVE,
    )


def _mcnam_tab(page: Any, answers: Answers) -> None:
    controls = _Controls(answers.models, "Word")
    inputs = [controls.model, controls.text, *controls.lesion]
    gr.on(
        [page.load, *controls.changes], answers.recognition, inputs, _shown("recognition"), **_LIVE
    )
    gr.HTML(text(SPARED, "summary"))


def _search_tab(page: Any, answers: Answers) -> None:
    controls = _Controls(answers.models, "Pattern, or a row as JSON", has_lesion=False)
    inputs = [controls.model, controls.text]
    gr.on(
        [page.load, *controls.changes[:2]], answers.judgement, inputs, _shown("judgement"), **_LIVE
    )
    gr.on(
        [page.load, controls.changes[0]],
        answers.evolution,
        controls.model,
        _shown("evolution"),
        **_LIVE,
    )


_TABS = {
    "parsing": ("Parse a sentence", _parser_tab),
    "morphology": ("Recognise a word", _mcnam_tab),
    "table": ("Judge a pattern", _search_tab),
}


def build(models: Mapping[str, Any]) -> Any:
    """The page offers these models, by these names, and can open no other."""
    for name, model in models.items():
        if model.task == "parsing" and not hasattr(model, "stream"):
            raise ZooError(f"{name} is a subnet alone. Join it to the others with `zoo assemble`.")
    with gr.Blocks(title="connectionist-zoo", analytics_enabled=False) as page:
        gr.Markdown("# connectionist-zoo")
        for task, (title, fill) in _TABS.items():
            if family := {name: model for name, model in models.items() if model.task == task}:
                with gr.Tab(title):
                    fill(page, Answers(family))
    return page


def launch(models: Mapping[str, Any], **options: Any) -> Any:
    """Takes no uploads, and fetches nothing from other hosts. `options` go to Gradio's `launch`."""
    fonts = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    page = build(models)
    page.launch(
        theme=gr.themes.Default(primary_hue="blue", **fonts),
        css=CSS,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
        run_history=False,
        footer_links=[],
        max_file_size=0,
        quiet=True,
        **options,
    )
    return page
