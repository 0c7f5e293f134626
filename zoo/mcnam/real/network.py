"""The network for real languages: letters in; root, edit script and inflections out.

Shapes count T steps, B words, N fits between a word and a script, and C candidate lemmas.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.mcnam.core import Core, Readout, initialise
from zoo.mcnam.echoes import ECHO_REACH, echoes
from zoo.mcnam.real.encoding import Reading, Words
from zoo.mcnam.real.evidence import Evidence
from zoo.mcnam.real.reranker import IMPOSSIBLE, Reranker, log_softmax_by_word
from zoo.mcnam.real.vocabulary import FIRST_LETTER, NO_SCRIPT, Vocabulary
from zoo.mcnam.wiring import ROOT, ModuleSpec

SPELLING, BUNDLE = "spelling", "bundle"

Draw = Callable[[int], Tensor]  # so many uniform numbers for each word


class States(NamedTuple):
    summaries: list[Tensor]  # each layer's [1, B, units]
    fit_scores: Tensor  # [N]
    fit_states: Tensor  # [N, script units]
    fit_scripts: Tensor  # [N, script units]
    bundle_context: Tensor  # [B, bundle units]


class AnalyserNetwork(nn.Module):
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
        self.reranker = Reranker()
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
        values = [
            torch.tensor([len(tags), *map(tags.get, names)]) for names in vocabulary.dimensions
        ]
        for name, buffer in {
            "script_parts": torch.tensor(parts),
            "script_ends": torch.tensor(ends).T.contiguous(),
            "is_rare": torch.from_numpy(vocabulary.support == 1),
            "bundle_tags": bundle_tags,
            "dimension_tags": nn.utils.rnn.pad_sequence(values, True, len(tags) + 1),
        }.items():
            self.register_buffer(name, buffer, persistent=False)
        return len(numbers)

    def forward(
        self, symbols: Tensor, lengths: Tensor, fit_word: Tensor, fit_script: Tensor
    ) -> Reading[Tensor]:
        """Reads the words, for the codec to choose candidate lemmas from."""
        states = self.hidden_states(Words(symbols, lengths, fit_word, fit_script))
        fits = log_softmax_by_word(states.fit_scores, fit_word, lengths.shape[0]).exp()
        roots, tags = self.root_logits(states), self.tag_logits(states)
        values = self.by_dimension(tags)
        is_new = values.amax(1).sum(0) > (self.bundle_tags @ tags).amax(0) + 1e-3
        return Reading(fits, roots.softmax(1), roots.amax(1), values, is_new, *states[2:])

    def rank(self, evidence: Evidence[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the probability of each candidate [C], and of each bundle if it is right."""
        return self.reranker(evidence, self.candidate_bundles(evidence))

    def candidate_bundles(self, evidence: Evidence[Tensor]) -> Tensor:
        fit = evidence.fit_states, evidence.fit_scripts
        return self.bundle_logits(evidence.bundle_context, *fit, evidence.root)

    def hidden_states(
        self, words: Words[Tensor], noisy: Tensor | None = None, draw: Draw | None = None
    ) -> States:
        """In training, `noisy` symbols stand in for the true ones, and `draw` gives dropout."""
        repeats = echoes(words.symbols, FIRST_LETTER).to(self.echoes)
        letters = F.embedding(words.symbols if noisy is None else noisy, self.letters)
        letters = self._drop(letters + repeats @ self.echoes, draw, 0.5)  # [T, B, letter units]
        states, summaries = self.core(letters[None], words.lengths[None])

        # A script is judged by the states at the two edges of the stem that it leaves.
        edges = self.stem_edges(states, self.core.wiring).view(-1, self.parts.shape[1])
        word, script, count = words.fit_word, words.fit_script, words.lengths.shape[0]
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
        summaries = [self._drop(summary, draw) for summary in summaries]
        context = self.bundle_context(summaries, self.core.wiring)[0]
        return States(summaries, scores, fit_states, scripts, context)

    def _script_vectors(self, scripts: Tensor) -> Tensor:
        """Sums the parts of each distinct script once: a batch uses few of them, many times."""
        is_used = torch.zeros_like(self.is_rare).index_fill_(0, scripts, True)
        vectors = F.embedding_bag(self.script_parts[is_used], self.parts, mode="sum")
        return vectors.index_select(0, (is_used.cumsum(0) - 1).index_select(0, scripts))

    def root_logits(self, states: States, roots: Tensor | None = None) -> Tensor:
        """Returns the net input of all root units, or of the given ones: [B, roots]."""
        return self.root(states.summaries, self.core.wiring, roots)[0]

    def tag_logits(self, states: States) -> Tensor:
        """Returns the net input of the tag units, [tags, B]."""
        return self.tag(states.summaries, self.core.wiring)[0].T

    def by_dimension(self, tag_logits: Tensor) -> Tensor:
        """Lays tags out as `dimension_tags`, [dimensions, values, B]. Having none has logit 0."""
        extra = tag_logits.new_tensor([[0], [IMPOSSIBLE]]).expand(-1, tag_logits.shape[1])
        return F.embedding(self.dimension_tags, torch.cat([tag_logits, extra]))

    def bundle_logits(
        self, context: Tensor, fit_states: Tensor, fit_scripts: Tensor, roots: Tensor
    ) -> Tensor:
        """Returns [C, bundles], given each candidate lemma's word, fit, and root or -1."""
        candidate = torch.cat([fit_states, fit_scripts, F.embedding(roots + 1, self.root_class)], 1)
        hidden = context.addmm(candidate, self.candidate_context.T).relu_()
        bundles = self.bundle.addmm(self.bundle_tags, self.bundle_tag)
        return F.linear(hidden, bundles, self.bundle_bias)

    def _drop(self, units: Tensor, draw: Draw | None, share: float = 1.0) -> Tensor:
        """Applies dropout to [..., B, units], with one mask for all the steps of a word."""
        if draw is None:
            return units
        keep = 1 - self.dropout * share
        return units * draw(units.shape[-1]).lt_(keep).div_(keep)


def _naming_dimensions(module: ModuleSpec, dimension_of: dict[str, str]) -> ModuleSpec:
    """Users name a dimension by any one of its tags."""
    tasks = module.tasks and [dimension_of.get(task, task) for task in module.tasks]
    return ModuleSpec(module.units, tasks, module.cell, module.backward)
