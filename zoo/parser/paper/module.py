"""The LightningModules of the paper's parser."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from zoo.io.errors import ZooError
from zoo.parser.assembly import Parser
from zoo.parser.module import ParsingModel, Subnet
from zoo.parser.paper.codec import Batch, Lexicon
from zoo.parser.paper.interclause import ClausesNetwork, InterclauseNetwork
from zoo.parser.paper.invention import make_up_sentences
from zoo.parser.paper.losses import Choices, clause_choices, phrase_choices, role_choices
from zoo.parser.paper.phrase import PhraseNetwork
from zoo.parser.paper.pipeline import PaperPipeline
from zoo.parser.paper.roles import RolesNetwork
from zoo.parser.paper.structure import StructureNetwork
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.scores import Row

Settings = dict[str, Any] | None
SENTENCES_IN_A_LOSS = 32  # a fixed divisor, so that a sentence weighs the same in any batch
DRIFT_WEIGHT = 1.0  # of rehearsal, beside the new sentences


class _ForTheLexicon(ParsingModel):
    word_level_class = Lexicon
    pipeline_class = PaperPipeline
    word_level: Lexicon

    def new_word_level(self, corpus: Corpus) -> Lexicon:
        return Lexicon.from_corpus(corpus)

    def make_up(self, rows: Sequence[Row], rng: np.random.Generator) -> list[Row]:
        return make_up_sentences(self.word_level, rows, rng)

    def suggested_epochs(self, corpus: Corpus) -> int:
        return round(30 * (200 / len(corpus.rows("train")["words"])) ** 0.5)


class PaperSubnet(_ForTheLexicon, Subnet):
    """A subnet of the paper's parser.

    Args:
        units: Hidden units for each phrase block, or for all where one group hears them all.
        shared: Whether the blocks share weights; in the Roles level, whether the clauses do.
        lr: The peak learning rate.
        weight_decay: AdamW's weight decay.
        seed: Seeds the weights and the simulated input.
        vocabulary: Built from the training data.
        rehearsal: In fine-tuning, how much it weighs to keep the old. With 0, it may be forgotten.
        one_clause: Whether a Roles module hears only its own clause's phrases, as in the paper.
    """

    default_units: ClassVar[int]

    def __init__(
        self,
        units: int | None = None,
        shared: bool = True,
        lr: float = 0.012,
        weight_decay: float = 0.03,
        seed: int = 0,
        vocabulary: Settings = None,
        rehearsal: float = 1.0,
        one_clause: bool = False,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.hparams["units"] = self.default_units if units is None else units
        self.require(positive=["units", "lr"], shares=["weight_decay"])
        if one_clause and self.part_name() != "roles":
            raise ZooError("Only the roles subnet can be limited to one clause.")
        self.restore()

    def build(self, vocabulary: dict[str, Any]) -> nn.Module:
        features = len(vocabulary["features"])
        return self.network_class(features, self.hparams["units"], self.hparams["shared"])

    def choices(self, batch: Batch, rng: np.random.Generator) -> Iterable[Choices]:
        """Runs the network on simulated input, and returns its output units with their targets."""
        return clause_choices(self.network, batch, self.hparams["units"], self.levels, rng)

    def loss(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        losses = [choices.loss() for choices in self.choices(batch, rng)]
        return torch.stack(losses).sum() / SENTENCES_IN_A_LOSS

    def drift(self, batch: Batch, teacher: Any, teachers_batch: Batch) -> Tensor:
        # Both hear the same simulated mistakes, since their generators are alike.
        now, before = (subnet.choices(batch, self.noise(0)) for subnet in (self, teacher))
        losses = [
            DRIFT_WEIGHT * new.drift(old.scores) for new, old in zip(now, before, strict=True)
        ]
        return torch.stack(losses).sum() / SENTENCES_IN_A_LOSS


class PaperPhrase(PaperSubnet):
    kind, levels, default_units = "parser-paper-phrase", ("phrase",), 32
    network_class = PhraseNetwork

    def choices(self, batch: Batch, rng: np.random.Generator) -> Iterable[Choices]:
        return phrase_choices(self.network, batch, self.hparams["units"])


class PaperStructure(PaperSubnet):
    kind, levels, default_units = "parser-paper-structure", ("structure",), 64
    network_class = StructureNetwork


class PaperRoles(PaperSubnet):
    kind, levels, default_units = "parser-paper-roles", ("roles",), 48
    network_class = RolesNetwork

    def build(self, vocabulary: dict[str, Any]) -> nn.Module:
        features, roles = len(vocabulary["features"]), len(vocabulary["roles"])
        units, shared, one_clause = (self.hparams[k] for k in ("units", "shared", "one_clause"))
        return self.network_class(features, units, roles, shared, one_clause)

    def choices(self, batch: Batch, rng: np.random.Generator) -> Iterable[Choices]:
        units, one_clause = self.hparams["units"], self.hparams["one_clause"]
        return role_choices(self.network, batch, units, one_clause, rng)


class PaperInterclause(PaperSubnet):
    kind, levels, default_units = "parser-paper-interclause", ("interclause",), 24
    network_class = InterclauseNetwork


class PaperClauses(PaperSubnet):
    kind, levels, default_units = "parser-paper-clauses", ("structure", "interclause"), 64
    network_class = ClausesNetwork


class PaperParser(_ForTheLexicon, Parser):
    """The paper's four subnets. Each argument holds one subnet's settings.

    Args:
        phrase: For the Phrase subnet.
        structure: For the Clause Structure subnet.
        roles: For the Roles subnet.
        interclause: For the Interclause subnet.
        clauses: If given, for one module in the place of `structure` and `interclause`.
        seed: Seeds the subnets that have no seed of their own.
        vocabulary: Built from the training data.
        rehearsal: In fine-tuning, how much it weighs to keep the old. With 0, it may be forgotten.
    """

    kind = "parser-paper"
    subnet_classes = PaperSubnet.__subclasses__()

    def __init__(
        self,
        phrase: Settings = None,
        structure: Settings = None,
        roles: Settings = None,
        interclause: Settings = None,
        clauses: Settings = None,
        seed: int = 0,
        vocabulary: Settings = None,
        rehearsal: float = 1.0,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.make_parts()

    def add_word(self, word: str, like: str | None = None, features: Iterable[str] = ()) -> None:
        """Adds or changes a word without training: `like` a known word, or with `features`."""
        self.require_vocabulary()
        if like is not None and (problem := self.word_level.refusal([like])):
            raise ZooError(problem)
        features = features.split() if isinstance(features, str) else features
        self.word_level.add(word, [*self.word_level.features(like or ""), *features])
