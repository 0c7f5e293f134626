from itertools import combinations
from pathlib import Path

import pandas
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from zoo import load, plots
from zoo.commands.arguments import VIEWS
from zoo.lesions import lesion

pytestmark = pytest.mark.filterwarnings("error:Glyph .* missing", "error:constrained_layout")

CASES = [
    ("mcnam-heb", "recognition", "כתבתי"),
    ("mcnam-nav", "recognition", "nihigą́ą́stsiin"),
    ("mcnam-nav", "clusters"),
    ("mcnam-v1-suffix", "projection"),
    ("mcnam-v2-suffix", "weights"),
    ("mcnam-adaptive-two-suffix", "gates"),
    ("parser-ko", "parse", "학생이 친구에게 책을 주었다."),
    ("parser-paper", "activity", "The dog was given a bone"),
    ("parser-ko", "hidden", "책을 주었다"),
    ("nas-acceptability", "genome"),
    ("nas-acceptability", "importance"),
    ("nas-korean", "history"),
    ("nas-korean-recurrent", "front"),
]


def test_every_view_is_tried():
    assert {case[1] for case in CASES} | {"lesions"} == {*VIEWS} == {*plots.__all__} - {"View"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_a_view_is_written_as_picture_and_numbers(zoo, case):
    assert zoo("plot", *case, "--output", "a.png", "--output", "a.csv").code == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG") and len(pandas.read_csv("a.csv")) > 1


def test_user_text_stays_text_in_every_format(zoo):
    outputs = [f"--output=a.{ending}" for ending in ("svg", "pdf", "csv")]
    assert zoo("plot", "parser-en", "parse", "=cmd saw $\\x$ <script> 책", *outputs).code == 0
    assert "<script" not in Path("a.svg").read_text() and Path("a.pdf").read_bytes()[:4] == b"%PDF"
    view = plots.parse("parser-en", ["Ann", "saw", "$\\frac$"])
    view.table.loc[0, "text"] = "=cmd"
    view.save("a.csv")
    assert pandas.read_csv("a.csv").text[0] == "'=cmd" and view._repr_png_()


def test_recognition_ends_with_the_prediction():
    model = load("mcnam-v2-suffix")
    table, best = plots.recognition(model, "zikeza").table, model.predict(["zikeza"])[0].analyses[0]
    last = table[table.step == 6].set_index("unit").probability
    assert last[best.lemma] * last[best.features[0]] == pytest.approx(best.probability, abs=1e-3)
    table = plots.recognition("mcnam-fin", "linjassa").table.set_index(["unit", "step"])
    assert table.probability["IN+ESS", 5] < 0.1 < 0.9 < table.probability["IN+ESS", 8]
    assert table.probability["linja", 1] < 0.1 < 0.9 < table.probability["linja", 8]


def test_the_root_module_groups_by_root_and_the_other_does_not():
    table = plots.clusters("mcnam-fin").table
    runs = {name: (rows.root != rows.root.shift()).sum() for name, rows in table.groupby("module")}
    assert runs["root"] == table.root.nunique() < runs["inflection"] / 2
    assert table.distance.isna().sum() == 2


def test_weights_and_gates_are_the_models_own():
    table = plots.weights("mcnam-v2-suffix").table
    sizes = table.assign(size=table.weight.abs()).groupby(["matrix", "module"])["size"].sum()
    assert sizes["to roots", "inflection"] == sizes["to inflections", "root"] == 0
    model = load("mcnam-adaptive-two-suffix")
    last = plots.gates(model).table.query("epoch == 120").pivot(index="module", columns="task")
    wiring = model.core.wiring
    assert last.gate[wiring.tasks].to_numpy() == pytest.approx(wiring.gates()[0].data, abs=1e-3)


def test_the_units_of_a_real_parser_agree_with_its_parse():
    table = plots.activity("parser-en", "Mary opened the door").table.query("word == '(end)'")
    active = table.query("level == 'roles' and activation > 0.5")
    assert {*active.group} == {"word 2"} and {*active.unit} == {
        "AGENT is word 1",
        "PATIENT is word 4",
    }


@pytest.mark.parametrize("name", ["parser-en", "parser-fr"])
def test_no_text_of_a_parse_overlaps_or_leaves_the_figure(name):
    text = "I think that the man who John says Mary met left, but we want to stay if it rains."
    figure = plots.parse(name, text).figure
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_text()]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_vowel_points_do_not_mislead_a_model_that_never_saw_any():
    pointed, plain = load("mcnam-heb").predict(["כָּתַבְתִּי", "כתבתי"])
    assert pointed.analyses == plain.analyses


def test_recognition_draws_the_units_of_its_answer():
    legend = plots.recognition("mcnam-swc", "walilipa").figure.axes[1].get_legend()
    features = load("mcnam-swc").predict(["walilipa"])[0].analyses[0].features
    assert {*features} <= {text.get_text() for text in legend.get_texts()}


def test_a_lesion_shows_in_the_views():
    model = lesion(load("mcnam-v2-suffix"), "root")
    assert not plots.weights(model).table.query("module == 'root' and matrix < 'to'").weight.any()
    assert "all states are equal" in plots.clusters(model).figure.axes[0].get_title()
    assert plots.projection(model).image() and plots.recognition(model, "zikeza").image()


def test_hebrew_runs_from_the_right():
    assert plots.parse("parser-en", "הילד כתב מכתב").figure.axes[0].xaxis_inverted()
    assert not plots.parse("parser-en", "Ann wrote").figure.axes[0].xaxis_inverted()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mcnam-fin parse x", "for an assembled parser"),
        ("mcnam-fin recognition 你好", "cannot read"),
        ("mcnam-fin recognition", "takes one word"),
        (f"mcnam-fin recognition {'a' * 100}", "limit is 60"),
        ("mcnam-fin clusters talo talo", "at least 3"),
        ("mcnam-fin gates", "no record"),
        ("parser-paper activity wug", "wug"),
        ("parser-fr activity x --level role", "The levels are"),
        ("nas-korean genome --output a.jpg", "must end in"),
    ],
)
def test_mistakes_are_named(refused, arguments, message):
    assert message in refused("plot", *arguments.split(), "--output", "a.png")
    assert not Path("a.png").exists()
