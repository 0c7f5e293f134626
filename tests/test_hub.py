"""Models to and from the hub, through the real client."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import DatasetCard, ModelCard

from zoo import ZooError, list_models, load
from zoo.pretrained.card import further_card
from zoo.pretrained.catalogue import BUNDLED

NAME = "mcnam-v2-suffix"


def files(name=NAME):
    return {file.name: file.read_bytes() for file in (BUNDLED / name).iterdir()}


def with_config(**changes):
    config = json.loads(files()["config.json"]) | changes
    return files() | {"config.json": json.dumps(config).encode()}


@pytest.mark.parametrize("name", ["mcnam-tgl", "parser-fr", "nas-korean"])
def test_a_pushed_model_comes_back(name, zoo, hub):
    assert zoo("push", name, f"me/{name}").out.startswith(f"me/{name}@")
    model, repo = load(name), hub.repos["model", f"me/{name}"]
    examples = model.card["examples"]
    assert load(f"me/{name}").predict(examples) == model.predict(examples)
    assert zoo("run", f"me/{name}", examples[0]) == zoo("run", name, examples[0])
    card = ModelCard(repo.files["README.md"].decode())
    assert repo.private and card.data.license == model.card["license"] and card.data.eval_results
    assert f"load('me/{name}')" in card.text and "Model: " in card.text


def test_a_private_repo_needs_its_token_and_stays_private(zoo, hub):
    load(NAME).push_to_hub("me/secret")
    with pytest.raises(ZooError, match=r"no such repo.*If it is private"):
        load("me/secret", token="hf_other")
    with pytest.raises(ZooError, match="no permission"):
        load(NAME).push_to_hub("me/unowned", token="hf_other")
    assert zoo("push", NAME, "me/secret", "--public").code == 0
    assert zoo("push", NAME, "me/open", "--public").code == 0
    assert hub.repos["model", "me/secret"].private and not hub.repos["model", "me/open"].private


def test_a_pinned_revision_stays_and_needs_no_network_once_cached(zoo, hub, command):
    first = load(NAME).push_to_hub("me/moving")
    load("nas-korean").push_to_hub("me/moving")
    assert load("me/moving").task == "table"
    assert load("me/moving", revision=first).kind == "mcnam-v2"
    hub.requests.clear()
    assert load(f"me/moving@{first}").kind == "mcnam-v2" and load(NAME)
    assert zoo("run", "me/moving", "--revision", first, "x").out == "x\tno analysis\n"
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    refusal = subprocess.run([*command, "run", "me/other", "x"], env=offline, capture_output=True)
    assert b"HF_HUB_OFFLINE" in refusal.stderr and b"Traceback" not in refusal.stderr
    assert not hub.requests


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing", None, "no such repo on the hub"),
        ("empty", {"README.md": b"x"}, "not a connectionist-zoo model: it has no config.json"),
        ("bert", files() | {"config.json": b'{"a": 1}'}, "does not describe a connectionist-zoo"),
        ("newer", with_config(format_version=2), "format version 2.*Upgrade"),
        ("cut", files() | {"model.safetensors": files()["model.safetensors"][:-9]}, "cut short"),
        ("cut-config", files() | {"config.json": files()["config.json"][:-9]}, "cut short"),
    ],
)
def test_each_fault_has_its_own_message(hub, name, content, message):
    if content:
        hub.add(f"them/{name}", content)
    with pytest.raises(ZooError, match=message):
        load(f"them/{name}")
    assert any("safetensors" in request for request in hub.requests) == (name == "cut")


def test_mistakes_change_and_fetch_nothing(hub, refused):
    hub.add("me/bert", {"config.json": b"{}"})
    assert "would replace it" in refused("push", NAME, "me/bert")
    assert len(hub.repos["model", "me/bert"].commits) == 1
    hub.add("me/adapter", {"model.safetensors": b"theirs"})
    assert "no model of ours" in refused("push", NAME, "me/adapter")
    assert "no revision 'v9'" in refused("run", "me/bert@v9", "x")
    assert "owner/repo" in refused("push", NAME, "mine")
    os.mkdir("models")
    hub.requests.clear()
    assert "There is no model" in refused("run", "models/typo", "x") and not hub.requests


def test_a_users_own_words_for_licence_and_language_make_a_valid_card(hub):
    model = load(NAME)
    model.card |= {"license": "Ask me first", "language": "Old Norse"}
    model.push_to_hub("me/norse")
    assert b"Licence: Ask me first" in hub.repos["model", "me/norse"].files["README.md"]


@pytest.mark.slow
def test_the_whole_zoo_is_pushed(zoo, hub):
    assert len(zoo("push", "--all", "all").out.splitlines()) == len(list_models())
    for name in list_models():
        assert load(f"all/{name}").card == load(name).card


@pytest.fixture(params=["model", "dataset"])
def pushing(request, zoo, hub):
    """A folder `mine`, the command that pushes it, and the key of its repo on the hub."""
    repo = f"me/{request.node.originalname}"
    if request.param == "model":
        load(NAME).save_pretrained("mine")
        return ("push", "mine", repo), ("model", repo)
    zoo("data", "build", "word-order-korean", "--output", "mine")
    return ("data", "push", "mine", repo), ("dataset", repo)


def add_to_card(text):
    card = Path("mine/README.md")
    card.write_bytes(card.read_bytes() + text)
    return card.read_bytes()


def test_a_public_repo_must_be_asked_for(zoo, refused, hub, pushing):
    push, key = pushing
    hub.add(key[1], {}, key[0], private=False)
    assert "is public" in refused(*push) and "is public" in refused(*push, "--force")
    assert not hub.repos[key].files and zoo(*push, "--public").code == 0


def test_what_people_wrote_on_the_hub_stays(zoo, refused, hub, pushing):
    push, key = pushing
    hub.add(key[1], {"README.md": b"By hand"}, key[0], private=True)
    repo = hub.repos[key]
    assert "README.md" in refused(*push) and repo.files == {"README.md": b"By hand"}
    assert zoo(*push, "--force").code == zoo(*push).code == 0
    pushed = repo.files | {"notes.txt": b"mine"}
    for name in pushed.keys() - {"notes.txt"}:
        commit = repo.commit(pushed | {name: pushed[name] + b" "})
        assert name in refused(*push) and [*repo.commits][-1] == commit
    repo.commit(pushed)
    assert zoo(*push).code == 0 and repo.files == pushed


def test_edits_to_the_local_card_are_pushed(zoo, refused, hub, pushing):
    push, key = pushing
    generated = Path("mine/README.md").read_bytes()
    Path("mine/notes.txt").write_text("private")
    assert zoo(*push).code == 0
    for text in b"One edit", b"Another":
        card = add_to_card(text)
        assert zoo(*push).code == 0 and hub.repos[key].files["README.md"] == card
    assert "notes.txt" not in hub.repos[key].files
    Path("mine/README.md").write_bytes(generated)
    assert "by hand" in refused(*push)


@pytest.mark.parametrize("header", ["license: ask me", "a: [", "just words"])
def test_a_refused_card_leaves_no_repo(refused, hub, pushing, header):
    push, key = pushing
    Path("mine/README.md").write_text(f"---\n{header}\n---\nText")
    assert refused(*push) and key not in hub.repos


def test_a_model_pushes_the_card_that_was_edited_after_it_was_saved(zoo, hub):
    (model := load(NAME)).save_pretrained("mine")
    card = add_to_card(b"Added after saving")
    model.push_to_hub("me/saved")
    assert hub.repos["model", "me/saved"].files["README.md"] == card


def test_an_edited_card_is_not_passed_on_to_another_model(zoo, hub):
    load(NAME).save_pretrained("mine")
    add_to_card(b"About the first model")
    model = load("mine")
    model.card = further_card(model.card, {})
    model.push_to_hub("me/further")
    assert b"About the first" not in hub.repos["model", "me/further"].files["README.md"]


def test_a_corpus_with_a_users_words_for_its_licence_is_pushed(zoo, hub, toy_file):
    card = "card: {license: Ask me first, language: Old Norse}"
    Path("mine.yaml").write_text(f"extends: mcnam-unimorph\ndata: {{path: {toy_file}}}\n{card}")
    assert zoo("data", "push", "mine.yaml", "me/norse").code == 0
    card = DatasetCard(hub.repos["dataset", "me/norse"].files["README.md"].decode())
    assert (card.data.license, card.data.language) == ("other", None) and "Ask me" in card.text


def test_local_models_do_without_the_hubs_library():
    code = (
        "import sys, zoo.commands.main as cli; cli.main(['list']); import zoo.pretrained.card;"
        "cli.main(['run', 'no-such-model', 'x']); assert 'huggingface_hub' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
