"""Models to and from the hub, through the real client."""

import json
import os
import subprocess

import pytest
from huggingface_hub import ModelCard

from zoo import ZooError, list_models, load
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
    assert any("safetensors" in own for own in hub.requests) == (name == "cut")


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
