"""What holds for every family: aligned outputs, independent batches, threads, strict loading."""

import gc
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from zoo import ZooError, load
from zoo.pretrained.catalogue import BUNDLED
from zoo.runtime.batching import by_length

MODELS = ["mcnam-heb", "mcnam-v2-suffix", "parser-paper", "parser-ko", "nas-korean-recurrent"]
ODD = ["", " ", "NA", "null", "👩‍👩‍👧", "abc שלום 책", "\u2028", "\x0b\x85", "NP " * 300, "a" * 300]
loaded = cache(load)


def rounded(result):
    return json.loads(
        json.dumps(result.to_dict()),
        parse_float=lambda number: pytest.approx(float(number), abs=2e-3),
    )


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=15)
@given(data=st.data())
def test_a_result_depends_on_its_own_input_alone(name, data):
    model = loaded(name)
    inputs = data.draw(
        st.lists(st.sampled_from(ODD + model.card["examples"]) | st.text(), max_size=6)
    )
    alone = [rounded(result) for text in inputs for result in model.predict([text])]
    assert [result.to_dict() for result in model.predict(inputs)] == alone


@pytest.mark.parametrize("name", MODELS)
def test_every_line_gets_one_line(zoo, name):
    Path("lines").write_text("\n".join(ODD + loaded(name).card["examples"]) + "\n", "utf-8")
    printed = zoo("run", name, "--input", "lines", "--json").out.splitlines()
    wanted = loaded(name).predict(ODD + loaded(name).card["examples"])
    assert list(map(json.loads, printed)) == list(map(rounded, wanted))


@pytest.mark.parametrize("name", MODELS)
def test_one_model_serves_several_threads(name):
    model = load(name)
    jobs = [model.card["examples"] * times for times in range(1, 17)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, jobs)) == list(map(model.predict, jobs))


@pytest.mark.parametrize("name", ["mcnam-heb", "parser-ko"])
def test_batches_on_several_cores_give_the_results_of_one(name):
    model = loaded(name)
    inputs = [
        example + example[-1] * n for n in range(1, 150) for example in model.card["examples"]
    ] * 8
    alone = model.predict(inputs)
    torch.set_num_threads(3)
    try:
        assert model.predict(inputs) == alone and torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("name", MODELS)
def test_a_prediction_leaves_nothing_for_the_collector(name):
    model = loaded(name)
    model.predict(model.card["examples"])
    gc.collect()
    gc.disable()
    try:
        model.predict(model.card["examples"])
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_a_repeated_word_gets_a_result_of_its_own():
    first, second = loaded("mcnam-heb").predict(["כתבתי"] * 2)
    first.analyses[0].features.clear()
    assert second.analyses[0].features


@given(st.lists(st.integers(0, 500)), st.integers(1, 999), st.integers(0, 9))
def test_no_batch_is_inflated_and_no_input_lost(lengths, room, most):
    batches = list(by_length(lengths, room, most))
    assert sorted(chain(*batches)) == [n for n, length in enumerate(lengths) if length]
    for batch in (indices for indices in batches if indices[1:]):
        assert len(batch) <= most and len(batch) * max(lengths[n] for n in batch) <= room


@pytest.mark.parametrize("name", ["mcnam-v2-suffix", "nas-korean"])
@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
@given(place=st.floats(0, 1), new=st.none() | st.binary(max_size=3))
def test_a_damaged_folder_opens_or_is_refused_with_a_message(
    tmp_path_factory, name, file, place, new
):
    folder = shutil.copytree(BUNDLED / name, tmp_path_factory.mktemp("damaged") / "model")
    content = (folder / file).read_bytes()
    at = int(place * (len(content) - 2))
    (folder / file).write_bytes(content[:at] + (b"" if new is None else new + content[at + 1 :]))
    with pytest.raises(ZooError) if new is None else suppress(ZooError):
        load(folder).predict(loaded(name).card["examples"])


_PEAK = """
import resource, sys
from zoo.commands.main import main
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
for line in sys.argv[1:]:
    code = main(line.split())
    print("\\n#", code, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)
"""


def capped(folder, *commands):
    """Each command's messages and exit status, and the peak memory so far in MB."""
    options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    parts = subprocess.run([sys.executable, "-c", _PEAK, *commands], check=True, **options).stderr
    ends = [section.split("\n", 1)[0].split() for section in parts.split("\n# ")[1:]]
    pairs = zip(parts.split("\n# "), ends, strict=False)
    return [(message, int(code), int(peak) // 1024) for message, (code, peak) in pairs]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("mcnam-tgl", "", "sumulat"), ("nas-acceptability", "verb,frame\n", "think,NP Ved that S")],
)
def test_memory_stays_flat_over_a_million_lines(tmp_path, name, header, line):
    for count in 50_000, 1_000_000:
        (tmp_path / str(count)).write_text(header + f"{line}\n" * count)
    few, many = capped(tmp_path, *(f"run {name} --input {n}" for n in (50_000, 1_000_000)))
    assert few[1] == many[1] == 0 and many[2] < few[2] + 60


@pytest.mark.slow
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    word = "{0}\tw\t_\tNOUN\t_\t_\t{1}\tdep\t_\t_\n".format
    files = {
        "line": "a" * 50_000_000,
        "sentence": "a " * 400_000,
        "form": f"a\tab\tN;PL\na\t{'b' * 900_000}\tN;SG\n",
        "tags": "".join(f"a{n}\ta{n}s\tN;T{n}\n" for n in range(5000)),
        "tree": "".join(word(n, n - 1) for n in range(1, 100_000)),
        "wide": "".join(",".join(f"{a}{n}" for n in range(20_000)) + "\n" for a in "c" + "1" * 30),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    search = "search --output out --config"
    refusals = {
        "run mcnam-fin --input line": "1,000,000",
        "run parser-en --input sentence": "refused",
        "fit --config mcnam-unimorph --data.path form": "200",
        "fit --config mcnam-unimorph --data.path tags": "1,000",
        "fit --config parser-treebank --data.path tree": "1,000",
        'fit --config mcnam-paper --model.modules [{"units":1000000}]': "4,096",
        f"{search} nas-table --data.path wide": "5,000",
        f"{search} nas-korean --search.population 1000000": "1000",
        f'{search} nas-korean --search.start {{"layers":[{{"units":1000000}}]}}': "256",
    }
    for (message, code, _), wanted in zip(
        capped(tmp_path, *refusals), refusals.values(), strict=True
    ):
        assert code == 1 and wanted in message
