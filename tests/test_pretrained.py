"""Each bundled model against its stored outputs, its card and its recipe.

After retraining one, renew the stored outputs with `python tests/test_pretrained.py`.
"""

import json
import re
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.catalogue import corpora
from datamodules.grammar.datamodule import GrammarDataModule
from zoo import list_models, load
from zoo.configs import read_config
from zoo.pretrained.catalogue import BUNDLED, summarise

STORED = Path(__file__).parent / "data" / "stored_outputs.json"
LANGUAGES = ["deu", "fin", "gle", "heb", "ind", "nav", "swc", "tgl"]


def outputs(name):
    model = load(name)
    if model.task == "parsing":
        return {parse.words[0]: str(parse) for parse in model.predict(model.card["examples"])}
    if model.task == "table":
        results = zip(model.card["examples"], model.predict(model.card["examples"]), strict=True)
        return {str(row): {str(result.label): result.probability} for row, result in results}
    return {
        word.form: {f"{a.lemma} {';'.join(a.features)}": a.probability for a in word.analyses}
        for word in model.predict(model.card["examples"])
    }


def test_the_catalogue_is_whole_and_within_its_weight():
    assert list_models() == sorted(json.loads(STORED.read_bytes()))
    sizes = {name: summarise(name)["bytes"] for name in list_models()}
    real = sum(sizes.pop(f"mcnam-{language}") for language in LANGUAGES)
    assert (
        sizes.pop("parser-en") < 15e6 and max(sizes.pop("parser-fr"), sizes.pop("parser-ko")) < 5e6
    )
    assert real < 16e6 and sum(sizes.values()) < 2e6


@pytest.mark.parametrize("name", list_models())
def test_outputs_match_the_stored_ones(name):
    stored = json.loads(STORED.read_bytes())[name]
    assert outputs(name) == {
        form: pytest.approx(wanted, abs=2e-3) for form, wanted in stored.items()
    }


@pytest.mark.parametrize("name", list_models())
def test_card_and_recipe_describe_the_weights(name):
    model, recipe, card = (
        load(name),
        read_config(name),
        ModelCard.load(BUNDLED / name / "README.md"),
    )
    if model.task != "table":  # a search makes its own model
        assert (
            recipe["model"]["class_path"] == f"zoo.{name.partition('-')[0]}.{type(model).__name__}"
        )
        fresh = type(model)(**recipe["model"].get("init_args", {}))
        built = dict.fromkeys(("vocabulary", "word_level"))
        assert {**fresh.hparams, **built} == {**model.hparams, **built}
    data = recipe["data"].get("init_args", {})
    if texts := data.get("texts"):  # a taught parser's card gathers the sources of its corpora
        cards = [corpora()[corpus].card for corpus in (data["path"], *texts)]
        recipe["card"] = cards[0] | recipe["card"] | {"source": str(cards)}
    # The weights may have seen a sample of what the recipe fetches, and the card then says so.
    assert set(re.findall(r"commit \w+", recipe["card"].pop("source"))) == set(
        re.findall(r"commit \w+", model.card["source"])
    )
    assert recipe["card"].items() <= model.card.items()
    assert card.data.license == recipe["card"]["license"]
    assert f"zoo {'search' if model.task == 'table' else 'fit'} --config {name} " in card.text
    for result in card.data.eval_results:
        assert model.card["metrics"][result.metric_type] == result.metric_value


@pytest.mark.parametrize(
    "name", [n for n in list_models() if n[:6] == "mcnam-" and n[6:] not in LANGUAGES]
)
def test_a_paper_models_metrics_can_be_measured_again(name):
    model, data = load(name), ArtificialDataModule(**read_config(name)["data"]["init_args"])
    scores, stored = model.evaluate(data.rows("test")), model.card["metrics"]
    assert {name: scores[name] for name in stored} == pytest.approx(stored, abs=1e-3)
    assert set(model.card["examples"][:-2]) <= set(data.rows("train")["form"])
    assert set(model.card["examples"][-2:]) <= set(data.rows("test")["form"])


@pytest.mark.slow
def test_the_paper_parsers_metrics_can_be_measured_again():
    model, rows = load("parser-paper"), GrammarDataModule().rows("test")
    assert model.evaluate(rows) == pytest.approx(model.card["metrics"], abs=1e-3)


if __name__ == "__main__":
    lines = (f' "{n}": {json.dumps(outputs(n), ensure_ascii=False)}' for n in list_models())
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
