"""The network for real languages: letters in; root, edit script and inflections out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.mcnam.core import Core, Readout, initialise
from zoo.mcnam.echoes import ECHO_REACH
from zoo.mcnam.real.encoding import Words
from zoo.mcnam.real.vocabulary import NO_SCRIPT, Vocabulary
from zoo.mcnam.wiring import ROOT, ModuleSpec

SPELLING, BUNDLE = "spelling", "bundle"
IMPOSSIBLE = -1e4  # a log-probability that stays finite under arithmetic

Draw = Callable[[int], Tensor]  # so many uniform numbers for each word


class Reading(NamedTuple):
    summaries: list[Tensor]  # each layer's [1, B, units]
    fit_scores: Tensor  # [N]
    fit_states: Tensor  # [N, script units]
    fit_scripts: Tensor  # [N, script units]


class Network(nn.Module):
    """A stack of one on the shared core.

    Its tasks are the root, the spelling of the lemma, each dimension of the tags, and the bundle,
    which says what values go together when a form is ambiguous.
    """

    script_parts: Tensor  # [scripts, parts]
    script_ends: Tensor  # [2, scripts], how many letters each end consumes
    is_rare: Tensor  # [scripts], whether a single lemma supports it
    bundle_tags: Tensor  # [bundles, tags]
    dimension_tags: Tensor  # [dimensions, values]; `tags` for "none", `tags + 1` for padding

    def __init__(
        self,
        vocabulary: Vocabulary,
        modules: Sequence[ModuleSpec],
        adaptive: bool,
        letter_units: int,
        script_units: int,
        bundle_units: int,
        dropout: float,
        seed: int,
    ) -> None:
        super().__init__()
        self.dropout = dropout
        dimension_of = {tag: "|".join(tags) for tags in vocabulary.dimensions for tag in tags}
        tasks = [ROOT, SPELLING, BUNDLE, *dict.fromkeys(dimension_of.values())]
        modules = [_naming_dimensions(module, dimension_of) for module in modules]
        parts = self._register_tables(vocabulary)
        generator = torch.Generator().manual_seed(seed)

        def table(rows: int, units: int, scale: float) -> nn.Parameter:
            return nn.Parameter(torch.randn(rows, units, generator=generator) * scale)

        self.letters = table(vocabulary.symbol_count, letter_units, 1.0)
        self.echoes = table(ECHO_REACH, letter_units, 0.5)
        self.core = Core(letter_units, [modules], tasks, adaptive, seed)
        self.root = Readout(self.core, [ROOT] * len(vocabulary.roots))
        self.tag = Readout(self.core, [dimension_of[tag] for tag in vocabulary.tags])
        self.stem_edges = Readout(self.core, [SPELLING] * 2 * script_units)
        self.parts = table(parts, script_units, 0.02)
        self.script_bias = table(len(vocabulary.scripts), 1, 0.0)
        self.bundle_context = Readout(self.core, [BUNDLE] * bundle_units)
        self.root_class = table(len(vocabulary.roots) + 1, 16, 0.0)  # row 0: a new lemma
        self.candidate_context = table(bundle_units, 2 * script_units + 16, 0.1)
        self.bundle = table(len(vocabulary.bundles), bundle_units, 0.05)
        self.bundle_tag = table(len(vocabulary.tags), bundle_units, 0.05)
        self.bundle_bias = nn.Parameter(torch.full([len(vocabulary.bundles)], -4.0))
        initialise(self, [seed])

    def _register_tables(self, vocabulary: Vocabulary) -> int:
        """Registers the buffers that follow from the vocabulary. Returns the number of parts."""
        numbers: dict[tuple[str, ...], int] = {(): NO_SCRIPT}
        parts = [
            [numbers.setdefault(part, len(numbers)) for part in script.parts()]
            for script in vocabulary.scripts[1:]
        ]
        parts.insert(NO_SCRIPT, [NO_SCRIPT] * len(vocabulary.scripts[0].parts()))
        ends = [[len(script.form_start), len(script.form_end)] for script in vocabulary.scripts]
        tags = vocabulary.tags
        bundle_tags = torch.zeros(len(vocabulary.bundles), len(tags))
        for number, bundle in enumerate(vocabulary.bundles):
            bundle_tags[number, [tags[tag] for tag in bundle]] = 1
        values = [torch.tensor([len(tags), *map(tags.get, own)]) for own in vocabulary.dimensions]
        for name, buffer in {
            "script_parts": torch.tensor(parts),
            "script_ends": torch.tensor(ends).T.contiguous(),
            "is_rare": torch.from_numpy(vocabulary.support == 1),
            "bundle_tags": bundle_tags,
            "dimension_tags": nn.utils.rnn.pad_sequence(values, True, len(tags) + 1),
        }.items():
            self.register_buffer(name, buffer, persistent=False)
        return len(numbers)

    def forward(self, words: Words, draw: Draw | None = None) -> Reading:
        """With `draw`, it has dropout."""
        letters = (
            F.embedding(words.symbols, self.letters) + words.echoes.to(self.echoes) @ self.echoes
        )
        letters = self._drop(letters, draw, 0.5)  # [T, B, letter units]
        states, summaries = self.core(letters[None], words.lengths[None])

        # A script is judged by the states at the two edges of the stem that it leaves.
        edges = self.stem_edges(states, self.core.wiring).view(-1, self.parts.shape[1])
        word, script, count = words.fit_word, words.fit_script, len(words.lengths)
        start, end = (ends.index_select(0, script) for ends in self.script_ends)
        first, last = start + 1, words.lengths.index_select(0, word) - 2 - end
        rows = torch.stack([(first * count + word) * 2, (last * count + word) * 2 + 1], 1)
        fit_states = F.embedding_bag(rows, edges, mode="sum").relu_()
        if draw is not None:
            mask = self._drop(edges.new_ones(count, edges.shape[1]), draw)
            fit_states = fit_states * mask.index_select(0, word)
        scripts = self._script_vectors(script)
        scores = torch.linalg.vecdot(fit_states, scripts)
        scores = scores + self.script_bias[:, 0].index_select(0, script)
        return Reading([self._drop(own, draw) for own in summaries], scores, fit_states, scripts)

    def _script_vectors(self, scripts: Tensor) -> Tensor:
        """Sums the parts of each distinct script once: a batch uses few of them, many times."""
        is_used = torch.zeros_like(self.is_rare).index_fill_(0, scripts, True)
        vectors = F.embedding_bag(self.script_parts[is_used], self.parts, mode="sum")
        return vectors.index_select(0, (is_used.cumsum(0) - 1).index_select(0, scripts))

    def root_logits(self, reading: Reading, roots: Tensor | None = None) -> Tensor:
        """[B, roots]"""
        return self.root(reading.summaries, self.core.wiring, roots)[0]

    def tag_logits(self, reading: Reading) -> Tensor:
        """[tags, B]"""
        return self.tag(reading.summaries, self.core.wiring)[0].T

    def by_dimension(self, tag_logits: Tensor) -> Tensor:
        """[dimensions, values, B], laid out as `dimension_tags`. Having no value has logit 0."""
        extra = tag_logits.new_tensor([[0], [IMPOSSIBLE]]).expand(-1, tag_logits.shape[1])
        return F.embedding(self.dimension_tags, torch.cat([tag_logits, extra]))

    def bundle_logits(self, words: Words, reading: Reading, fits: Tensor, roots: Tensor) -> Tensor:
        """[C, bundles], given each of C candidate lemmas: its fit, and its root or -1."""
        candidate = [
            reading.fit_states.index_select(0, fits),
            reading.fit_scripts.index_select(0, fits),
            self.root_class.index_select(0, roots + 1),
        ]
        context = self.bundle_context(reading.summaries, self.core.wiring)[0]
        context = context.index_select(0, words.fit_word[fits])
        hidden = context.addmm(torch.cat(candidate, 1), self.candidate_context.T).relu_()
        bundles = self.bundle.addmm(self.bundle_tags, self.bundle_tag)
        return F.linear(hidden, bundles, self.bundle_bias)

    def _drop(self, units: Tensor, draw: Draw | None, share: float = 1.0) -> Tensor:
        """Dropout on [..., B, units], with one mask for all the steps of a word."""
        if draw is None:
            return units
        keep = 1 - self.dropout * share
        return units * draw(units.shape[-1]).lt_(keep).div_(keep)


def log_softmax_by_word(scores: Tensor, word: Tensor, count: int) -> Tensor:
    """Normalises each word's share of a flat list of scores."""
    return scores - logsumexp_by_word(scores, word, count).index_select(0, word)


def logsumexp_by_word(scores: Tensor, word: Tensor, count: int) -> Tensor:
    top = scores.new_full([count], IMPOSSIBLE).scatter_reduce_(0, word, scores.detach(), "amax")
    shifted = (scores - top.index_select(0, word)).clamp(min=-60).exp()
    return top + torch.zeros_like(top).index_add(0, word, shifted).log()


def _naming_dimensions(module: ModuleSpec, dimension_of: dict[str, str]) -> ModuleSpec:
    """Users name a dimension by any one of its tags."""
    tasks = module.tasks and [dimension_of.get(task, task) for task in module.tasks]
    return ModuleSpec(module.units, tasks, module.cell, module.backward)
