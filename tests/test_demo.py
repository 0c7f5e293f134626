"""The playground, in headless Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

MODELS = ["parser-en", "parser-paper", "mcnam-fin", "mcnam-heb", "nas-korean"]
QUIET = ["background-networking", "component-update", "sync", "quic"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(arguments, port, **options):
    with subprocess.Popen(arguments, **options) as process:
        try:
            while not (is_open := _is_open(port)) and process.poll() is None:
                time.sleep(0.2)
            assert is_open
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.kill()


def _is_open(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@pytest.fixture(scope="module")
def site(command, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("site")).joinpath("secret.txt").write_text("secret")
    port, wide = free_port(), os.environ | {"GRADIO_SERVER_NAME": "127.0.0.2"}
    arguments = [*command, "demo", *MODELS, "--no-browser", f"--port={port}"]
    with serving(arguments, port, cwd=folder, env=wide) as url:
        assert not _is_open(port, "127.0.0.2")
        yield url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. A request to any other host is stopped, and fails the test."""
    strays, contexts = [], []

    def open_page(url, tab=None):
        def stop(route):
            strays.append(route.request.url)
            route.abort()

        contexts.append(browser.new_context(viewport={"width": 1200, "height": 900}))
        contexts[-1].route(lambda address: not address.startswith(url), stop)
        (page := contexts[-1].new_page()).goto(url)
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not strays


def choose(page, model):
    page.get_by_role("tabpanel").get_by_label("Model").filter(visible=True).click()
    page.get_by_role("option", name=model).click()


def test_a_parse_forms_and_revises_as_one_types(site, visit):
    page = visit(site)
    parse, sentence = page.locator("#parse"), page.get_by_label("Sentence", exact=True)
    expect(parse.locator("img")).to_be_visible()
    choose(page, "parser-paper")
    expect(sentence).to_have_value("The dog who ate the snake was given a bone")
    sentence.fill("The dog gave")
    expect(parse).to_contain_text("[The dog AGENT] [gave ACTION]")
    expect(parse).to_contain_text("Expects RECIPIENT")
    sentence.fill("")
    sentence.press_sequentially("The dog was given a bone.", delay=30)
    expect(parse).to_contain_text("[The dog RECIPIENT] [was given ACTION] [a bone PATIENT]")
    expect(parse).to_contain_text("Finished")
    page.get_by_label("range slider for Words heard").fill("2")
    expect(parse).to_contain_text("[The dog AGENT]")
    page.get_by_role("radio", name="structure").last.click()
    expect(page.locator("#units img")).to_be_visible()
    for _ in range(20):
        sentence.press("Backspace", delay=30)
    sentence.press("Shift+Tab")
    page.keyboard.press("Tab")
    page.get_by_label("number input for Words heard").fill("")
    page.wait_for_timeout(1500)
    expect(sentence).to_have_value("The d")
    assert not page.locator(".toast-body.error, span.error").count()
    sentence.fill("The wug")
    expect(parse).to_contain_text("wug")


def test_a_lesion_breaks_one_visitors_network_only(site, visit):
    page, other = visit(site, "Recognise a word"), visit(site, "Recognise a word")
    shown = page.locator("#recognition")
    expect(shown).to_contain_text("Intact: linja N;IN+ESS;SG")
    page.get_by_role("radio", name="inflection").click()
    page.get_by_label("range slider for Share").filter(visible=True).fill("1")
    page.get_by_role("button", name="talossa").click()
    expect(shown).to_contain_text("Intact: talo N;IN+ESS;SG")
    expect(shown).to_contain_text("Lesioned: ")
    expect(shown).not_to_contain_text("Lesioned: talo N;IN+ESS;SG")
    other.get_by_label("Word", exact=True).fill("kylässä")
    expect(other.locator("#recognition")).to_contain_text("Intact: kylä N;IN+ESS;SG")
    expect(other.locator("#recognition")).not_to_contain_text("Lesioned")
    expect(shown).not_to_contain_text("kylä")


def test_a_pattern_is_judged_beside_the_net_that_evolved(site, visit):
    page = visit(site, "Judge a pattern")
    answers = {"VP NP PP NP": "Ungrammatical", "NP NP PP VP": "Grammatical", "NP": "1 symbols"}
    for pattern, answer in answers.items():
        page.get_by_label("Pattern, or").fill(pattern)
        expect(page.locator("#judgement")).to_contain_text(answer)
    expect(page.locator("#evolution img")).to_have_count(3)


def test_typed_text_stays_text(site, visit):
    page = visit(site, "Judge a pattern")
    for text in "<img/src=x/onerror=window.hit=1>", "${window.hit=1}", "{{7*7}}", "`+hit+`":
        page.get_by_label("Pattern, or").fill(f"NP NP NP {text}")
        expect(page.locator("#judgement")).to_contain_text(text)
    assert page.evaluate("window.hit") is None and not page.locator("#judgement img").count()


def test_it_offers_only_its_models_and_no_files(site, visit):
    page = visit(site)

    def change_model(route):
        route.continue_(post_data=route.request.post_data.replace("parser-en", "parser-fr"))

    expect(page.locator("#parse img")).to_be_visible()
    page.route("**/queue/join*", change_model)
    page.get_by_label("Sentence", exact=True).fill("vous prenez la rue")
    expect(page.get_by_text("does not offer that model").first).to_be_visible()
    with pytest.raises(HTTPError, match="403"):
        urlopen(f"{site}gradio_api/file=secret.txt")


def test_a_space_runs_from_its_own_folder(zoo, refused, visit, tmp_path):
    assert zoo("demo", "nas-korean", "--space", "space").code == 0
    assert "not empty" in refused("demo", "nas-korean", "--space", "space")
    assert "sdk: gradio" in (tmp_path / "space/README.md").read_text()
    port = free_port()
    there = {"cwd": "space", "env": os.environ | {"GRADIO_SERVER_PORT": str(port)}}
    with serving([sys.executable, "app.py"], port, **there) as url:
        expect(visit(url).locator("#judgement")).to_contain_text("with probability")
