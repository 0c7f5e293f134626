"""MCNAM for real languages, as a LightningModule."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any
from unicodedata import combining, normalize

import numpy as np
import torch
from torch import Tensor

from zoo.io.errors import ZooError
from zoo.mcnam.module import MCNAM, Activations, OutputUnits
from zoo.mcnam.real import objective
from zoo.mcnam.real.arbiter import Arbiter
from zoo.mcnam.real.candidates import Candidates
from zoo.mcnam.real.decoding import list_analyses
from zoo.mcnam.real.encoding import Examples, Targets, Words, encode_words
from zoo.mcnam.real.evidence import Evidence, gather
from zoo.mcnam.real.lexicon import EMPTY, LemmaShapes, Paradigms
from zoo.mcnam.real.network import Network
from zoo.mcnam.real.samples import trained_forms
from zoo.mcnam.real.vocabulary import Vocabulary, build_vocabulary
from zoo.mcnam.wiring import ModuleSpec
from zoo.runtime.batching import by_length
from zoo.runtime.threads import Result
from zoo.tasks import Rows
from zoo.tasks.corpus import Corpus
from zoo.tasks.morphology.results import Word, bundle_key
from zoo.tasks.morphology.scores import GoldForms, gold_analyses

V2_MODULES = [
    {"cell": "lstm", "units": 32, "backward": True, "tasks": ["root"]},
    {"cell": "lstm", "units": 32, "backward": True, "tasks": ["inflection"]},
]
DIVERGED = 1e6  # a loss far above that of any guess
BATCH_LETTERS = 8192  # a batch's letters, padding included
BATCH_ROOT_UNITS = 2**24  # a batch's words times the lexicon


class Analyser(MCNAM):
    """Names a word's lemma, known or new, and its features.

    Args:
        modules: The hidden modules, each with `units`, `cell`, `backward` and `tasks`. The
            default is V2: one module for the root, and one for the inflections and the spelling.
            A single module without `tasks` is V1.
        adaptive: Learn the gates between modules and tasks.
        letter_units: The size of a letter's embedding.
        script_units: The size of an edit script's embedding.
        bundle_units: The hidden units that bind a lemma to its bundles.
        dropout: The share of hidden units silenced in training.
        noise: The share of a stem's letters changed in training.
        lr: The peak learning rate.
        weight_decay: AdamW's weight decay.
        seed: Seeds the weights and the noise.
        vocabulary: Built from the training rows when fitting starts.
    """

    kind = "mcnam-analyser"
    monitor = "val_gold_probability"

    def __init__(
        self,
        modules: list[dict[str, Any]] | None = None,
        adaptive: bool = False,
        letter_units: int = 16,
        script_units: int = 32,
        bundle_units: int = 64,
        dropout: float = 0.1,
        noise: float = 0.1,
        lr: float = 0.01,
        weight_decay: float = 0.12,
        seed: int = 0,
        vocabulary: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        modules = V2_MODULES if modules is None else modules
        self.save_hyperparameters(logger=False)
        self.require(
            positive=["letter_units", "script_units", "bundle_units", "lr"],
            shares=["dropout", "noise"],
        )
        self._modules_wanted = ModuleSpec.parse_all(modules)
        self._is_untrained = vocabulary is None
        self.arbiter = Arbiter()
        if vocabulary is not None:
            self._build(vocabulary)

    def _build(self, entries: dict[str, Any]) -> None:
        settings = self.hparams
        settings["vocabulary"] = entries
        self.vocabulary = Vocabulary(entries)
        names = ("adaptive", "letter_units", "script_units", "bundle_units", "dropout", "seed")
        self.network = Network(self.vocabulary, self._modules_wanted, *(settings[n] for n in names))
        self.paradigms = Paradigms(self.vocabulary)
        self.shapes = LemmaShapes(self.vocabulary)

    def build_for(self, corpus: Corpus) -> None:
        """Makes room for the rows' new letters, lemmas and tags, and keeps what was learned."""
        entries = build_vocabulary(corpus.rows("train"), self.hparams["vocabulary"])
        learned = self.state_dict()
        frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        self._build(entries)
        for name, weight in self.named_parameters():
            weight.requires_grad_(name not in frozen)
        self.copy_old_weights(learned)
        # Every process fills these in alike, and gloo cannot send 16-bit integers.
        self._ddp_params_and_buffers_to_ignore = [name for name, _ in self.named_buffers()]

    def unseen(self, rows: Rows) -> Rows:
        """A form counts as seen if training filled the paradigm cell of any of its analyses."""
        vocabulary, is_filled = self.vocabulary, (self.paradigms.cells != EMPTY).numpy(force=True)
        lemmas, forms = (vocabulary.orthography.fold_all(rows[name]) for name in ("lemma", "form"))
        seen = {
            form
            for lemma, form, tags in zip(lemmas, forms, rows["features"], strict=True)
            if (bundle := vocabulary.bundle_numbers.get(bundle_key(tags))) is not None
            and is_filled[1 + vocabulary.roots.get(lemma, -1), bundle]
        }
        kept = [form not in seen for form in forms]
        return {name: list(compress(column, kept)) for name, column in rows.items()}

    def encode(self, rows: Rows, split: str) -> Examples | GoldForms:
        return Examples(self.vocabulary, rows) if split == "train" else GoldForms(rows)

    def suggested_epochs(self, corpus: Corpus) -> int:
        forms = len(set(corpus.rows("train")["form"]))
        return min(150, max(5, round(20 * math.sqrt(17_000 / forms))))

    def knows(self, lemma: str) -> bool:
        return self.vocabulary.orthography.fold(lemma) in self.vocabulary.roots

    def make_optimizer(self) -> torch.optim.Optimizer:
        lr, decay = self.hparams["lr"], self.hparams["weight_decay"]
        return torch.optim.AdamW(
            self.parameters(), lr, (0.9, 0.98), weight_decay=decay, fused=self.can_fuse_optimizer
        )

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        torch.manual_seed(self.epoch_seed)

    def training_step(self, batch: tuple[Words, Targets]) -> Tensor:
        words, targets = batch
        if self.current_epoch == 0:
            self.paradigms.note(words, targets)
        noisy = objective.add_noise(self.network, words, targets, self.hparams["noise"])
        loss = objective.loss(
            self.network, noisy, targets, self.global_rank, self.trainer.world_size
        )
        if not loss < DIVERGED:
            raise ZooError(f"Training diverged in epoch {self.current_epoch + 1}. Lower lr.")
        self.log_loss(loss, len(targets.roots))
        return loss

    def on_fit_end(self) -> None:
        # A model that came trained may have seen this corpus's held-out rows.
        if self._is_untrained and self.corpus is not None:
            self.calibrate(self.corpus.rows("validation"))
        self._is_untrained = False

    def calibrate(self, rows: Rows) -> None:
        """Fits the arbiter to rows that the modules were not trained on."""
        gold = gold_analyses(rows)
        forms, golds = list(gold), list(gold.values())
        fold, roots = self.vocabulary.orthography.fold, list(self.vocabulary.roots)
        numbers = self.vocabulary.bundle_numbers

        def judged(indices: list[int], found: Candidates, evidence: Evidence) -> Any:
            new, like = iter(found.new_lemmas), evidence.taken
            right, bundles = np.zeros(len(found.word), bool), np.zeros(like.shape)
            for row, (word, root) in enumerate(zip(found.word, found.root, strict=True)):
                lemma = roots[root] if root >= 0 else next(new)
                own = [tags for gold, tags in golds[indices[word]] if fold(gold) == lemma]
                right[row] = bool(own)
                bundles[row, [numbers[tags] for tags in own if tags in numbers]] = 1
            return evidence, like.new_tensor(right).bool(), like.new_tensor(bundles)

        if batches := self._read(forms, judged):
            self.arbiter.fit(batches)

    def analyse(self, forms: Sequence[str]) -> list[Word]:
        words = [Word(form, []) for form in forms]

        def fill(indices: list[int], found: Candidates, evidence: Evidence) -> None:
            own = [forms[index] for index in indices]
            lists = list_analyses(self.vocabulary, own, found, *self.arbiter(evidence))
            for index, analyses in zip(indices, lists, strict=True):
                words[index].analyses = analyses

        self._read(forms, fill)
        return words

    def phones(self, form: str) -> list[str]:
        letters: list[str] = []
        if self.vocabulary.resembles(self.vocabulary.orthography.fold(form)):
            for letter in normalize("NFC", self.vocabulary.orthography.tidy(form)):
                letters.append(letters.pop() + letter if letters and combining(letter) else letter)
        return letters

    def activations(self, forms: Sequence[str]) -> Activations:
        network = self.network
        with self.inferring():
            reading = network(self._words(self.vocabulary.orthography.fold_all(forms), forms))
            values = network.by_dimension(network.tag_logits(reading)).softmax(1).flatten(0, 1)
            tags = values.new_zeros(len(self.vocabulary.tags) + 2, len(forms))
            tags[network.dimension_tags.flatten()] = values
            roots = network.root_logits(reading).softmax(1)
            return Activations(torch.cat(reading.summaries, -1)[0], roots, tags[:-2].T)

    def output_units(self) -> tuple[OutputUnits, OutputUnits]:
        network, vocabulary = self.network, self.vocabulary
        roots, tags = (own.matrix(network.core.wiring) for own in (network.root, network.tag))
        lemmas = [own[0] for own in vocabulary.spellings]
        return OutputUnits(lemmas, roots), OutputUnits(list(vocabulary.tags), tags)

    def sample_forms(self) -> list[str]:
        return trained_forms(self.vocabulary, self.paradigms)

    def _words(self, folded: Sequence[str], forms: Iterable[str]) -> Words:
        words = encode_words(self.vocabulary, folded, [own.lstrip()[0].isupper() for own in forms])
        return Words(*(tensor.to(self.device) for tensor in words))

    def _read(
        self, forms: Sequence[str], use: Callable[[list[int], Candidates, Evidence], Result]
    ) -> list[Result]:
        """Runs the network on batches of like length. Forms of a foreign script are left out."""
        vocabulary = self.vocabulary
        folded = vocabulary.orthography.fold_all(forms)
        lengths = (np.fromiter(map(len, folded), np.int64) + 2) * vocabulary.are_readable(folded)

        def read(indices: list[int]) -> Result:
            own = [folded[index] for index in indices]
            words = self._words(own, map(forms.__getitem__, indices))
            parts = (self.network, vocabulary, self.shapes, self.paradigms)
            return use(indices, *gather(*parts, own, words))

        most = BATCH_ROOT_UNITS // len(vocabulary.roots)
        return self.infer_each(read, by_length(lengths, BATCH_LETTERS, most))
