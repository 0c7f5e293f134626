"""A stack of networks that each learn a generated language, whatever the way of learning."""

from collections.abc import Sequence
from itertools import chain
from math import prod
from typing import Any, ClassVar

import torch
from torch import Tensor

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.base import MCNAM, Heard, Outputs
from zoo.mcnam.core import Core, initialise
from zoo.mcnam.paper.vocabulary import Vocabulary, WholeEpoch, Words, build_vocabulary
from zoo.mcnam.wiring import ModuleSpec
from zoo.runtime.batching import by_length
from zoo.tasks import Rows
from zoo.tasks.corpus import Corpus
from zoo.tasks.morphology.results import LEAST_PROBABILITY, Analysis, Word
from zoo.tasks.morphology.scores import Questions

BATCH_PHONES, BATCH_ANALYSES = 32_768, 2**24
MAX_NETWORKS = 50_000
SAMPLE_ROOTS, SAMPLE_FORMS = 6, 6


class Stack(MCNAM):
    """`networks` lists what sets each network apart; `predict` answers with the first."""

    own_settings: ClassVar[set[str]] = {"seed", "language", "modules"}
    epochs: ClassVar[int]

    def _start(self) -> None:
        """To be called once the hyperparameters are saved."""
        networks = self.hparams["networks"] or [{}]
        at_most(MAX_NETWORKS, len(networks), "networks")
        for key in {key for network in networks for key in network} - self.own_settings:
            raise ZooError(
                f"Networks may differ in {', '.join(sorted(self.own_settings))}, not {key}."
            )
        self.seeds: list[int] = self.each("seed")
        self._specs = list(map(ModuleSpec.parse_all, self.each("modules")))
        if self.hparams["vocabulary"] is not None:
            self._build(self.hparams["vocabulary"])

    def each(self, setting: str) -> list[Any]:
        shared = self.hparams.get(setting)
        return [network.get(setting, shared) for network in self.hparams["networks"] or [{}]]

    def _build(self, entries: dict[str, Any]) -> None:
        self.hparams["vocabulary"] = entries
        self.vocabulary = vocabulary = Vocabulary(entries, self.each("language"))
        self.register_buffer("features", vocabulary.features, persistent=False)
        inputs = self.inputs(torch.zeros(1, 1, 1, dtype=torch.long)).shape[-1]
        self.core = Core(inputs, self._specs, vocabulary.tasks, self.hparams.get("adaptive", False))
        self.build_outputs()
        initialise(self, self.seeds, self.hparams.get("weight_range"))

    def build_for(self, corpus: Corpus) -> None:
        if "phones" not in corpus.facts():
            raise ZooError("This model learns generated languages. For a file, use the Analyser.")
        entries = build_vocabulary(corpus.rows("train"), corpus.facts()["phones"])
        if len(entries["languages"]) > 1 and not self.hparams["networks"]:
            raise ZooError("One network learns one language. Give one rule, or list `networks`.")
        if self.hparams["vocabulary"] is None:
            self._build(entries)
        elif entries != self.hparams["vocabulary"]:
            raise ZooError("This model was built for other phones, roots or tags than the data's.")
        roots, pairs = self.vocabulary.answers[0], list[tuple[str, str]]()
        for rows in map(self._first_networks, map(corpus.rows, ("train", "test"))):
            pairs += zip(rows["lemma"], rows["form"], strict=True)
        self.history["words"] = [
            {"root": root, "forms": [form for own, form in pairs if own == root][:SAMPLE_FORMS]}
            for root in roots[:: max(1, len(roots) // SAMPLE_ROOTS)][:SAMPLE_ROOTS]
        ]

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        """For another language, the hidden modules stay and the output units start anew."""
        if "phones" in corpus.facts():
            entries = build_vocabulary(corpus.rows("train"), corpus.facts()["phones"])
            if entries != self.hparams["vocabulary"]:
                layers = self.core.layers
                self._build(entries)
                try:
                    self.core.layers.load_state_dict(layers.state_dict())
                except RuntimeError:
                    raise ZooError(
                        "The data's phones have other features than the model's."
                    ) from None

    def encode(self, rows: Rows, split: str) -> WholeEpoch | Questions:
        if split == "train":
            return WholeEpoch(self.vocabulary.encode(rows))
        return Questions(self._first_networks(rows))

    def _first_networks(self, rows: Rows) -> Rows:
        if "language" not in rows:
            return rows
        kept = [n for n, name in enumerate(rows["language"]) if name == self.vocabulary.language]
        if rows["language"] and not kept:
            raise ZooError(
                f"This model learned the language {self.vocabulary.language}; the data lacks it."
            )
        return {name: [column[n] for n in kept] for name, column in rows.items()}

    def evaluate(self, rows: Rows) -> dict[str, float]:
        return super().evaluate(self._first_networks(rows))

    def suggested_epochs(self, corpus: Corpus) -> int:
        return self.epochs

    def knows(self, lemma: str) -> bool:
        return lemma in self.vocabulary.answers[0]

    def inputs(self, phones: Tensor) -> Tensor:
        """The input units' activations, [P, T, B, inputs]."""
        return torch.nn.functional.embedding(phones, self.get_buffer("features"))

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        """Each task's net inputs at the end of the word, [P, B, answers]."""
        raise NotImplementedError

    def build_outputs(self) -> None:
        raise NotImplementedError

    def probabilities(self, net_inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def hidden_core(self) -> Core:
        return self.core

    def phones(self, form: str) -> list[str]:
        return self.vocabulary.parse(form)

    def sample_forms(self) -> list[str]:
        return [form for own in self.history.get("words", []) for form in own["forms"]]

    def _shown(self, words: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """The same inputs and lengths for every network."""
        numbers, lengths = (own.to(self.device) for own in self.vocabulary.encode_phones(words))
        population = len(self.seeds)
        return self.inputs(numbers.expand(population, -1, -1)), lengths.expand(population, -1)

    def hear(self, forms: Sequence[str]) -> Heard:
        with self.inferring():
            shown = self._shown(list(map(self.phones, forms)))
            roots, *tags = (self.probabilities(task[0]) for task in self(*shown))
            return Heard(torch.cat(self.core(*shown)[1], -1)[0], roots, torch.cat(tags, -1))

    def _outputs(self, weights: Tensor) -> tuple[Outputs, Outputs]:
        """From the weights of all answers."""
        roots, *tags = self.vocabulary.answers
        return Outputs(roots, weights[: len(roots)]), Outputs(
            [*chain(*tags)], weights[len(roots) :]
        )

    def accuracies(self, words: Words) -> Tensor:
        """[P, tasks]. The nearest one-hot target is that of the most active unit."""
        phones, lengths, answers = (part.to(self.device) for part in words)
        with self.inferring():
            choices = [task.argmax(-1) for task in self(self.inputs(phones), lengths)]
        return (torch.stack(choices, -1) == answers).double().mean(1)

    def analyse(self, words: Sequence[Word]) -> None:
        phones = [self.phones(word.form) for word in words]
        room, most = BATCH_PHONES // len(self.seeds), BATCH_ANALYSES // prod(self.vocabulary.sizes)
        for batch in by_length(list(map(len, phones)), room, most):
            tasks = self(*self._shown([phones[index] for index in batch]))
            chances = [self.probabilities(task[0]) for task in tasks]
            self._list_analyses(chances, [words[index] for index in batch])

    def _list_analyses(self, tasks: Sequence[Tensor], words: Sequence[Word]) -> None:
        joint = tasks[0]
        for task in tasks[1:]:
            joint = (joint[:, :, None] * task[:, None]).flatten(1)
        least = joint.amax(1, keepdim=True).clamp(max=LEAST_PROBABILITY)
        word, cell = (joint >= least).nonzero().T
        probability, order = joint[word, cell].double().sort(descending=True, stable=True)
        choices = torch.stack(torch.unravel_index(cell[order], self.vocabulary.sizes), 1)
        columns = (word[order].tolist(), choices.tolist(), probability.round(decimals=4).tolist())
        for index, choice, chance in zip(*columns, strict=True):
            lemma, *tags = map(list.__getitem__, self.vocabulary.answers, choice)
            words[index].analyses.append(Analysis(lemma, tags, chance, True))
