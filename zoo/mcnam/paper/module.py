"""What the learners of generated languages share, whatever their network and way of learning."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.core import initialise
from zoo.mcnam.module import MCNAM, Activations, OutputUnits
from zoo.mcnam.paper.codec import PaperCodec, Words, build_vocabulary
from zoo.mcnam.wiring import ModuleSpec
from zoo.tasks import Rows
from zoo.tasks.corpus import Corpus
from zoo.tasks.morphology.results import Word
from zoo.tasks.morphology.scores import GoldForms

MAX_NETWORKS = 50_000
SAMPLE_ROOTS, SAMPLE_FORMS = 6, 6


class WholeEpoch:
    """A training set of one batch, which holds every word of every network."""

    def __init__(self, batch: Any) -> None:
        self._batch = batch

    def __len__(self) -> int:
        return 1

    def __getitem__(self, indices: Sequence[int]) -> Any:
        return self._batch


class PaperMCNAM(MCNAM):
    """Trains one network, or a stack of `networks` side by side. `predict` uses the first."""

    stored_prefixes: ClassVar[dict[str, str]] = {"network.": ""}
    network_class: ClassVar[Any]
    network_settings: ClassVar[set[str]] = {"seed", "language", "modules"}  # may differ in a stack
    epochs: ClassVar[int]

    def _read_settings(self) -> None:
        """Checks the hyperparameters, and builds the network if they hold a vocabulary."""
        networks = self.hparams["networks"] or [{}]
        at_most(MAX_NETWORKS, len(networks), "networks")
        for key in {key for network in networks for key in network} - self.network_settings:
            raise ZooError(
                f"Networks may differ in {', '.join(sorted(self.network_settings))}, not {key}."
            )
        self.seeds: list[int] = self.per_network("seed")
        self._specs = list(map(ModuleSpec.parse_all, self.per_network("modules")))
        if self.hparams["vocabulary"] is not None:
            self._build(self.hparams["vocabulary"])

    def per_network(self, setting: str) -> list[Any]:
        shared = self.hparams.get(setting)
        return [network.get(setting, shared) for network in self.hparams["networks"] or [{}]]

    def use_seed(self, seed: int) -> None:
        super().use_seed(seed)
        self.seeds = self.per_network("seed")

    def _build(self, entries: dict[str, Any]) -> None:
        self.hparams["vocabulary"], adaptive = entries, self.hparams.get("adaptive", False)
        self.codec = PaperCodec(entries, self.per_network("language"))
        self.network = self.network_class(self.codec, self._specs, adaptive, self.seeds[0])
        initialise(self.network, self.seeds, self.hparams.get("weight_range"))

    @property
    def generated_language(self) -> str:
        """The first network's language, as its rule and its seed: "suffix/3"."""
        return self.codec.language

    def data_facts(self) -> dict[str, Any]:
        vocabulary = self.hparams["vocabulary"]
        return {} if vocabulary is None else {"phones": vocabulary["phones"]}

    def _vocabulary_of(self, corpus: Corpus) -> dict[str, Any]:
        if "phones" not in corpus.facts() or "phones" not in (rows := corpus.rows("train")):
            raise ZooError(
                "This model learns generated languages, and needs their phones: give it an "
                "ArtificialDataModule, or that module's rows and facts(). For a file, use the "
                "Analyser."
            )
        return build_vocabulary(rows, corpus.facts()["phones"])

    def build_for(self, corpus: Corpus) -> None:
        entries = self._vocabulary_of(corpus)
        if len(entries["languages"]) > 1 and not self.hparams["networks"]:
            raise ZooError("One network learns one language. Give one rule, or list `networks`.")
        if self.hparams["vocabulary"] is None:
            self._build(entries)
        elif entries != self.hparams["vocabulary"]:
            raise ZooError("This model was built for other phones, roots or tags than the data's.")
        roots, pairs = self.codec.answers[0], list[tuple[str, str]]()
        for rows in map(self.codec.first_language, map(corpus.rows, ("train", "test"))):
            pairs += zip(rows["lemma"], rows["form"], strict=True)
        self.history["words"] = [
            {"root": root, "forms": [form for lemma, form in pairs if lemma == root][:SAMPLE_FORMS]}
            for root in roots[:: max(1, len(roots) // SAMPLE_ROOTS)][:SAMPLE_ROOTS]
        ]

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        """For another language, the hidden modules stay and the output units start anew."""
        if (entries := self._vocabulary_of(corpus)) != self.hparams["vocabulary"]:
            layers = self.core.layers
            self._build(entries)
            try:
                self.core.layers.load_state_dict(layers.state_dict())
            except RuntimeError:
                raise ZooError("The data's phones have other features than the model's.") from None
            for new, old in zip(self.core.layers.parameters(), layers.parameters(), strict=True):
                new.requires_grad_(old.requires_grad)

    def encode_words(self, rows: Rows) -> Words[Tensor]:
        return Words(*(torch.from_numpy(part).to(self.device) for part in self.codec.encode(rows)))

    def training_batch(self, words: Words[Tensor]) -> Any:
        """Returns what `training_step` takes."""
        return words

    def encode(self, rows: Rows, split: str) -> WholeEpoch | GoldForms:
        if split == "train":
            return WholeEpoch(self.training_batch(self.encode_words(rows)))
        return GoldForms(self.codec.first_language(rows))

    def suggested_epochs(self, corpus: Corpus) -> int:
        return self.epochs

    def evaluate(self, rows: Rows) -> dict[str, float]:
        return super().evaluate(self.codec.first_language(rows))

    def accuracies(self, words: Words[Tensor]) -> np.ndarray:
        """Returns each network's accuracy on each task, [P, tasks]."""
        return self.right_answers(words).mean(1)

    def right_answers(self, words: Words[Tensor]) -> np.ndarray:
        """Tells which tasks each network gets right for each word, [P, B, tasks]."""
        phones, lengths, answers = (part.to(self.device) for part in words)
        with self.inferring():
            # The nearest one-hot target is that of the most active unit.
            tasks = self(phones, lengths).split(self.network.sizes, -1)[-answers.shape[-1] :]
        choices = torch.stack([task.argmax(-1) for task in tasks], -1)
        return (choices == answers).numpy(force=True)

    def forward(self, phones: Tensor, lengths: Tensor) -> Tensor:
        return self.network(phones, lengths)

    def _for_every_network(self, *arrays: np.ndarray) -> list[Tensor]:
        tensors = (torch.from_numpy(array).to(self.device) for array in arrays)
        return [tensor.expand(len(self.seeds), *tensor.shape) for tensor in tensors]

    def analyse(self, forms: Sequence[str]) -> list[Word]:
        def run(*words: np.ndarray) -> list[np.ndarray]:
            tasks = self.network.probabilities(*self._for_every_network(*words))
            return [task[0].numpy(force=True) for task in tasks]

        return self.codec.analyse(forms, run)

    def knows(self, lemma: str) -> bool:
        return lemma in self.codec.answers[0]

    def phones(self, form: str) -> list[str]:
        return self.codec.parse(form)

    def sample_forms(self) -> list[str]:
        return [form for root in self.history.get("words", []) for form in root["forms"]]

    def activations(self, forms: Sequence[str]) -> Activations:
        with self.inferring():
            words = self.codec.encode_phones(list(map(self.phones, forms)))
            phones, lengths = self._for_every_network(*words)
            roots, *tags = (task[0] for task in self.network.probabilities(phones, lengths))
            _, summaries = self.core(self.network.inputs(phones), lengths)
            return Activations(torch.cat(summaries, -1)[0], roots, torch.cat(tags, -1))

    def output_units(self) -> tuple[OutputUnits, OutputUnits]:
        (roots, *tags), weights = self.codec.answers, self.network.answer_weights()
        to_roots, to_tags = weights[: len(roots)], weights[len(roots) :]
        return OutputUnits(roots, to_roots), OutputUnits([*chain(*tags)], to_tags)
