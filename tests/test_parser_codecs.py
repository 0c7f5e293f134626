"""The parsers' codecs, which need only NumPy, and their networks, which take only tensors."""

import subprocess
import sys

import pytest

from zoo.tasks.parsing.tokeniser import Tokeniser, learn_conventions


def test_codecs_pipelines_and_streams_import_no_torch():
    modules = "zoo.parser.real.pipeline, zoo.parser.paper.pipeline, zoo.parser.trace"
    program = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    ("text", "words"),
    {
        "Ann likes Ice  cream, too": "Ann|likes|Ice cream|,|too",
        "(ice cream cone) ice": "(|ice cream cone|)|ice",
        "nice cream, ice creams, ice, cream": "nice|cream|,|ice|creams|,|ice|,|cream",
        "25\u202f300 or 1,25 300": "25 300|or|1,25|300",
        "a hot dog": "a|hot|dog",
    }.items(),
)
def test_the_tokeniser_joins_what_its_treebank_usually_joins(text, words):
    treebank = "ice cream|ice cream cone|10 000|hot dog|a|hot|dog|a|hot|dog"
    conventions = learn_conventions([(word, "NOUN") for word in treebank.split("|")], {})
    assert Tokeniser(conventions)(text) == words.split("|")
