import json
import os
import subprocess
import sys

import pytest

from zoo import list_models


def test_list(zoo):
    models = [json.loads(line) for line in zoo("list", "--json").out.splitlines()]
    assert [model["name"] for model in models] == list_models()
    assert {model["task"] for model in models} == {"morphology", "parsing", "table"}
    assert all(model["metrics"] for model in models) and "role_f1 0." in zoo("list").out
    assert "new_lemma_accuracy 0." in zoo("list").out


def test_run_prints_text_or_json(zoo):
    assert zoo("run", "mcnam-fin", "linjassa").out.startswith("linjassa\tlinja N;IN+ESS;SG (")
    assert json.loads(zoo("run", "mcnam-fin", "--json", "linjassa").out) == {
        "form": "linjassa",
        "analyses": [
            {
                "lemma": "linja",
                "features": ["N", "IN+ESS", "SG"],
                "probability": pytest.approx(1, abs=0.05),
                "known_lemma": True,
            }
        ],
    }


def test_run_answers_every_line_and_fails_only_at_the_end(zoo, tmp_path):
    forms = ["linjassa", "", "a" * 300, "null", *["talossa"] * 20_000]
    (tmp_path / "words").write_bytes(("\ufeff" + "\r\n".join(forms)).encode())
    code, out, err = zoo("run", "mcnam-fin", "--input", "words", "--json")
    results = [json.loads(line) for line in out.splitlines()]
    assert [result["form"] for result in results] == forms
    assert "limit is 200" in results[2]["error"] and results[-1]["analyses"]
    assert code == 1 and "1 of the inputs" in err


def test_run_answers_a_pipe_line_by_line(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    pipes["env"] = os.environ | {"PYTHONIOENCODING": "ascii"}
    with subprocess.Popen([*command, "run", "mcnam-fin", "-"], **pipes) as process:
        for form in ("linjassa", "kylässä"):
            print(form, file=process.stdin, flush=True)
            assert process.stdout.readline().startswith(f"{form}\t")
    assert process.returncode == 0


def test_evaluate(zoo, tmp_path):
    (tmp_path / "gold").write_text("linja\tlinjassa\tSG;N;IN+ESS\ntalo\ttalossa\tN;GEN;PL\n")
    scores = json.loads(zoo("evaluate", "mcnam-fin", "gold", "--json").out)
    assert (scores["known_lemma_accuracy"], scores["new_lemma_accuracy"]) == (1, 0)
    assert (scores["accuracy"], scores["root_accuracy"], scores["forms"]) == (0.5, 1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run mcnam-finn talo", "Did you mean 'mcnam-fin'"),
        ("run mcnam-fin", "Give some input"),
        ("run mcnam-fin --input nowhere", "no file 'nowhere'"),
        ("run . talo", "not a model folder"),
        ("evaluate mcnam-fin nowhere", "nowhere: No such file"),
        ("lst", "Did you mean 'list'"),
    ],
)
def test_a_mistake_gets_one_message(refused, arguments, message):
    assert message in refused(*arguments.split())


def test_listing_imports_nothing_heavy():
    code = "import sys; from zoo.commands.main import main; main(['list']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pytorch_lightning", "datasets", "numpy"} & set(modules)
